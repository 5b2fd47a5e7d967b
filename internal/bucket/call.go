package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"gocloud.dev/blob"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
)

// call is one piece of work on a file or a folder.
type call struct {
	opener    Opener
	bucket    *whole
	at        folder.Location
	what, key string

	// ctx ends when the caller's does, or when the store has kept silent too long.
	ctx      context.Context
	abandon  context.CancelCauseFunc
	giveBack func()
}

func (o Opener) begin(ctx context.Context, verb string, at folder.Location, name string) (_ *call, err error) {
	c := &call{opener: o, at: at, what: fmt.Sprintf("%s %s%s", verb, at, name), key: at.Path + name}
	c.ctx, c.abandon = context.WithCancelCause(ctx)
	defer c.await(0)()
	if c.bucket, c.giveBack, err = o.borrow(c.ctx, at); err != nil {
		defer c.abandon(nil)
		return nil, fmt.Errorf("%s: %w", c.what, cmp.Or(context.Cause(c.ctx), notAboutTheFile(err)))
	}
	return c, nil
}

func (c *call) end() {
	c.abandon(nil)
	c.giveBack()
}

// await starts a wait for the store, which may have bytes to take first. Only
// these waits are timed: the caller may be as slow as it likes.
func (c *call) await(unsent int) (answered func()) {
	// In each span of patience, a link must carry this much. The libraries hold back
	// no more than mostUnsent.
	const leastSent, mostUnsent = 4 << 20, 48 << 20
	patience := cmp.Or(c.opener.Patience, time.Minute) * time.Duration(1+min(unsent, mostUnsent)/leastSent)
	timer := time.AfterFunc(patience, func() {
		c.abandon(fault.Transient(fmt.Errorf("no answer in %s; check the network, and cloud: in millrace.yaml", patience)))
	})
	return func() { timer.Stop() }
}

// explain gives the cause of a library's error.
func (c *call) explain(err error) error {
	return cmp.Or(context.Cause(c.ctx), notAboutTheFile(c.opener.Cloud.Explain(err)))
}

// notAboutTheFile keeps a missing file of credentials from passing for the one asked for.
func notAboutTheFile(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Usagef("%v", err)
	}
	return err
}

// fail words the error of a request that can miss nothing but the bucket.
func (c *call) fail(err error) error {
	err = c.explain(err)
	if refusal := cloud.RefusalIn(err); refusal.Status == http.StatusNotFound {
		err = fault.Usagef("there is no bucket %q (status 404); make it, or check the name", c.at.Bucket)
	}
	return fmt.Errorf("%s: %w", c.what, err)
}

// failOnFile words the error of a request for a file that may be missing.
func (c *call) failOnFile(err error) error {
	refusal := cloud.RefusalIn(c.explain(err))
	if refusal.Status != http.StatusNotFound || refusal.Code == "NoSuchBucket" || refusal.Code == "ContainerNotFound" {
		return c.fail(err)
	}
	// Some answers are the same for a missing bucket, and a listing tells. Those cost
	// money, and a reader may look for its next file every second.
	const trustedFor = 60
	if now := time.Now().Unix(); refusal.Code != "NoSuchKey" && refusal.Code != "BlobNotFound" && now > c.bucket.seen.Load()+trustedFor {
		defer c.await(0)()
		if _, _, err := c.bucket.ListPage(c.ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: c.key}); err != nil {
			if cloud.RefusalIn(c.explain(err)).Status != http.StatusForbidden { // reading needs no right to list
				return c.fail(err)
			}
		}
		c.bucket.seen.Store(now)
	}
	return fmt.Errorf("%s: %w", c.what, fs.ErrNotExist)
}
