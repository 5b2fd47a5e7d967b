package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/twmb/avro"

	"github.com/millrace/millrace/internal/change"
)

// schema is a file's Avro schema, made ready for decoding.
type schema struct {
	// plain is its JSON with nothing that the library would interpret.
	plain []byte
	root  *avro.SchemaNode

	columns []change.Column
	forms   []form
	// envelope is a struct of Before, After and Metadata. A row is a struct with an any for each column.
	envelope reflect.Type
	// declared has the names of the metadata's fields.
	declared []string
}

var anyNames = avro.WithLaxNames(func(string) error { return nil })

// logicalKey stands for logicalType in a plain schema.
const logicalKey = "logical"

// makePlain hides the logical types from the library, which refuses a decimal whose scale exceeds
// its precision and turns an infinity into a date. Defaults go too: a reader needs none.
func makePlain(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			makePlain(item)
		}
	case map[string]any:
		if logical, has := node["logicalType"]; has {
			node[logicalKey] = logical
		}
		delete(node, "logicalType")
		delete(node, "default")
		for _, inner := range node {
			makePlain(inner)
		}
	}
}

func parseSchema(text []byte) (*schema, error) {
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return nil, fmt.Errorf("its schema is no JSON: %w", err)
	}
	makePlain(tree)
	plain, _ := json.Marshal(tree) // it was JSON
	parsed, err := avro.Parse(string(plain), anyNames)
	if err != nil {
		return nil, err
	}
	root := parsed.Root()
	s := &schema{plain: plain, root: root.ExpandReferences()}
	before, after, metadata := recordIn(s.root, "before"), recordIn(s.root, "after"), recordIn(s.root, "metadata")
	if len(before) == 0 || len(metadata) == 0 || !sameFields(before, after) {
		return nil, errors.New("its records are not changes, with rows of one kind in before and after, and with metadata")
	}
	for _, f := range metadata {
		s.declared = append(s.declared, f.Name)
	}
	var fields []reflect.StructField
	for i, f := range before {
		s.forms = append(s.forms, formOfField(f))
		s.columns = append(s.columns, change.Column{Name: f.Name, Type: s.forms[i].Type})
		fields = append(fields, structField("F"+strconv.Itoa(i), f.Name, reflect.TypeFor[any]()))
	}
	row := reflect.PointerTo(reflect.StructOf(fields))
	s.envelope = reflect.StructOf([]reflect.StructField{
		structField("Before", "before", row), structField("After", "after", row), structField("Metadata", "metadata", reflect.TypeFor[recordMetadata]()),
	})
	return s, nil
}

func structField(name, avroName string, t reflect.Type) reflect.StructField {
	return reflect.StructField{Name: name, Type: t, Tag: reflect.StructTag("avro:" + strconv.Quote(avroName))}
}

// sameFields allows any order.
func sameFields(these, those []avro.SchemaField) bool {
	types := map[string]change.Type{}
	for _, f := range those {
		types[f.Name] = formOfField(f).Type
	}
	return len(these) == len(those) && !slices.ContainsFunc(these, func(f avro.SchemaField) bool {
		other, has := types[f.Name]
		return !has || other != formOfField(f).Type
	})
}

// recordIn gives the fields of a record that is a field of another.
func recordIn(outer *avro.SchemaNode, name string) []avro.SchemaField {
	for i, f := range outer.Fields {
		if f.Name == name {
			return withoutNull(&outer.Fields[i].Type).Fields
		}
	}
	return nil
}

// withoutNull is the one other member of an optional type, or else the type itself.
func withoutNull(node *avro.SchemaNode) *avro.SchemaNode {
	others := slices.DeleteFunc(slices.Clone(node.Branches), func(b avro.SchemaNode) bool { return b.Type == "null" })
	if len(others) == 1 {
		return &others[0]
	}
	return node
}
