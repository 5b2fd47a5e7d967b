// Package agenttest writes lakes in the published format of Matillion's agent,
// with fastavro, which shares no code with Millrace.
package agenttest

import (
	"bufio"
	"cmp"
	_ "embed" // for the writer's script
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/testserver"
)

//go:embed agent.py
var script string

// Object is a row, some metadata or a part of a schema. A value may be
// {"$unscaled": DIGITS}, {"$bytes": TEXT} or {"$float": TEXT}.
type Object = map[string]any

// Agent writes one table's files. Its fields may be changed between them.
type Agent struct {
	Dir string
	// Table is DATABASE/SCHEMA/TABLE.
	Table, Connector, Codec string
	Key                     []string
	Version                 int
	// Columns has names and Avro types in turn. All are made optional.
	Columns []any
	// Without names position fields that the schema lacks.
	Without string

	t       testing.TB
	in      io.Writer
	answers *bufio.Scanner
}

// New starts with a table shop/public/items of PostgreSQL, which has the key id and a name.
func New(t testing.TB, dir string) *Agent {
	command := exec.Command(testserver.Fastavro(t), "-X", "utf8", "-c", script)
	command.Stderr = os.Stderr
	in, errIn := command.StdinPipe()
	out, errOut := command.StdoutPipe()
	if err := cmp.Or(errIn, errOut, command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cmp.Or(in.Close(), command.Wait()); err != nil {
			t.Error(err)
		}
	})
	return &Agent{
		Dir: dir, Table: "shop/public/items", Connector: "postgresql", Codec: "deflate", Key: []string{"id"}, Version: 1,
		Columns: []any{"id", "long", "name", "string"}, t: t, in: in, answers: bufio.NewScanner(out),
	}
}

// Event is a record. At is a made-up place in the log, from which its position and its times follow.
type Event struct {
	Op            string
	At            int
	Before, After Object
	// Metadata replaces what At gives.
	Metadata Object
}

// Start is the time of place zero. Each further place is ten minutes later.
var Start = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// TimeOf is the time of a place.
func TimeOf(at int) time.Time { return Start.Add(time.Duration(at) * 10 * time.Minute) }

// positions has each connector's fields and their types.
var positions = map[string][]any{
	"postgresql": {"sequence", "string", "lsn", "long", "txId", "long"},
	"mysql":      {"file", "string", "pos", "long", "row", "int", "gtid", "string"},
	"sqlserver":  {"change_lsn", "string", "commit_lsn", "string", "event_serial_no", "long"},
	"oracle":     {"rs_id", "string", "ssn", "long", "scn", "string", "commit_scn", "string"},
	"db2_ibm_i":  {"event_serial_number", "long"},
}

// position crosses the places at which numbers get another digit.
func (a *Agent) position(e Event) Object {
	read := e.Op == "r"
	lsn := func(n int) string { return fmt.Sprintf("%08x:%08x:%04x", 1+n/16, n%16, 2) }
	switch {
	case a.Connector == "postgresql" && read:
		return Object{"sequence": fmt.Sprintf(`[null,"%d"]`, 10*e.At), "lsn": 10 * e.At}
	case a.Connector == "postgresql":
		return Object{"sequence": fmt.Sprintf(`["%d","%d"]`, 10*e.At-9, 10*e.At-5), "lsn": 10*e.At - 5, "txId": e.At}
	case a.Connector == "mysql":
		return Object{"file": fmt.Sprintf("db.1-bin.%06d", 999_999+e.At/8), "pos": 4 + 40*(e.At%8), "row": 0}
	case a.Connector == "sqlserver" && read:
		return Object{"commit_lsn": lsn(2 * e.At)}
	case a.Connector == "sqlserver":
		return Object{"commit_lsn": lsn(2 * e.At), "change_lsn": lsn(2*e.At - 1), "event_serial_no": 1}
	case a.Connector == "oracle" && read:
		return Object{"scn": fmt.Sprint(10 * e.At)}
	case a.Connector == "oracle":
		return Object{"rs_id": fmt.Sprintf(" 0x%06x.%08x.0010 ", 9, e.At), "ssn": 0, "scn": fmt.Sprint(10*e.At - 1), "commit_scn": fmt.Sprint(10 * e.At)}
	}
	return Object{"event_serial_number": e.At}
}

