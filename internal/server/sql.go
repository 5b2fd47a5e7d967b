package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/query"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/spill"
	"github.com/millrace/millrace/internal/warehouse"
)

func (s *Server) addSQL() {
	const tag = "Warehouse"
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/sql", Access: Editor, ID: "run-sql", Tag: tag, Summary: "Run SQL, and give the first rows of its last result"}, s.runSQL)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/sql/csv", Access: Editor, ID: "export-sql", Tag: tag, Summary: "Run SQL, and download its last result for a spreadsheet"}, s.exportSQL)
	success := s.api.OpenAPI().Paths[V1+"/sql/csv"].Post.Responses["200"]
	success.Content = map[string]*huma.MediaType{"text/csv": {Schema: &huma.Schema{Type: huma.TypeString}}}
	success.Headers = map[string]*huma.Param{truncatedHeader: {Description: "Whether there are more rows", Schema: &huma.Schema{Type: huma.TypeBoolean}}}
}

// FreeSQL is the part of a body that has a script.
type FreeSQL struct {
	SQL         string `json:"sql" doc:"In the warehouse's own dialect. Several statements run in one session"`
	Environment string `json:"environment,omitempty" doc:"The project's first by default"`
}

// withScript audits a script, and lends work the warehouse. Hanging up ends the context, and so the statement.
func (s *Server) withScript(ctx context.Context, in FreeSQL, work func(query.Script, warehouse.Warehouse) error) error {
	env, err := s.workingEnvironment(ctx, Drafts{Environment: in.Environment}, needSecrets)
	if err != nil {
		return err
	}
	Note(ctx, "in %s: %.4000s", env.Name, s.Redact(secret.MaskLiterals(in.SQL)))
	at, err := env.Warehouse()
	if err != nil {
		return err
	}
	script, err := query.Parse(in.SQL, at.Scheme)
	if err != nil {
		return err
	}
	w, err := s.Service.Catalog.OpenWarehouse(ctx, at, warehouse.Options{Create: true})
	if err != nil {
		return fromSite(err)
	}
	if err := fromWarehouse(errors.Join(work(script, w), w.Close())); err != nil { // which may quote the script, and goes into the audit log
		return Errorf(statusOf(err), "%s", secret.MaskLiterals(err.Error()))
	}
	return nil
}

type sqlOrder struct {
	FreeSQL
	Limit int `json:"limit,omitempty" minimum:"1" maximum:"100000" doc:"1000 by default"`
}

type sqlResult struct {
	query.Grid
	Seconds float64 `json:"seconds"`
}

func (s *Server) runSQL(ctx context.Context, in *struct{ Body sqlOrder }) (*Reply[sqlResult], error) {
	grid, started := query.NewGrid(cmp.Or(in.Body.Limit, 1000)), time.Now()
	err := s.withScript(ctx, in.Body.FreeSQL, func(script query.Script, w warehouse.Warehouse) error {
		columns, err := script.Run(ctx, w, grid.Add)
		grid.Describe(columns)
		return err
	})
	return reply(sqlResult{*grid, time.Since(started).Seconds()}, err)
}

type exportOrder struct {
	FreeSQL
	Limit    int  `json:"limit,omitempty" minimum:"1" maximum:"1048575" doc:"By default as many rows as a spreadsheet holds"`
	ReadOnly bool `json:"readOnly,omitempty" doc:"Whether to refuse all but queries, and run those in a read-only transaction"`
}

const (
	spreadsheetRows = 1<<20 - 1
	truncatedHeader = "Millrace-Truncated"
)

// exportSQL holds the result back in a file, so that a failure halfway is an error and not a short download.
func (s *Server) exportSQL(ctx context.Context, in *struct{ Body exportOrder }) (*huma.StreamResponse, error) {
	spool, err := spill.File("sql")
	if err != nil {
		return nil, err
	}
	var truncated bool
	err = s.withScript(ctx, in.Body.FreeSQL, func(script query.Script, w warehouse.Warehouse) (err error) {
		truncated, err = script.Export(ctx, w, cmp.Or(in.Body.Limit, spreadsheetRows), in.Body.ReadOnly, spool)
		return err
	})
	size, unknown := spool.Seek(0, io.SeekCurrent)
	if err != nil || unknown != nil {
		return nil, errors.Join(err, unknown, spool.Close())
	}
	return &huma.StreamResponse{Body: func(out huma.Context) {
		defer spool.Close()
		out.SetHeader("Content-Type", "text/csv; charset=utf-8")
		out.SetHeader("Content-Disposition", `attachment; filename="result.csv"`)
		out.SetHeader("Content-Length", fmt.Sprint(size))
		out.SetHeader(truncatedHeader, strconv.FormatBool(truncated))
		_, _ = io.Copy(out.BodyWriter(), io.NewSectionReader(spool, 0, size)) // the client may have gone
	}}, nil
}
