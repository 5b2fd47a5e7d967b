package bucket

import (
	"context"
	"sync"
	"sync/atomic"

	"gocloud.dev/blob"

	"github.com/millrace/millrace/internal/folder"
)

// whole is an open bucket, whose keys start at its top.
type whole struct {
	*blob.Bucket
	// seen is when it was last known to exist, in Unix seconds.
	seen atomic.Int64
}

// held is the buckets that stay open, by URL.
type held struct {
	// turn is a lock that can be waited for with a context.
	turn    chan struct{}
	buckets map[string]*whole
}

// Hold returns an Opener that keeps each bucket open from its first use until
// release. After that it opens one for each call, as o does.
func (o Opener) Hold() (_ Opener, release func()) {
	h := &held{turn: make(chan struct{}, 1), buckets: map[string]*whole{}}
	o.held = h
	return o, sync.OnceFunc(func() {
		h.turn <- struct{}{}
		defer func() { <-h.turn }()
		for _, b := range h.buckets {
			_ = b.Close() // nothing is buffered
		}
		h.buckets = nil
	})
}

// borrow gives a location's bucket for one call.
func (o Opener) borrow(ctx context.Context, at folder.Location) (_ *whole, giveBack func(), _ error) {
	var kept map[string]*whole
	if o.held != nil {
		select {
		case o.held.turn <- struct{}{}:
			defer func() { <-o.held.turn }()
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
		kept = o.held.buckets
	}
	at.Path = ""
	if b := kept[at.String()]; b != nil {
		return b, func() {}, nil
	}
	opened, err := o.openWhole(ctx, at)
	if err != nil {
		return nil, nil, err
	}
	b := &whole{Bucket: opened}
	if kept == nil {
		return b, func() { _ = b.Close() }, nil
	}
	kept[at.String()] = b
	return b, func() {}, nil
}
