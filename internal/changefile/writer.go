package changefile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/sink"
)

const (
	defaultFlushEvery = 10 * time.Second
	defaultFlushSize  = 32 << 20
	// bufferSize bounds the memory of all partitions together, unless one file is to be larger.
	bufferSize = 64 << 20
	// requestsEvery spaces the listings, which a bucket charges for.
	requestsEvery = 2 * time.Second
)

// writer gathers the steps of the next manifest.
type writer struct {
	*lakeSink
	token    string
	endLease func()
	outbox   *outbox
	// inDoubt says that a manifest may or may not have been created, and fenced that another's was.
	inDoubt, fenced bool

	// open has the tables that have been touched since the last commit.
	open          map[change.Name]*openTable
	schemaChanges []sink.SchemaChange
	// memory is that of all partitions, and oldest when the first of them began.
	memory int
	oldest time.Time
	// full says that changes have been written out, and wait for a commit.
	full bool
	// requests names the files of those taken, and asked is when we last looked.
	requests []string
	asked    time.Time
	// folders has those of all tables, in lower case.
	folders map[string]change.Name
}

var _ sink.Patient = (*writer)(nil)

// openTable is a table with its steps so far.
type openTable struct {
	table
	// partition has its changes that are in no file yet, and is nil if there are none.
	partition *partition
}

// partition is the changes of one table, version and hour.
type partition struct {
	*record.Encoder
	hour, latest time.Time
	identity     []string
}

func (w *writer) Patience() (_ time.Duration, spent bool) {
	return w.settings.patience(), w.full
}

func (s *lakeSink) Patience() (_ time.Duration, spent bool) { return s.settings.patience(), false }

func (s Settings) patience() time.Duration { return cmp.Or(s.FlushEvery, defaultFlushEvery) }

func (w *writer) flushSize() int { return int(cmp.Or(w.settings.FlushSize, defaultFlushSize)) }

// known is a table as of the last commit, or as it would begin.
func (w *writer) known(name change.Name) table {
	if known := w.head.tables[name]; known != nil {
		return *known
	}
	if w.folders == nil {
		w.folders = map[string]change.Name{}
		for _, t := range w.head.tables {
			w.folders[strings.ToLower(t.Folder)] = t.Name
		}
	}
	// Some file systems take no account of letter case.
	wanted := folderOf(w.qualified(name))
	for n, free := 2, wanted; ; n, free = n+1, wanted+"_"+strconv.Itoa(n) {
		if owner, taken := w.folders[strings.ToLower(free)]; !taken || owner == name {
			w.folders[strings.ToLower(free)] = name
			return table{Name: name, Folder: free}
		}
	}
}

// qualified repeats the schema for a source whose databases are its schemas.
func (w *writer) qualified(name change.Name) change.Name {
	name.Database = name.Schema
	if from := w.settings.From; from.Scheme == "postgres" {
		name.Database = cmp.Or(strings.Trim(from.URL.Path, "/"), from.URL.Query().Get("dbname"), from.URL.User.Username(), name.Schema)
	}
	return name
}

func (w *writer) table(t *sink.Table) *openTable {
	open := w.open[t.Target]
	if open == nil {
		open = &openTable{table: w.known(t.Target)}
		w.open[t.Target] = open
	}
	return open
}

// noteDoubt tells loaders that what follows does not by itself keep the table right. Its partition is empty.
func (o *openTable) noteDoubt(t *sink.Table) {
	doubt := doubtOf(t, &o.table)
	if o.Doubt == "" && doubt != "" {
		o.Steps = append(o.Steps, step{Kind: doubtStep, Time: time.Now().UTC(), Reason: doubt})
	}
	o.Doubt = doubt
}

// then ends a table's partition, so that a step can follow.
func (w *writer) then(ctx context.Context, t *sink.Table) (*openTable, error) {
	open := w.table(t)
	err := w.flush(ctx, open)
	open.noteDoubt(t)
	return open, classify(err)
}

func (w *writer) Write(ctx context.Context, t *sink.Table, batch *change.Batch) error {
	open, now := w.table(t), time.Now()
	if open.Doubt != doubtOf(t, &open.table) {
		if _, err := w.then(ctx, t); err != nil {
			return err
		}
	}
	batch.After, batch.Before = liveFirst(t.Shape, batch.After), liveFirst(t.Shape, batch.Before)
	for i := 0; i < batch.Len(); {
		hour := batch.Changes[i].Tx.Time.Truncate(time.Hour)
		if p := open.partition; p != nil && (!p.hour.Equal(hour) || !slices.Equal(p.identity, batch.Identity) || (p.identity == nil) != (batch.Identity == nil)) {
			if err := w.flush(ctx, open); err != nil {
				return classify(err)
			}
		}
		if open.partition == nil {
			open.partition = &partition{Encoder: record.NewEncoder(open.Layout), hour: hour, identity: batch.Identity}
			w.oldest = cmp.Or(w.oldest, now)
		}
		p := open.partition
		w.memory -= p.Memory()
		i = p.fill(batch, i, w.flushSize(), now)
		if w.memory += p.Memory(); p.Size() >= w.flushSize() {
			if err := w.spill(ctx, open); err != nil {
				return classify(err)
			}
		}
	}
	t.Counts.Committed += int64(batch.Len())
	return classify(w.keepLimits(ctx))
}

