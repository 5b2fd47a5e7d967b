// Package sdk works in AWS, Google Cloud and Azure through their vendors'
// libraries. These double the time of a build, so only cmd/millrace imports the
// package, and not under the build tag lite.
package sdk

import (
	"context"
	"io"

	"gocloud.dev/blob"

	"github.com/millrace/millrace/internal/bucket"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
)

// Client is a cloud.Client and a bucket.Driver. It keeps no connection, and
// reads the credentials again for each use.
type Client struct{ Credentials cloud.Credentials }

// OpenBucket implements bucket.Driver.
func (c Client) OpenBucket(ctx context.Context, at folder.Location) (*blob.Bucket, error) {
	switch at.Scheme {
	case folder.S3:
		return c.openS3(ctx, at.Bucket)
	case folder.GCS:
		return c.openGCS(ctx, at.Bucket)
	case folder.Azure:
		return c.openAzure(ctx, at.Account, at.Bucket)
	}
	return nil, fault.Usagef("%s is in no cloud", at)
}

// ListFiles implements cloud.Client.
func (c Client) ListFiles(ctx context.Context, at folder.Location, reach folder.Reach) ([]folder.File, error) {
	return bucket.Opener{Cloud: c}.ListFiles(ctx, at, reach)
}

// ReadFile implements cloud.Client.
func (c Client) ReadFile(ctx context.Context, at folder.Location, name string, use func(io.Reader) error) error {
	return bucket.Opener{Cloud: c}.ReadFile(ctx, at, name, use)
}

// WriteFile implements cloud.Client.
func (c Client) WriteFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	return bucket.Opener{Cloud: c}.WriteFile(ctx, at, name, fill)
}

// CreateFile implements cloud.Client.
func (c Client) CreateFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	return bucket.Opener{Cloud: c}.CreateFile(ctx, at, name, fill)
}

// Hold implements cloud.Client.
func (c Client) Hold() (cloud.Files, func()) { return bucket.Opener{Cloud: c}.Hold() }

// DeleteFile implements cloud.Client.
func (c Client) DeleteFile(ctx context.Context, at folder.Location, name string) error {
	return bucket.Opener{Cloud: c}.DeleteFile(ctx, at, name)
}