func (a *Agent) recordOf(name string, pairs []any) Object {
	var fields []Object
	for i := 0; i < len(pairs); i += 2 {
		members := []any{"null", pairs[i+1]}
		if i%4 == 2 {
			members = []any{pairs[i+1], "null"}
		}
		if !strings.Contains(" "+a.Without+" ", fmt.Sprint(" ", pairs[i], " ")) {
			fields = append(fields, Object{"name": pairs[i], "type": members})
		}
	}
	return Object{"type": "record", "name": name, "fields": fields}
}

func (a *Agent) schema() Object {
	metadata := append([]any{
		"op", "string", "table", "string", "schema", "string", "db", "string", "key", Object{"type": "array", "items": "string"},
		"source_ts_ms", "long", "ts_ms", "long", "connector", "string", "name", "string",
	}, positions[a.Connector]...)
	return Object{"type": "record", "name": "Event", "namespace": "some.agent", "fields": []Object{
		{"name": "metadata", "type": a.recordOf("About", metadata)},
		{"name": "after", "type": []any{"null", a.recordOf("Row", a.Columns)}},
		{"name": "before", "type": []any{"Row", "null"}},
	}}
}

// Write makes a file, and its version's schema, and returns its path. A name without slashes goes into the first hour.
func (a *Agent) Write(name string, events ...Event) string {
	a.t.Helper()
	if !strings.Contains(name, "/") {
		name = "2024/01/01/00/" + name
	}
	names, version := strings.Split(a.Table, "/"), filepath.Join(a.Dir, a.Table, fmt.Sprint(a.Version))
	records := []Object{}
	for _, e := range events {
		metadata := Object{
			"op": e.Op, "db": names[0], "schema": names[1], "table": names[2], "key": append([]string{}, a.Key...), "connector": a.Connector, "name": "matillion",
			"source_ts_ms": TimeOf(e.At).UnixMilli(), "ts_ms": TimeOf(e.At).UnixMilli() + 50,
		}
		maps.Copy(metadata, a.position(e))
		maps.Copy(metadata, e.Metadata)
		records = append(records, Object{"metadata": metadata, "before": e.Before, "after": e.After})
	}
	path := filepath.Join(version, name+".avro")
	err := json.NewEncoder(a.in).Encode(Object{"path": path, "schema": a.schema(), "codec": a.Codec, "records": records})
	if err != nil || !a.answers.Scan() {
		a.t.Fatalf("fastavro did not write %s: %v", path, err)
	}
	schema, _ := json.Marshal(a.schema()) // it was encoded above
	if err := os.WriteFile(filepath.Join(version, "schema.avsc"), schema, 0o600); err != nil {
		a.t.Fatal(err)
	}
	return path
}

// Item is a row of the first table.
func Item(id int, name string) Object { return Object{"id": id, "name": name} }

// Read is a row of a snapshot of that table.
func Read(at, id int, name string) Event { return Event{Op: "r", At: at, After: Item(id, name)} }

// Create is an insert into it.
func Create(at, id int, name string) Event { return Event{Op: "c", At: at, After: Item(id, name)} }

// Update has no old image.
func Update(at, id int, name string) Event { return Event{Op: "u", At: at, After: Item(id, name)} }

// Delete has only the key.
func Delete(at, id int) Event { return Event{Op: "d", At: at, Before: Object{"id": id}} }

// With replaces some of an event's metadata.
func (e Event) With(metadata Object) Event {
	e.Metadata = metadata
	return e
}
