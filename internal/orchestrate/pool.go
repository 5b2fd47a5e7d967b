package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

// pool lends a run's connections to its steps. It opens the warehouse when
// first asked, and needs no limit since only a step with a thread asks.
type pool struct {
	open func(context.Context) (warehouse.Warehouse, error)
	// schema, if set, is the default one of each connection.
	schema string
	// place completes the warehouse's dialect.
	place func(*dialect.Dialect) *dialect.Dialect
	// readOnly keeps a missing schema from being created.
	readOnly bool

	mu        sync.Mutex
	warehouse warehouse.Warehouse
	dialect   *dialect.Dialect
	idle      []warehouse.Conn
	lent      int
}

func (p *pool) take(ctx context.Context) (conn warehouse.Conn, d *dialect.Dialect, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warehouse == nil {
		opened, err := p.open(ctx)
		if err != nil {
			return nil, nil, err
		}
		p.warehouse, p.dialect = opened, p.place(opened.Dialect())
	}
	if last := len(p.idle) - 1; last >= 0 {
		conn, p.idle = p.idle[last], p.idle[:last]
	} else if conn, err = p.connect(ctx); err != nil {
		return nil, nil, err
	}
	p.lent++
	return conn, p.dialect, nil
}

func (p *pool) connect(ctx context.Context) (warehouse.Conn, error) {
	conn, err := p.warehouse.Connect(ctx)
	if err != nil || p.schema == "" {
		return conn, err
	}
	d := p.warehouse.Dialect()
	if !p.readOnly {
		// Without the right to create one, this fails even if the schema exists.
		_, _ = conn.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+d.Schema(p.schema))
	}
	if _, err := conn.Exec(ctx, d.Functions.UseSchema(p.schema)); err != nil && !p.readOnly {
		return nil, errors.Join(fmt.Errorf("use the environment's schema: %w", err), conn.Close())
	}
	return conn, nil
}

// extra gives a connection beside one that has been taken. The caller closes it.
func (p *pool) extra(ctx context.Context) (warehouse.Conn, error) {
	p.mu.Lock()
	w := p.warehouse
	p.mu.Unlock()
	return w.Connect(ctx)
}

// aside lends work an extra connection.
func (p *pool) aside(ctx context.Context, work func(warehouse.Conn) error) error {
	conn, err := p.extra(ctx)
	if err != nil {
		return err
	}
	defer conn.Close() // nothing is left open on it
	return work(conn)
}

// giveBack closes a connection that is not clean, which rolls its transaction back.
func (p *pool) giveBack(conn warehouse.Conn, clean bool) {
	if !clean {
		_ = conn.Close() // it may be broken already
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lent--; clean {
		p.idle = append(p.idle, conn)
	}
}

// close lets go of the warehouse until a step next asks for it.
func (p *pool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lent > 0 {
		return errors.New("the warehouse is in use by a transaction, a temporary table or a parallel step")
	}
	if p.warehouse == nil {
		return nil
	}
	var errs []error
	for _, conn := range p.idle {
		errs = append(errs, conn.Close())
	}
	errs = append(errs, p.warehouse.Close())
	p.warehouse, p.idle = nil, nil
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("close the warehouse: %w", err)
	}
	return nil
}
