package socket

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/warehouse"
)

// ErrNoHolder says that no process answers for the file, or no longer does. It
// is transient: opening the warehouse again finds the next holder, or becomes it.
var ErrNoHolder = fault.Transient(errors.New("the Millrace process that held the warehouse has left"))

var errClosed = errors.New("the warehouse connection is closed")

// guest is a warehouse that another process holds.
type guest struct {
	file      string
	dialect   *dialect.Dialect
	resumable bool

	mu    sync.Mutex
	links map[net.Conn]struct{} // nil once closed
}

// Join opens a warehouse through the process that holds its file.
func Join(ctx context.Context, file string, d *dialect.Dialect, options warehouse.Options) (warehouse.Warehouse, error) {
	g := &guest{file: file, dialect: d, resumable: options.Resumable, links: map[net.Conn]struct{}{}}
	// This session stays idle. It keeps the holder there between the others.
	if _, err := g.Connect(ctx); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *guest) Dialect() *dialect.Dialect { return g.dialect }

func (g *guest) Connect(ctx context.Context) (warehouse.Conn, error) {
	link, err := dial(ctx, g.file)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("another user's Millrace holds the warehouse %s; run as that user, or stop it", g.file)
	default:
		return nil, fmt.Errorf("%w (%s)", ErrNoHolder, g.file)
	}
	c := &conn{guest: g, link: link, requests: gob.NewEncoder(link), replies: gob.NewDecoder(link)}
	if err = g.track(link); err == nil {
		_, err = c.call(ctx, hello{Version: version, Resumable: g.resumable}, nil)
	}
	if err != nil {
		g.drop(link)
		return nil, err
	}
	return c, nil
}

func (g *guest) track(link net.Conn) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.links == nil {
		return errClosed
	}
	g.links[link] = struct{}{}
	return nil
}

func (g *guest) drop(link net.Conn) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.links, link)
	link.Close()
}

func (g *guest) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for link := range g.links {
		link.Close()
	}
	g.links = nil
	return nil
}
