package cdc

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/source"
)

var externalTable = sharedJob{
	Spec: spec("create-or-refresh-external-table", "Create or Refresh External Table",
		"Keeps a table with a row for each record in some change files, and one with their schemas. Only new files are read.",
		placeFields, []job.Field{{Key: externalKey, Required: true, Help: "The table's name, which is put in upper case. That of the schemas ends in `" + schemasSuffix + "`."}}),
	entry: "1 - Process",
	run:   func(ctx context.Context, l *load) error { return l.refreshExternal(ctx) },
}

const schemasSuffix = "_VERSION_METADATA"

func (l *load) refreshExternal(ctx context.Context) error {
	for _, suffix := range []string{"", schemasSuffix} {
		target, err := l.target(l.values["target_schema"], strings.TrimSpace(l.values[externalKey])+suffix)
		if err == nil {
			files := &rawFiles{lake: l.lake, url: strings.TrimSuffix(l.values[urlKey], "/"), target: target, schemas: suffix != ""}
			err = l.run(ctx, replicate.Config{Name: "change files as " + target.String()}, files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rawFiles is a lake's records, or its schemas, as one table that only grows.
type rawFiles struct {
	source.Recorded // for what the engine does not call
	lake            *changefile.Reader
	url             string
	target          change.Name
	schemas         bool
}

const hourColumn = "DATE_HOUR"

func (r *rawFiles) table() change.Table {
	column := func(name string, kind change.Kind) change.Column {
		return change.Column{Name: name, Type: change.Type{Kind: kind}}
	}
	return change.Table{Name: r.target, Columns: slices.DeleteFunc([]change.Column{
		column("VALUE", change.JSON), {Name: "DATABASE"}, {Name: "SCHEMA"}, {Name: "TABLE"}, column("VERSION", change.Int64),
		column(hourColumn, change.Timestamp), {Name: "FILENAME"}, {Name: "FILEPATH"},
	}, func(c change.Column) bool { return r.schemas && c.Name == hourColumn })}
}

func (r *rawFiles) Discover(context.Context, func(change.Name) bool) ([]change.Table, error) {
	return []change.Table{r.table()}, nil
}

func (*rawFiles) Check(context.Context, []change.Table) ([]source.Problem, error) { return nil, nil }

func (*rawFiles) Close() error { return nil }

func (r *rawFiles) Play(ctx context.Context, request source.Playback) (source.Stretch, error) {
	place, asked := request.Tables[r.target]
	if !asked {
		return source.Stretch{}, nil
	}
	url, since, _ := strings.Cut(place.Bookmark, "\n")
	if url != r.url {
		since = ""
	}
	files, err := r.lake.Files(ctx, since, r.schemas)
	all := &source.Copy{Table: r.table(), At: &change.Tx{Order: change.NewOrder(0), Time: time.Now()}}
	all.Parts = append(all.Parts, func(ctx context.Context, emit func(change.Rows) error) error {
		const batchSize = 1 << 20
		rows := change.NewRows(all.Table.Columns)
		var last string
		var p origin.Path
		err := r.lake.ReadRaw(ctx, files, r.schemas, func(file string, document []byte) error {
			if file != last {
				last = file
				p, _ = origin.Parse(file) // the lake has found it by this
			}
			if r.addRow(rows, document, file, p); len(rows[0].Data) < batchSize {
				return nil
			}
			defer rows.Reset()
			return emit(rows)
		})
		if err != nil || rows.Len() == 0 {
			return err
		}
		return emit(rows)
	})
	c := source.Chapter{Table: r.target, Bookmark: r.url + "\n" + files.Bookmark, Anew: files.All}
	if files.All {
		c.Copy = all
	} else if len(files.Paths) > 0 {
		c.Read = appendCopy(all, nil)
	}
	return source.Stretch{Chapters: []source.Chapter{c}}, err
}

func (r *rawFiles) addRow(rows change.Rows, document []byte, file string, p origin.Path) {
	rows[0].AddBytes(document)
	rows[1].AddString(p.Table.Database)
	rows[2].AddString(p.Table.Schema)
	rows[3].AddString(p.Table.Table)
	rows[4].AddWord(p.Version)
	if !r.schemas {
		rows[5].AddWord(p.Hour.UnixMicro())
	}
	rows[len(rows)-2].AddString(p.Name)
	rows[len(rows)-1].AddString(file)
}