// fill adds changes from i on, while they are of its hour and it has room. It returns the next.
func (p *partition) fill(batch *change.Batch, i, size int, now time.Time) int {
	for tx := (*change.Tx)(nil); i < batch.Len() && p.Size() < size; i++ {
		if next := batch.Changes[i].Tx; next != tx {
			if tx = next; !tx.Time.Truncate(time.Hour).Equal(p.hour) {
				break
			}
			if tx.Time.After(p.latest) {
				p.latest = tx.Time
			}
		}
		p.AddChange(batch, i, now)
	}
	return i
}

// liveFirst puts the vectors of a shape into the order of its layout.
func liveFirst(shape sink.Shape, rows change.Rows) change.Rows {
	sorted := make(change.Rows, 0, len(rows))
	for _, dropped := range []bool{false, true} {
		for i, c := range shape.Columns {
			if c.Dropped == dropped {
				sorted = append(sorted, rows[i])
			}
		}
	}
	return sorted
}

// keepLimits holds within a transaction too, however long that goes on.
func (w *writer) keepLimits(ctx context.Context) error {
	most := max(bufferSize, 2*w.flushSize())
	crowded := w.memory > most
	if crowded {
		w.memory = 0
		for _, open := range w.open {
			if p := open.partition; p != nil {
				p.Shrink()
				w.memory += p.Memory()
			}
		}
	}
	if limit, _ := w.Patience(); crowded && w.memory > most/2 || !w.oldest.IsZero() && time.Since(w.oldest) >= limit {
		w.full = true
		return cmp.Or(w.flushAll(ctx), w.outbox.send(ctx))
	}
	return nil
}

func (w *writer) spill(ctx context.Context, open *openTable) error {
	w.full = true
	return cmp.Or(w.flush(ctx, open), w.outbox.send(ctx))
}

func (w *writer) flush(ctx context.Context, open *openTable) error {
	p := open.partition
	if p == nil {
		return nil
	}
	open.partition, w.memory = nil, w.memory-p.Memory()
	f, err := w.outbox.add(ctx, versionFolder(open.Folder, open.Layout), p.hour, p.Encoder)
	open.Steps = append(open.Steps, step{Kind: changesStep, Time: p.latest.UTC(), Files: []file{f}, Identity: p.identity, Dropped: p.Dropped})
	return err
}

func (w *writer) flushAll(ctx context.Context) error {
	for _, open := range w.open {
		if err := w.flush(ctx, open); err != nil {
			return err
		}
	}
	w.oldest = time.Time{}
	return nil
}

func (w *writer) Truncate(ctx context.Context, t *sink.Table, at change.Origin) error {
	open, err := w.then(ctx, t)
	open.Steps = append(open.Steps, step{Kind: truncateStep, Time: at.Tx.Time.UTC(), Order: at.Tx.Order, Tx: at.Tx.ID, Seq: at.Seq})
	t.Counts.Committed++
	return err
}

func (w *writer) Reshape(ctx context.Context, t *sink.Table, next sink.Shape) error {
	open, err := w.then(ctx, t)
	v := w.nextVersion(open.table, next)
	if t.Shape = v.shape; v.isNew {
		w.outbox.addSchema(open.Folder, v.layout)
		open.Layout, open.Columns = v.layout, v.columns
		open.Steps = append(open.Steps, step{Kind: layoutStep, Time: time.Now().UTC(), Layout: v.layout})
	}
	return err
}

func (*writer) Merge(context.Context, *sink.Table, sink.Merge) (int64, error) {
	return 0, errors.New("change files cannot be compared with rows; use mode cdc or full")
}

// Reject can only count, since a record that is no row has no place in a table's files.
func (*writer) Reject(t *sink.Table, records []change.Reject) {
	t.Counts.Rejected += int64(len(records))
}

func (w *writer) Requests(ctx context.Context) (all []sink.Request, _ error) {
	if time.Since(w.asked) < requestsEvery {
		return nil, nil
	}
	w.asked = time.Now()
	names, err := w.names(ctx, requestFolder)
	for _, name := range names {
		var some []sink.Request
		if err == nil && !slices.Contains(w.requests, name) {
			err = w.readJSON(ctx, name, &some)
			all, w.requests = append(all, some...), append(w.requests, name)
		}
	}
	// They go with the next commit, and whoever asked is waiting.
	w.full = w.full || len(all) > 0
	return all, err
}

func (w *writer) Record(c sink.SchemaChange) { w.schemaChanges = append(w.schemaChanges, c) }

// RecordRun has nothing to do: each manifest has the counts.
func (*writer) RecordRun(context.Context, *sink.State) error { return nil }
