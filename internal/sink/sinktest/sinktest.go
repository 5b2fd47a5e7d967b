// Package sinktest is the conformance suite for sinks that keep tables. Its
// heart is a seeded run of random changes against a naive model in memory.
package sinktest

import (
	"flag"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

var seeds = flag.Int("sink.seeds", 3, "random histories for each write mode in the sinks' model test")

// Null is how a Row writes NULL.
const Null = "<null>"

// Row has a row's fields as change.Vector.Text writes them, by column name.
type Row map[string]string

// Options say how a sink is opened.
type Options struct {
	// Buffer, if set, is how many bytes of changes the sink holds back.
	Buffer int
	// Unlocked makes a writer take no lock, like one that has lost it.
	Unlocked bool
}

// Target is a place where a sink keeps its tables, as the sink's users see it.
type Target interface {
	// Open returns a sink for the caller to close. Several may be open.
	Open(Options) sink.Sink
	// Tables lists the tables and views of a schema.
	Tables(schema string) []string
	// Rows returns the committed rows of a table or view.
	Rows(change.Name) []Row
	// Exec runs standard SQL.
	Exec(statement string)
}

// Run tests a sink. Each call of empty returns a new, empty target.
func Run(t *testing.T, empty func(*testing.T) Target) {
	for _, c := range []struct {
		name string
		test func(*fixture)
	}{
		{"CommitIsAtomic", commitIsAtomic},
		{"OneWriter", oneWriter},
		{"Fencing", fencing},
		{"Leftovers", leftovers},
		{"MissingTable", missingTable},
		{"DamagedTables", damagedTables},
		{"ViewIsOneCommit", viewIsOneCommit},
		{"ViewOfMovedKeys", viewOfMovedKeys},
		{"RepeatedKey", repeatedKey},
		{"Partial", partial},
		{"Requests", requests},
		{"SchemaChanges", schemaChanges},
		{"Forget", forget},
		{"NewerFormat", newerFormat},
		{"PlaceCollisions", placeCollisions},
		{"PlaceOwnership", placeOwnership},
		{"ColumnNames", columnNames},
		{"ExactValues", exactValues},
		{"Rejects", rejects},
		{"UnfitFails", unfitFails},
		{"MissingRow", missingRow},
		{"UnsoundKeys", unsoundKeys},
		{"ClockGoesBack", clockGoesBack},
		{"ChangedKey", changedKey},
		{"MergeScopes", mergeScopes},
		{"ChangedWriteMode", changedWriteMode},
		{"KeylessDroppedColumn", keylessDroppedColumn},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.test(newFixture(t, empty(t), Options{}))
		})
	}
	t.Run("Model", func(t *testing.T) { runModels(t, empty) })
}
