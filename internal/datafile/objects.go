package datafile

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/flatten"
)

// objects reads JSON records as rows. The layout grows whenever a record has a
// field for which it has no place, so one pass is enough.
type objects struct {
	*Table
	// ahead has the records that were read and not yet given.
	ahead   []sampled
	decoder *unwrapper

	options   flatten.Options
	survey    *flatten.Survey
	known     []change.Table
	flattener *flatten.Flattener
	values    []gjson.Result
	texts     []byte
	// layouts counts how often room was made.
	layouts int
}

// envelopes are the fields in which programs commonly wrap their records.
var envelopes = []string{"data", "items", "records", "results", "rows", "value"}

func (t *Table) openJSON() error {
	text, err := t.openText()
	if err != nil {
		return err
	}
	head, err := text.Peek(headSize)
	if err != nil && !isEOF(err) {
		return err
	}
	isArray := bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))
	reader := t.file.reader
	name := strings.ToLower(t.file.name)
	namedLines := strings.Contains(name, ".jsonl") || strings.Contains(name, ".ndjson")
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	documents := &jsonDecoder{text: text, format: Format{StripOuter: true}, inLines: !isArray && (namedLines || gjson.ValidBytes(firstLine)), longest: t.file.longest}
	path := t.file.hints.Records
	guess := !isArray && path == "" && !namedLines
	switch {
	case path != "" && path != ".": // the documents are no records
	case guess || len(t.file.hints.Hidden) > 0: // an envelope's other fields, or a hidden one, may hold anything
		documents.columnDepth = 1
	default:
		documents.columnDepth = deepest
	}
	decoder := &unwrapper{jsonDecoder: documents, file: t.file, guess: guess}
	reader.decoder = decoder
	options := flatten.Options{KeepArrays: true}
	if hidden := t.file.hints.Hidden; len(hidden) > 0 {
		options.Hidden = func(change.Name) []string { return hidden }
	}
	o := &objects{Table: t, decoder: decoder, options: options, survey: flatten.NewSurvey(change.Name{}, options)}
	t.next = o.next
	if !guess {
		return nil
	}
	o.ahead, err = sample(reader.Next)
	envelope := decoder.guessed
	if err == nil && envelope == nil && len(o.ahead) == 1 && o.ahead[0].err == nil {
		var array gjson.Result
		if envelope, array = t.file.envelopeOf(o.ahead[0].Fields[0].Text); envelope != nil {
			o.ahead = recordsIn(array, o.ahead[0].Line)
		}
	}
	if envelope != nil {
		o.remark("the records are those in its field %s; to choose, set %s", *envelope, t.file.hints.Setting("records", "FIELD"))
	}
	return err
}

// envelopeOf finds the field with the records in a file's only document, if that is plainly just their wrapping.
func (f *File) envelopeOf(document []byte) (name *string, array gjson.Result) {
	fields := gjson.ParseBytes(document).Map()
	stem, _ := SplitName(f.name)
	wraps := func(name string) bool {
		return len(fields) == 1 || slices.Contains(envelopes, name) || strings.HasPrefix(strings.ToLower(stem), strings.ToLower(name))
	}
	var lists, empty []string
	for name, value := range fields {
		if strings.HasPrefix(value.Raw, "[{") {
			lists = append(lists, name)
		} else if value.Raw == "[]" && wraps(name) {
			empty = append(empty, name)
		}
	}
	if len(lists) == 0 && len(empty) > 0 { // a page without records
		lists = []string{slices.Min(empty)}
	}
	if len(lists) == 1 && !fields["id"].Exists() && wraps(lists[0]) {
		return &lists[0], fields[lists[0]]
	}
	return nil, array
}

func recordsIn(array gjson.Result, line int) (records []sampled) {
	for _, element := range array.ForEach {
		records = append(records, sampled{Record: Record{Line: line, Fields: []Field{{Text: []byte(element.Raw)}}}})
	}
	return records
}

func (o *objects) take() (*Record, error) {
	for path := o.file.hints.Records; len(o.ahead) == 0; {
		record, err := o.file.reader.Next()
		if err != nil || path == "" || path == "." || o.decoder.inWrapper {
			return record, err
		}
		array := gjson.GetBytes(record.Fields[0].Text, path)
		if !array.IsArray() {
			return nil, fault.Usagef("line %d has no array %s; correct %s", record.Line, path, o.file.hints.Setting("records", path))
		}
		o.ahead = recordsIn(array, record.Line)
	}
	return takeFirst(&o.ahead)
}

