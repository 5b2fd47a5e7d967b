package merge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/change"
)

// reindex sees to it that the key has its index, and the planner its statistics.
// Building the index after a load is the faster way.
func (w *writer) reindex(ctx context.Context, old, next layout) error {
	if !w.d.IndexKeys {
		return nil
	}
	sum := sha256.Sum256([]byte(next.name.Table))
	index := change.Name{Schema: next.name.Schema, Table: "_mr_key_" + hex.EncodeToString(sum[:8])}
	var statements []string
	if !slices.Equal(old.shape.Key, next.shape.Key) {
		statements = append(statements, "DROP INDEX IF EXISTS "+w.d.Table(index))
	}
	if len(next.key) > 0 {
		statements = append(statements, fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s %s", index.Table, w.table(next.relation), w.indexOn(next.pick(next.key))))
	}
	return w.execAll(ctx, append(statements, "ANALYZE "+w.table(next.relation))...)
}

var declaredLength = regexp.MustCompile(`\((\d+)\)`)

// indexOn hashes the longest column of a key that may not fit in a B-tree's
// entry, as MySQL's longest keys do not.
func (w *writer) indexOn(key []change.Column) string {
	const entryBytes, bytesPerCharacter = 2600, 4
	longest, most, total := 0, 0, 0
	for i, c := range key {
		declared := declaredLength.FindStringSubmatch(c.Type.Native)
		if declared == nil || c.Type.Layout() != change.InBytes || c.Type.Vendor == w.d.Name {
			continue
		}
		length, _ := strconv.Atoi(declared[1]) // it matched as digits
		if total += length * bytesPerCharacter; length > most {
			longest, most = i, length
		}
	}
	if total > entryBytes {
		return "USING hash (" + w.d.Quote(key[longest].Name) + ")"
	}
	return "(" + w.list("", key) + ")"
}
