package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os/exec"
	"sync/atomic"
	"time"
)

// clusteredChanges touches one row in a thousand, in five clusters: it updates
// three of them, deletes one and appends one.
const clusteredChanges = `
UPDATE orders SET amount = amount + 1 FROM unnest(ARRAY[1, 4, 7]) AS tenth WHERE id > %[1]d / 10 * tenth AND id <= %[1]d / 10 * tenth + %[2]d;
DELETE FROM orders WHERE id > %[1]d / 2 AND id <= %[1]d / 2 + %[2]d;
INSERT INTO orders SELECT * FROM make_orders(%[1]d + 1, %[1]d + %[2]d);`

// measureHash counts the bytes between Millrace and the source, in both directions.
func (b *bench) measureHash(ctx context.Context, out io.Writer) error {
	return withCluster(ctx, func(source cluster) (err error) {
		address, _ := url.Parse(source.URL(shop)) // the server made it
		wire, err := listenBetween(ctx, address.Host)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, wire.Close()) }()
		address.Host = wire.Addr().String()
		fmt.Fprint(out, "| Run | Seconds | MB on the wire | Of the table |\n|---|---|---|---|\n")
		var table float64
		for _, run := range []struct{ name, mode, script string }{
			{"Mode full", "full", b.sized(copySQL)},
			{"Mode hash, first run", "hash", ""},
			{"Nothing changed", "hash", ""},
			{"0.1% changed", "hash", fmt.Sprintf(clusteredChanges, b.rows, b.rows/5000)},
		} {
			if err := source.script(ctx, shop, run.script); err != nil {
				return err
			}
			wire.bytes.Store(0)
			sync := exec.CommandContext(ctx, b.binary, "sync", "--from", address.String(), "--to", "duckdb:"+run.mode+".duckdb", "--mode", run.mode)
			sync.Dir = b.dir
			start := time.Now()
			if _, err := output(sync); err != nil {
				return err
			}
			took, bytes := time.Since(start), float64(wire.bytes.Load())
			if err := b.requireReplica(ctx, source, b.path("%s.duckdb", run.mode)); err != nil {
				return fmt.Errorf("%s: %w", run.name, err)
			}
			if table == 0 {
				table = bytes
			}
			fmt.Fprintf(out, "| %s | %.1f | %.1f | %.2f%% |\n", run.name, took.Seconds(), bytes/1e6, 100*bytes/table)
		}
		return nil
	})
}

// wire forwards connections on loopback, and counts what passes.
type wire struct {
	net.Listener
	bytes atomic.Int64
}

func listenBetween(ctx context.Context, server string) (*wire, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &wire{Listener: listener}
	go func() {
		for client, err := w.Accept(); err == nil; client, err = w.Accept() {
			upstream, err := new(net.Dialer).DialContext(ctx, "tcp", server)
			if err != nil {
				_ = client.Close() // the sync reports it
				continue
			}
			go w.pass(client, upstream)
			go w.pass(upstream, client)
		}
	}()
	return w, nil
}

func (w *wire) pass(to, from net.Conn) {
	_, _ = io.Copy(io.MultiWriter(w, to), from) // either end may hang up
	_ = to.Close()
}

func (w *wire) Write(passing []byte) (int, error) {
	w.bytes.Add(int64(len(passing)))
	return len(passing), nil
}
