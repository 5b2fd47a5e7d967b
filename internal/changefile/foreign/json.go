package foreign

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/twmb/avro"

	"github.com/millrace/millrace/internal/change"
)

// jsonWriter appends a decoded value as JSON. Numbers have all their digits, and other values their usual text.
type jsonWriter func(dst []byte, value any) []byte

// jsonOf is for an array, a map, a record or a union.
func jsonOf(node *avro.SchemaNode) jsonWriter {
	switch {
	case node.Items != nil:
		item := jsonOfForm(formOf(node.Items))
		return func(dst []byte, value any) []byte { return appendArray(dst, value, item) }
	case node.Values != nil:
		member := jsonOfForm(formOf(node.Values))
		return func(dst []byte, value any) []byte { return appendMap(dst, value, member) }
	case len(node.Fields) == 0:
		return appendUntyped
	}
	names, members := make([][]byte, len(node.Fields)), make([]jsonWriter, len(node.Fields))
	for i, f := range node.Fields {
		names[i], members[i] = append(appendString(nil, f.Name), ':'), jsonOfForm(formOfField(f))
	}
	return func(dst []byte, value any) []byte {
		fields, _ := value.(map[string]any)
		dst = append(dst, '{')
		for i, f := range node.Fields {
			dst = members[i](append(separate(dst, i), names[i]...), fields[f.Name])
		}
		return append(dst, '}')
	}
}

func jsonOfForm(f form) jsonWriter {
	return func(dst []byte, value any) []byte {
		if value == nil {
			return append(dst, "null"...)
		}
		v := change.Vector{Type: f.Type}
		f.add(&v, value)
		text := v.AppendText(nil, 0)
		if f.Kind == change.JSON || (f.Kind == change.Bool || f.Kind.IsNumber() || f.Type == wideNumber) && json.Valid(text) {
			return append(dst, text...)
		}
		return appendString(dst, string(text))
	}
}

// appendUntyped is for a member of a union, which is decoded without saying which.
func appendUntyped(dst []byte, value any) []byte {
	plain := "string"
	switch value.(type) {
	case []any:
		return appendArray(dst, value, appendUntyped)
	case map[string]any:
		return appendMap(dst, value, appendUntyped)
	case []byte:
		plain = "bytes"
	case bool:
		plain = "boolean"
	case int32, int64:
		plain = "long"
	case float32:
		plain = "float"
	case float64:
		plain = "double"
	}
	return jsonOfForm(plainForms[plain])(dst, value)
}

func appendArray(dst []byte, value any, item jsonWriter) []byte {
	items, _ := value.([]any)
	dst = append(dst, '[')
	for i := range items {
		dst = item(separate(dst, i), items[i])
	}
	return append(dst, ']')
}

func appendMap(dst []byte, value any, member jsonWriter) []byte {
	members, _ := value.(map[string]any)
	dst = append(dst, '{')
	for i, name := range slices.Sorted(maps.Keys(members)) {
		dst = member(append(appendString(separate(dst, i), name), ':'), members[name])
	}
	return append(dst, '}')
}

func separate(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendString(dst []byte, text string) []byte {
	out := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return out.Bytes()[:out.Len()-len("\n")]
}
