package project

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fileset"
	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/yamlfile"
)

// fileKeys are a sync file's files: block.
type fileKeys struct {
	Table      string                      `yaml:"table"`
	Format     yamlfile.Text               `yaml:"format"`
	Encoding   string                      `yaml:"encoding"`
	Delimiter  string                      `yaml:"delimiter"`
	Quote      string                      `yaml:"quote"`
	Escape     string                      `yaml:"escape"`
	SkipLines  yamlfile.Located[*int]      `yaml:"skipLines"`
	Header     *bool                       `yaml:"header"`
	KeepTotals bool                        `yaml:"keepTotals"`
	NullIf     []string                    `yaml:"nullIf"`
	Decimal    yamlfile.Text               `yaml:"decimal"`
	DateOrder  yamlfile.Text               `yaml:"dateOrder"`
	Sheet      string                      `yaml:"sheet"`
	Cells      yamlfile.Text               `yaml:"cells"`
	Records    string                      `yaml:"records"`
	Columns    yamlfile.Map[yamlfile.Text] `yaml:"columns"`
	BadRows    yamlfile.Text               `yaml:"badRows"`
}

var (
	fileFormats = []string{"csv", "json", "jsonl", "parquet", "avro", "xlsx"}
	// markNames spare the user YAML's and the shell's quoting.
	markNames = map[string]string{"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " ", "backslash": `\\`}

	storageURL = regexp.MustCompile(`(?i)^\s*(file:|(s3|gs|azure)://)`)
	// likeURL is text with a scheme or a login, which may hold a password.
	likeURL      = regexp.MustCompile(`://|^[^/]*:|:[^/]*@|(?i)(password|pwd)\s*=`)
	databaseFile = regexp.MustCompile(`(?i)\.(db|sqlite3?|duckdb)$`)
)

// source resolves from:, which may name files.
func (r *syncReader) source(from yamlfile.Text, block yamlfile.Located[fileKeys]) endpoint.Endpoint {
	text, dir := from.Value, r.dir
	if url, isConnection := r.env.connections.Get(text); isConnection {
		text, dir = url, r.env.Project.Dir
	}
	if !namesFiles(text, dir) && !r.namesStorage(from.Value) {
		at := r.endpoint("from", from)
		if block.Line > 0 {
			r.fail(block.Line, r.fileKey(""), " describes data files, so from must be a path, or the URL of a bucket")
		}
		return at
	}
	set := r.fileSet(block)
	set.Store, set.Credentials = storage.Store{Buckets: r.env.Jobs.Buckets}, r.env
	var at endpoint.Endpoint
	var err error
	if set.Path, err = r.env.Secrets.Expand(text); err == nil {
		at, err = set.Endpoint(dir)
	}
	if err != nil {
		r.fail(from.Line, "from", ": %w", err)
	}
	return at
}

// namesFiles leaves a bare word that is nowhere on disk to be a mistyped connection.
func namesFiles(text, dir string) bool {
	if storageURL.MatchString(text) {
		return true
	}
	if text == "" || databaseFile.MatchString(text) {
		return false
	}
	if _, err := os.Stat(endpoint.Endpoint{Dir: dir}.Resolve(text)); err == nil {
		return true
	}
	stem, _ := datafile.SplitName(text)
	return !likeURL.MatchString(text) && !strings.HasPrefix(text, "${") && (stem != text || strings.Contains(text, "*"))
}

// fileKey names a key of the block for a message, or with a blank one the block.
func (r *syncReader) fileKey(key string) string {
	if r.path == "" {
		return strings.TrimSpace("option " + key)
	}
	return strings.TrimSuffix("files."+key, ".")
}

func (r *syncReader) fileSet(block yamlfile.Located[fileKeys]) fileset.Set {
	keys := block.Value
	pick := func(key string, text yamlfile.Text, valid ...string) string {
		return choices[string]{key: r.fileKey(key), valid: valid}.pick(r, text)
	}
	mark := func(written string) string { return cmp.Or(markNames[strings.ToLower(written)], written) }
	keys.Decimal.Value = cmp.Or(map[string]string{".": infer.Point, ",": infer.Comma}[keys.Decimal.Value], keys.Decimal.Value)
	set := fileset.Set{Table: keys.Table, RejectBadRows: pick("badRows", keys.BadRows, "fail", "reject") == "reject"}
	set.Sheet, set.Style = keys.Sheet, infer.Style{
		Decimal: pick("decimal", keys.Decimal, infer.Point, infer.Comma),
		Order:   pick("dateOrder", keys.DateOrder, infer.DayFirst, infer.MonthFirst, infer.YearFirst),
	}
	set.Hints = datafile.Hints{
		Type:     strings.ToUpper(strings.Replace(pick("format", keys.Format, fileFormats...), "jsonl", "json", 1)),
		Encoding: keys.Encoding, Delimiter: mark(keys.Delimiter), Quote: mark(keys.Quote), Escape: mark(keys.Escape),
		SkipLines: keys.SkipLines.Value, Header: keys.Header, KeepTotals: keys.KeepTotals,
		NullIf: keys.NullIf, Records: keys.Records, AsFlags: r.path == "",
	}
	if set.SkipLines != nil && *set.SkipLines < 0 {
		r.fail(keys.SkipLines.Line, r.fileKey("skipLines"), " cannot be negative")
	}
	var err error
	if set.Cells, err = datafile.ParseCellRange(keys.Cells.Value); err != nil {
		r.fail(keys.Cells.Line, r.fileKey("cells"), ": %w", err)
	}
	if err := set.Check(); err != nil {
		r.fail(block.Line, r.fileKey(""), ": %w", err)
	}
	for _, column := range keys.Columns {
		t, ok := fileset.ParseType(column.Value.Value)
		if !ok {
			r.fail(column.Line, r.fileKey("columns."+column.Key), ": %q is no type; choose from %s", column.Value.Value, fileset.TypeNames)
		}
		if set.Types == nil {
			set.Types = map[string]change.Type{}
		}
		set.Types[strings.ToLower(column.Key)] = t
	}
	return set
}

// fileOptions reads KEY=VALUE flags as the block that they stand for.
func (r *syncReader) fileOptions(options []string) (block yamlfile.Located[fileKeys]) {
	scalar := func(text string) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: 1}
	}
	columns, nulls := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.SequenceNode}
	top := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("columns"), columns, scalar("nullIf"), nulls}}
	for _, option := range options {
		key, value, found := strings.Cut(option, "=")
		key = strings.TrimPrefix(key, "files.")
		switch column, isColumn := strings.CutPrefix(key, "columns."); {
		case !found || key == "columns":
			r.fail(0, "option", " takes KEY=VALUE, such as dateOrder=dmy or columns.zip=text")
		case isColumn:
			columns.Content = append(columns.Content, scalar(column), scalar(value))
		case key == "nullIf":
			nulls.Content = append(nulls.Content, scalar(value))
		default:
			top.Content = append(top.Content, scalar(key), scalar(value))
		}
		block.Line = 1
	}
	if err, ok := errors.AsType[*yamlfile.Error](yamlfile.Decode("", top, &block.Value)); ok {
		r.fail(0, "option", ": %w", err.Err)
	}
	return block
}
