// Package record writes and reads the Avro files that hold a table's changes.
//
// A record has before, after and metadata, as Matillion's loader wants them.
// What those cannot say is in metadata.millrace, which other readers pass over,
// so a batch reads back exactly as it was written. Both directions work on
// vectors, without allocating per value, which no Avro library offers.
package record

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// Format is the version of the records. It is stored in each file.
const Format = 1

// Layout is one version of a table. Its JSON is stored: keys may be added, never changed.
type Layout struct {
	Format    int    `json:"format"`
	Connector string `json:"connector"`
	// Name has its Database.
	Name    change.Name `json:"name"`
	Version int         `json:"version"`
	Fields  []Field     `json:"fields"`
	// Key has the columns' own names.
	Key []string `json:"key,omitempty"`
	// Dropped are no part of a row. A change from before the drop has their values as text.
	Dropped []Field `json:"dropped,omitempty"`
}

// Field is a column under a name that Avro allows.
type Field struct {
	change.Column
	Avro string `json:"avro"`
}

// Columns lists the fields' columns.
func Columns(fields []Field) []change.Column {
	columns := make([]change.Column, len(fields))
	for i, f := range fields {
		columns[i] = f.Column
	}
	return columns
}

// FreeName makes a column's name fit for Avro. The result differs from those taken in more
// than letter case, since other loaders fold it.
func FreeName(column string, taken map[string]bool) string {
	fit := strings.Map(func(r rune) rune {
		if r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, column)
	if fit == "" || fit[0] <= '9' || strings.HasPrefix(strings.ToUpper(fit), "MTLN_CDC_") {
		fit = "_" + fit
	}
	name := fit
	for n := 2; taken[strings.ToUpper(name)]; n++ {
		name = fit + "_" + strconv.Itoa(n)
	}
	taken[strings.ToUpper(name)] = true
	return name
}

type object = map[string]any

func field(name string, avroType any) object { return object{"name": name, "type": avroType} }

func optional(name string, avroType any) object {
	return object{"name": name, "type": []any{"null", avroType}, "default": nil}
}

func recordOf(name string, fields ...object) object {
	return object{"type": "record", "name": name, "fields": fields}
}

// Schema is the layout's Avro schema. The encoder and the decoder follow its order of fields.
func (l *Layout) Schema() []byte {
	var columns []object
	used := map[*form]bool{}
	for _, f := range l.Fields {
		form := formOf(f.Type)
		column := optional(f.Avro, form.avro(f.Type, !used[form]))
		if used[form] = true; f.Avro != f.Name {
			column["sourceName"] = f.Name
		}
		columns = append(columns, column)
	}
	texts := object{"type": "map", "values": []string{"null", "string", "bytes"}}
	metadata := []object{
		field("connector", "string"), field("name", "string"), field("version", "string"),
		field("db", "string"), field("schema", "string"), field("table", "string"), field("key", object{"type": "array", "items": "string"}),
		field("op", "string"), field("ts_ms", "long"), field("source_ts_ms", "long"),
	}
	metadata = append(metadata, vendorOf(l.Connector).fields...)
	metadata = append(metadata, field("millrace", recordOf("Exact",
		field("order", "string"), field("tx", "string"), field("source_ts_us", "long"), field("seq", "long"), field("moved", "boolean"),
		field("before_absent", "bytes"), field("before_text", texts), field("after_absent", "bytes"), field("after_text", texts))))
	envelope := recordOf("Envelope", optional("before", recordOf("Value", columns...)), optional("after", "Value"), field("metadata", recordOf("Metadata", metadata...)))
	envelope["namespace"] = "millrace.cdc"
	schema, _ := json.Marshal(envelope) // it is plain data
	return schema
}
