package bucket

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"gocloud.dev/blob"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
)

// ReadFile gives use the contents of a file.
func (o Opener) ReadFile(ctx context.Context, at folder.Location, name string, use func(io.Reader) error) error {
	c, err := o.begin(ctx, "read", at, name)
	if err != nil {
		return err
	}
	defer c.end()
	answered := c.await(0)
	contents, err := c.bucket.NewReader(c.ctx, c.key, nil)
	if answered(); err != nil {
		return c.failOnFile(err)
	}
	defer contents.Close()
	in := &download{call: c, contents: contents}
	err = use(in)
	return cmp.Or(in.failure, err) // use may have taken an outage for a damaged file
}

type download struct {
	*call
	contents io.Reader
	failure  error
}

func (d *download) Read(p []byte) (int, error) {
	if d.failure != nil {
		return 0, d.failure
	}
	defer d.await(0)()
	n, err := d.contents.Read(p)
	if err == nil || err == io.EOF { // a cut connection's error may wrap one
		return n, err
	}
	// The cause is only quoted: a decoder takes io.ErrUnexpectedEOF for a short file.
	cut := fault.Transient(errors.New("the download broke off: " + d.explain(err).Error()))
	d.failure = fmt.Errorf("%s: %w", d.what, cmp.Or(context.Cause(d.ctx), cut))
	return n, d.failure
}

// WriteFile makes or replaces a file, unless fill fails.
func (o Opener) WriteFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	c, err := o.begin(ctx, "write", at, name)
	if err != nil {
		return err
	}
	defer c.end()
	return c.upload(blob.WriterOptions{}, fill, c.fail)
}

// writeID is the key, in a created file's metadata, of the call that made it.
const writeID = "millracewrite"

// CreateFile makes a file that is not there.
func (o Opener) CreateFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	c, err := o.begin(ctx, "create", at, name)
	if err != nil {
		return err
	}
	defer c.end()
	id := rand.Text()
	return c.upload(blob.WriterOptions{IfNotExist: true, Metadata: map[string]string{writeID: id}}, fill, func(err error) error {
		if refusal := cloud.RefusalIn(c.explain(err)); refusal.Status != http.StatusPreconditionFailed && refusal.Code != "BlobAlreadyExists" {
			return c.fail(err)
		}
		// A library that loses a reply sends again, and so meets this call's own file.
		defer c.await(0)()
		switch found, err := c.bucket.Attributes(c.ctx, c.key); {
		case err == nil && found.Metadata[writeID] == id:
			return nil
		case err != nil && cloud.RefusalIn(c.explain(err)).Status != http.StatusNotFound:
			return c.fail(err)
		}
		return fmt.Errorf("%s: %w", c.what, fs.ErrExist)
	})
}

// upload has judge say what an error of the store means.
func (c *call) upload(options blob.WriterOptions, fill func(io.Writer) error, judge func(error) error) error {
	ctx, abandon := context.WithCancel(c.ctx)
	defer abandon()
	contents := &lateWriter{open: func(size int) (*blob.Writer, error) {
		if c.at.Scheme == folder.GCS && size < smallFile { // or its library takes 16 MiB for each
			options.BufferSize = size + 1
		}
		return c.bucket.NewWriter(ctx, c.key, &options)
	}}
	out := &upload{call: c, contents: contents}
	unfilled := fill(out)
	if unfilled != nil || out.failure != nil {
		abandon()
	}
	answered := c.await(out.size)
	err := contents.Close()
	answered()
	switch {
	case out.failure != nil:
		return cmp.Or(judge(out.failure), c.fail(out.failure))
	case unfilled != nil:
		return unfilled
	case err != nil:
		return judge(err)
	}
	return nil
}

type upload struct {
	*call
	contents io.Writer
	size     int
	failure  error
}

func (u *upload) Write(p []byte) (written int, _ error) {
	const piece = 1 << 20 // each has its own wait
	for u.failure == nil && written < len(p) {
		answered := u.await(u.size)
		var n int
		n, u.failure = u.contents.Write(p[written:min(written+piece, len(p))])
		answered()
		written, u.size = written+n, u.size+n
	}
	if u.failure != nil {
		return written, u.fail(u.failure)
	}
	return written, nil
}

// DeleteFile removes a file.
func (o Opener) DeleteFile(ctx context.Context, at folder.Location, name string) error {
	c, err := o.begin(ctx, "delete", at, name)
	if err != nil {
		return err
	}
	defer c.end()
	answered := c.await(0)
	err = c.bucket.Delete(c.ctx, c.key)
	if answered(); err != nil {
		return c.failOnFile(err)
	}
	return nil
}
