package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/query"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/warehouse"
)

func (s *Server) addWarehouse() {
	const tag = "Warehouse"
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/warehouse/schemas", Access: Viewer, ID: "list-schemas", Tag: tag, Summary: "List the warehouse's schemas"}, s.listSchemas)
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/warehouse/tables", Access: Viewer, ID: "list-tables", Tag: tag, Summary: "List a schema's tables and views"}, s.listTables)
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/warehouse/columns", Access: Viewer, ID: "list-columns", Tag: tag, Summary: "List a table's columns"}, s.listColumns)
}

// inSession lends work a connection. It does nothing if the warehouse does not exist yet, and creates none.
func (s *Server) inSession(ctx context.Context, at endpoint.Endpoint, work func(query.Browser) error) error {
	w, err := s.Service.Catalog.OpenWarehouse(ctx, at, warehouse.Options{})
	if errors.Is(err, sink.ErrAbsent) {
		return nil
	} else if err != nil {
		return fromSite(err)
	}
	defer w.Close() // nothing is written
	conn, err := w.Connect(ctx)
	if err == nil {
		err = errors.Join(work(query.Browser{Conn: conn, Dialect: w.Dialect().At(at.URL)}), conn.Close())
	}
	return fromSite(err)
}

// InDatabase is the part of an input that says where to look, as a component would.
type InDatabase struct {
	InEnvironment
	Database string `query:"database" doc:"The warehouse's own by default"`
}

func (s *Server) browse(ctx context.Context, in InDatabase, schema, table string, work func(query.Browser, change.Name) error) error {
	env, err := s.workingEnvironment(ctx, Drafts{Environment: in.Environment}, needSecrets)
	if err != nil {
		return err
	}
	at, err := env.Warehouse()
	if err != nil {
		return err
	}
	unset := strings.NewReplacer(job.EnvironmentDefault, "").Replace
	return s.inSession(ctx, at, func(b query.Browser) error {
		place, err := b.Dialect.Locate(dialect.Home{Databases: []string{env.Jobs.Database}, Schema: env.Jobs.Schema}, unset(in.Database), unset(schema), table)
		if err != nil {
			return fault.Usagef("%w", err)
		}
		return work(b, place)
	})
}

type schemaList struct {
	Schemas []string `json:"schemas"`
	Default string   `json:"default,omitempty" doc:"The environment's; absent until the warehouse exists"`
}

func (s *Server) listSchemas(ctx context.Context, in *InDatabase) (*Reply[schemaList], error) {
	var list schemaList
	err := s.browse(ctx, *in, "", "", func(b query.Browser, place change.Name) (err error) {
		list.Default = place.Schema
		list.Schemas, err = b.Schemas(ctx, place)
		return err
	})
	list.Schemas = orEmpty(list.Schemas)
	return reply(list, err)
}

type warehouseTableList struct {
	Tables []query.WarehouseTable `json:"tables"`
}

func (s *Server) listTables(ctx context.Context, in *struct {
	InDatabase
	Schema string `query:"schema" doc:"The environment's by default"`
}) (*Reply[warehouseTableList], error) {
	var tables []query.WarehouseTable
	err := s.browse(ctx, in.InDatabase, in.Schema, "", func(b query.Browser, place change.Name) (err error) {
		tables, err = b.Tables(ctx, place)
		return err
	})
	return reply(warehouseTableList{orEmpty(tables)}, err)
}

type columnList struct {
	Columns []query.ResultColumn `json:"columns"`
}

func (s *Server) listColumns(ctx context.Context, in *struct {
	InDatabase
	Schema string `query:"schema" doc:"The environment's by default"`
	Table  string `query:"table" required:"true"`
}) (*Reply[columnList], error) {
	var columns []query.ResultColumn
	err := s.browse(ctx, in.InDatabase, in.Schema, in.Table, func(b query.Browser, table change.Name) (err error) {
		columns, err = b.Columns(ctx, table)
		return err
	})
	if err == nil && columns == nil {
		err = Errorf(http.StatusNotFound, "the warehouse has no table %q there", in.Table)
	}
	for i := range columns {
		s.maskNames(ctx, &columns[i].Name)
	}
	return reply(columnList{columns}, err)
}
