package changefile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/sink"
)

// The types of this file are stored as JSON: keys may be added, never changed.

const manifestFormat = 1

// manifest is one commit. It has the tables and replicas that the commit changed.
type manifest struct {
	Number int64 `json:"number"`
	// Lake is random, and the same in all of a lake's manifests. Writer is the Number of this writer's first.
	Lake   string `json:"lake"`
	Writer int64  `json:"writer"`
	// Token tells a writer its own manifest when the store's answer was lost.
	Token  string     `json:"token"`
	Sync   string     `json:"sync"`
	SyncID string     `json:"syncId,omitempty"`
	State  sink.State `json:"state"`
	// Bytes is the size of all files so far.
	Bytes         int64               `json:"bytes"`
	Tables        []*table            `json:"tables,omitempty"`
	Replicas      []replica           `json:"replicas,omitempty"`
	SchemaChanges []sink.SchemaChange `json:"schemaChanges,omitempty"`
}

// table is a table as a loader sees it.
type table struct {
	Name   change.Name `json:"name"`
	Folder string      `json:"folder"`
	// Layout is the latest. A manifest leaves it to the Steps.
	Layout *record.Layout `json:"layout,omitempty"`
	// Columns counts the ids that its columns have been given.
	Columns int `json:"columns"`
	// These number the manifests with its first and its last copy, and with its last steps.
	FirstCopy int64 `json:"firstCopy"`
	LastCopy  int64 `json:"lastCopy"`
	Last      int64 `json:"last"`
	// Previous is Last before this manifest, by which a loader knows that it has missed none.
	Previous int64 `json:"previous,omitempty"`
	// These are the tokens of those manifests. A lake that was restored from a backup uses the numbers again.
	LastToken     string `json:"lastToken"`
	PreviousToken string `json:"previousToken,omitempty"`
	// Doubt says why the table needs a copy, and Failed that none could be made.
	Doubt  string `json:"doubt,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	Note   string `json:"note,omitempty"`
	Steps  []step `json:"steps,omitempty"`
}

// The kinds of step. A copy is the first of its table's steps in a manifest.
const (
	copyStep     = "copy"
	changesStep  = "changes"
	truncateStep = "truncate"
	layoutStep   = "layout"
	doubtStep    = "doubt"
)

// step is one thing that happened to a table.
type step struct {
	Kind string `json:"kind"`
	// Time is that of a copy's snapshot, of the latest change, or when the writer took note.
	Time time.Time `json:"time"`
	// Since is, for a doubt, the source's time up to which the table was right.
	Since time.Time `json:"since,omitzero"`
	// Layout is that of a copy, or the one that follows.
	Layout *record.Layout `json:"layout,omitempty"`
	// Files are a copy's, or the one with the changes.
	Files []file `json:"files,omitempty"`
	// Order, Tx and Seq place a copy or a truncate in the log.
	Order change.Order `json:"order,omitempty"`
	Tx    string       `json:"tx,omitempty"`
	Seq   uint64       `json:"seq,omitempty"`
	// Partial and PreviousCopy are a copy's. The latter numbers a manifest.
	Partial      bool  `json:"partial,omitempty"`
	PreviousCopy int64 `json:"previousCopy,omitempty"`
	// Identity and Dropped are as in record.File.Read.
	Identity []string `json:"identity,omitzero"`
	Dropped  []string `json:"dropped,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

// file is an Avro file.
type file struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Records  int64  `json:"records"`
	Checksum string `json:"xxh3"`
}

func checksumOf(contents []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(contents)) }

// replica is what the writing sync remembers of a source table.
type replica struct {
	Name change.Name `json:"name"`
	// Table is left out if only the Counts have changed.
	Table  *sink.Table `json:"table,omitempty"`
	Counts sink.Counts `json:"counts"`
}

// sealed is a manifest as it is stored. Damage that leaves valid JSON must show too.
type sealed struct {
	Format   int             `json:"format"`
	Checksum string          `json:"xxh3"`
	Manifest json.RawMessage `json:"manifest"`
}

func (m *manifest) seal() sealed {
	body, _ := json.Marshal(m) // it is plain data
	return sealed{Format: manifestFormat, Checksum: checksumOf(body), Manifest: body}
}

// shardSize keeps the listing that finds the latest manifest to one request.
const shardSize = 1000

func shardOf(number int64) string { return fmt.Sprintf("%s/%09d", manifestFolder, number/shardSize) }

func manifestFile(number int64) string { return fmt.Sprintf("%s/%012d.json", shardOf(number), number) }

func (l lake) readSealed(ctx context.Context, name string) (*manifest, error) {
	var s sealed
	m := new(manifest)
	switch err := l.readJSON(ctx, name, &s); {
	case err != nil:
		return nil, err
	case s.Format > manifestFormat:
		return nil, fmt.Errorf("%s has format %d, and this version reads %d; upgrade Millrace", l.URL(name), s.Format, manifestFormat)
	case checksumOf(s.Manifest) != s.Checksum || json.Unmarshal(s.Manifest, m) != nil:
		return nil, fmt.Errorf("%s %w: it does not match its checksum; restore it", l.URL(name), errDamaged)
	}
	return m, nil
}

func (l lake) readManifest(ctx context.Context, number int64) (*manifest, error) {
	m, err := l.readSealed(ctx, manifestFile(number))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is %w; restore it", l.URL(manifestFile(number)), errMissing)
	case err == nil && m.Number != number:
		return nil, fmt.Errorf("%s %w: it holds manifest %d; restore it", l.URL(manifestFile(number)), errDamaged, m.Number)
	}
	return m, err
}

var errMissing = errors.New("missing")

// manifests yields those after one number up to another. It ends at an error.
func (l lake) manifests(ctx context.Context, after, last int64) iter.Seq2[*manifest, error] {
	return readAhead(ctx, int(max(0, last-after)), func(int) int64 { return 0 }, func(ctx context.Context, i int) (*manifest, error) {
		return l.readManifest(ctx, after+1+int64(i))
	})
}
