// Package bucket opens a folder, local or in a cloud, as a gocloud.dev bucket.
//
// The clouds' drivers come from package sdk, which only cmd/millrace links.
package bucket

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
)

// Driver reaches the clouds.
type Driver interface {
	// OpenBucket opens the whole of a location's bucket.
	OpenBucket(ctx context.Context, at folder.Location) (*blob.Bucket, error)
	// Explain shortens a bucket's error to its cause and the fix. The store's
	// own answer comes as a cloud.Refusal.
	Explain(err error) error
}

// Opener opens folders. Its zero value opens only local ones.
type Opener struct {
	Cloud Driver
	// Patience is how long a store may keep silent. Zero is a minute.
	Patience time.Duration

	held *held
}

// Open returns a bucket whose keys are relative to the folder. A local folder
// must exist.
func (o Opener) Open(ctx context.Context, at folder.Location) (*blob.Bucket, error) {
	if at.Scheme == folder.Local {
		// A file is written beside its place, so that the rename is atomic.
		b, err := fileblob.OpenBucket(at.Path, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
		if err != nil {
			return nil, fmt.Errorf("cannot open the folder %s: %w", at, err)
		}
		return b, nil
	}
	b, err := o.openWhole(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", at, err)
	}
	return blob.PrefixedBucket(b, at.Path), nil
}

func (o Opener) openWhole(ctx context.Context, at folder.Location) (*blob.Bucket, error) {
	switch {
	case at.Scheme == folder.SFTP || at.Scheme == folder.Local:
		return nil, fault.Usagef("%s is no bucket; name a folder in one", at)
	case o.Cloud == nil:
		return nil, cloud.ErrLite
	}
	return o.Cloud.OpenBucket(ctx, at)
}

// ListFiles returns a folder's files, in order of path.
func (o Opener) ListFiles(ctx context.Context, at folder.Location, reach folder.Reach) ([]folder.File, error) {
	if at.Scheme == folder.Local {
		return folder.ListLocal(ctx, at, reach) // fileblob passes over what it cannot read
	}
	c, err := o.begin(ctx, "list", at, "")
	if err != nil {
		return nil, err
	}
	defer c.end()
	// A flat listing saves a request for each subfolder. Azure's would show the
	// folders of a hierarchical namespace as empty files.
	delimiter := "/"
	if reach.Depth == folder.Unlimited && at.Scheme != folder.Azure {
		delimiter = ""
	}
	return folder.Walk(ctx, reach, func(subfolder string) (entries []folder.File, _ error) {
		for objects := c.bucket.List(&blob.ListOptions{Prefix: at.Path + cmp.Or(subfolder, reach.Prefix), Delimiter: delimiter}); ; {
			answered := c.await(0)
			object, err := objects.Next(c.ctx)
			answered()
			if err == io.EOF { //nolint:errorlint // a cut connection's error may wrap one
				return entries, nil
			}
			if err != nil {
				return nil, c.fail(err)
			}
			object.Key = strings.TrimPrefix(object.Key, at.Path)
			// Consoles show an empty folder by an object that is named like it.
			if isMarker := !object.IsDir && strings.HasSuffix("/"+object.Key, "/"); !isMarker {
				entries = append(entries, folder.File{Path: object.Key, Size: object.Size, Modified: object.ModTime, Tag: hex.EncodeToString(object.MD5)})
			}
		}
	})
}
