package changefile

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/sink"
)

// tableCopy is a table's rows in files that no manifest lists yet.
type tableCopy struct {
	version
	writer *writer
	folder string
	at     *change.Tx
	size   int

	mu sync.Mutex
	// schema names the file of a new version, once a load has added it.
	schema string
	files  []file
}

func (w *writer) Copy(t *sink.Table, shape sink.Shape, at *change.Tx) sink.Copy {
	known := w.known(t.Target)
	if open := w.open[t.Target]; open != nil {
		known = open.table
	}
	return &tableCopy{version: w.nextVersion(known, shape), writer: w, folder: known.Folder, at: at, size: w.flushSize()}
}

func (c *tableCopy) Load(ctx context.Context, read func(emit func(change.Rows) error) error) error {
	c.mu.Lock()
	if c.isNew && c.schema == "" {
		c.schema = c.writer.outbox.addSchema(c.folder, c.layout)
	}
	c.mu.Unlock()
	e := record.NewEncoder(c.layout)
	flush := func() error {
		f, err := c.writer.outbox.add(ctx, versionFolder(c.folder, c.layout), c.at.Time, e)
		e = record.NewEncoder(c.layout)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.files = append(c.files, f)
		return classify(err)
	}
	err := read(func(rows change.Rows) error {
		now := time.Now()
		for i := range rows.Len() {
			if e.AddRow(rows, i, c.at, now); e.Size() >= c.size {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil || e.Records == 0 {
		return err
	}
	return flush()
}

func (c *tableCopy) Discard(ctx context.Context) error {
	var paths []string
	for _, f := range c.files {
		paths = append(paths, f.Path)
	}
	if c.schema != "" {
		paths = append(paths, c.schema)
	}
	return classify(c.writer.outbox.discard(ctx, c.writer.head.Number, paths))
}

func (w *writer) Publish(_ context.Context, t *sink.Table, loaded sink.Copy) error {
	c, ok := loaded.(*tableCopy)
	open := w.table(t)
	if !ok || len(open.Steps) > 0 || open.partition != nil || open.Layout != nil && c.isNew && open.Layout.Version >= c.layout.Version {
		return fmt.Errorf("publish %s: the copy does not follow on the table's last commit", t.Source.Name)
	}
	open.Layout, open.Columns, open.Doubt = c.layout, c.columns, ""
	open.Steps = []step{{Kind: copyStep, Time: c.at.Time.UTC(), Layout: c.layout, Files: c.files, Order: c.at.Order}}
	t.Published, t.Overwrite, t.Shape = true, false, c.shape
	for _, f := range c.files {
		t.Counts.Committed += f.Records
	}
	return nil
}
