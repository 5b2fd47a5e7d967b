package duckdb

import (
	"fmt"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/change"
)

// printer has DuckDB itself write out the values whose types have no kind:
// nested ones as JSON, all others as text. The C API has no cast, so each
// chunk passes through a temporary table on a second session. That covers
// every type and, unlike wrapping the query, every statement.
type printer struct {
	positions []int // of the columns to print
	session   *session
	appender  capi.Appender
}

func printedType(logical capi.LogicalType) change.Type {
	switch capi.GetTypeId(logical) {
	case capi.TypeList, capi.TypeArray, capi.TypeStruct, capi.TypeMap, capi.TypeUnion, capi.TypeVariant:
		return change.Type{Kind: change.JSON}
	default:
		return change.Type{Kind: change.Text}
	}
}

// start prepares for chunks of the given types, and sets Native in the
// columns that it will print.
func (p *printer) start(db *database, types []capi.LogicalType, columns []change.Column) (err error) {
	if p.session, err = db.newSession(); err != nil {
		return err
	}
	var declarations, casts []string
	for _, i := range p.positions {
		if columns[i].Type.Native, err = p.typeName(types[i]); err != nil {
			return err
		}
		value := fmt.Sprintf("#%d", i+1)
		if columns[i].Type.Kind == change.JSON {
			value = "to_json(" + value + ")"
		}
		declarations = append(declarations, fmt.Sprintf("c%d VARCHAR", i))
		casts = append(casts, "CAST("+value+" AS VARCHAR)")
	}
	if err := p.session.exec("CREATE TEMP TABLE printed (" + strings.Join(declarations, ", ") + ")"); err != nil {
		return err
	}
	insert := "INSERT INTO printed SELECT " + strings.Join(casts, ", ") + " FROM chunk"
	if capi.AppenderCreateQuery(p.session.handle, insert, types, "chunk", nil, &p.appender) == capi.StateError {
		return appenderError(p.appender)
	}
	return nil
}

// typeName asks for the type of a list of the type: a value of it that can be
// made for any type.
func (p *printer) typeName(logical capi.LogicalType) (string, error) {
	null := capi.CreateNullValue()
	defer capi.DestroyValue(&null)
	list := capi.CreateListValue(logical, []capi.Value{null})
	defer capi.DestroyValue(&list)
	var prepared capi.PreparedStatement
	defer capi.DestroyPrepare(&prepared)
	if capi.Prepare(p.session.handle, "SELECT typeof($1)", &prepared) == capi.StateError || capi.BindValue(prepared, 1, list) == capi.StateError {
		return "", classify(capi.ErrorTypeInvalid, capi.PrepareError(prepared))
	}
	var name change.Vector
	err := execute(prepared, func(result *capi.Result) error {
		return eachChunk(result, func(chunk capi.DataChunk) error {
			decodeStrings(&name, capi.DataChunkGetVector(chunk, 0), 1)
			return nil
		})
	})
	return strings.TrimSuffix(string(name.Data), "[]"), err
}

func (p *printer) print(chunk capi.DataChunk, rows change.Rows) error {
	if capi.AppendDataChunk(p.appender, chunk) == capi.StateError || capi.AppenderFlush(p.appender) == capi.StateError {
		return appenderError(p.appender)
	}
	err := p.session.run("FROM printed ORDER BY rowid", func(result *capi.Result) error {
		return eachChunk(result, func(texts capi.DataChunk) error {
			for c, i := range p.positions {
				decodeStrings(&rows[i], capi.DataChunkGetVector(texts, capi.IdxT(c)), int(capi.DataChunkGetSize(texts)))
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	// Deleting the rows would keep their memory.
	return p.session.exec("CREATE OR REPLACE TEMP TABLE printed AS FROM printed LIMIT 0")
}

func (p *printer) close() {
	capi.AppenderDestroy(&p.appender)
	if p.session != nil {
		p.session.close()
	}
}