func (o *objects) next(into *Row) error {
	record, err := o.take()
	if isEOF(err) && len(o.file.hints.Hidden) > 0 && o.known != nil {
		secrets := o.survey.Layout(o.known, nil).Secrets(o.known[0])
		for i, column := range o.known[0].Columns {
			o.Columns[i].Secret = slices.Contains(secrets, column.Name)
		}
	}
	if err != nil {
		return err
	}
	document := string(record.Fields[0].Text)
	if document[0] != '{' {
		return &RowError{Line: record.Line, Reason: excerpt(record.Fields[0].Text) + " is no JSON object", Text: document}
	}
	line, placed := record.Line, false
	if o.flattener != nil {
		o.values, placed = o.flattener.Values(document, o.values[:0])
	}
	if !placed {
		if err := o.makeRoom(document, line); err != nil {
			return err
		}
	} else if len(o.file.hints.Hidden) > 0 {
		_ = o.survey.Add(document) // which is valid, and may have a hidden field in an array
	}
	// No cell outgrows its record, so the cells can share one buffer that never moves.
	into.Line, into.Cells, o.texts = line, into.Cells[:0], slices.Grow(o.texts[:0], len(document))
	for _, value := range o.values {
		start := len(o.texts)
		o.texts = append(o.texts, flatten.Text(value)...)
		cell := infer.Cell{Text: o.texts[start:], Form: infer.Literal}
		switch {
		case value.Type == gjson.Null, value.Type == gjson.String && slices.Contains(o.file.hints.NullIf, value.Str):
			cell = infer.Cell{}
		case value.Type == gjson.String:
			cell.Form = infer.String
		case value.Type == gjson.JSON:
			cell.Form = infer.Document
		}
		into.Cells = append(into.Cells, cell)
	}
	return nil
}

// manyLayouts suggests that the keys are data. Each layout takes longer than the last, so
// the way to mostColumns would be slow.
const manyLayouts = 100

// foresee looks for too many columns in the records to come.
func (o *objects) foresee(line int) error {
	coming, err := readAhead(o.take, 16*mostColumns)
	if err != nil {
		return err
	}
	o.ahead = append(coming, o.ahead...)
	survey := flatten.NewSurvey(change.Name{}, o.options)
	for _, row := range coming {
		if row.err == nil && errors.Is(survey.Add(string(row.Fields[0].Text)), flatten.ErrTooWide) {
			return tooManyColumns(line)
		}
	}
	if len(survey.Layout(nil, nil).Tables[0].Columns) > mostColumns {
		return tooManyColumns(line)
	}
	return nil
}

func (o *objects) makeRoom(document string, line int) error {
	if o.layouts++; o.layouts == manyLayouts {
		if err := o.foresee(line); err != nil {
			return err
		}
	}
	if err := o.survey.Add(document); errors.Is(err, flatten.ErrTooWide) {
		return tooManyColumns(line)
	} else if err != nil {
		return &RowError{Line: line, Reason: err.Error(), Text: document}
	}
	layout := o.survey.Layout(o.known, nil)
	if len(layout.Tables[0].Columns) > mostColumns {
		return tooManyColumns(line)
	}
	o.known, o.flattener = layout.Tables, layout.Flattener(layout.Tables[0])
	for _, column := range o.known[0].Columns[len(o.Columns):] {
		for i, earlier := range o.Columns {
			o.Columns[i].Outer = earlier.Outer || strings.HasPrefix(column.Name, earlier.Name+"_") && gjson.Get(document, gjson.Escape(earlier.Name)).IsObject()
		}
		o.addColumn(column.Name, nil)
		o.Columns[len(o.Columns)-1].Field = column.ID
	}
	for _, note := range layout.Notes {
		if note = strings.Replace(note, " of ,", ",", 1); !slices.Contains(o.Remarks, note) {
			o.Remarks = append(o.Remarks, note)
		}
	}
	var placed bool
	if o.values, placed = o.flattener.Values(document, o.values[:0]); !placed {
		return &RowError{Line: line, Reason: "the record has a field that no column can take", Text: document}
	}
	return nil
}
