package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"
)

// requireSchemaChanges checks what status has recorded, in any order.
func (s postgresSync) requireSchemaChanges(want ...string) {
	s.T.Helper()
	var status struct {
		SchemaChanges []struct {
			SeenAt              time.Time
			Table, Column, Kind string
			Adopted             bool
		}
	}
	if err := json.Unmarshal([]byte(s.Run("status").Require(0).Stdout), &status); err != nil {
		s.T.Fatal(err)
	}
	var got []string
	for _, c := range status.SchemaChanges {
		got = append(got, fmt.Sprintf("%s %s.%s %t", c.Kind, c.Table, c.Column, c.Adopted && !c.SeenAt.IsZero()))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		s.T.Errorf("status has the schema changes\n%q\nwant\n%q", got, want)
	}
}

func TestSchemaPolicies(t *testing.T) {
	t.Parallel()
	const columns = `SELECT string_agg(table_name || '.' || column_name, ' ' ORDER BY table_name, column_name) FROM duckdb_columns()
		WHERE schema_name IN ('public', 'fresh') AND column_name <> '_mr_loaded_at'`
	for policy, want := range map[string]struct {
		columns       string
		column, table bool
	}{
		"all":     {"t.c t.id t.n t.s u.id", true, true},
		"columns": {"t.c t.id t.n t.s", true, false},
		"ignore":  {"t.id t.n t.s", false, false},
	} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			s := newSync(t, items+"ALTER TABLE t ALTER s TYPE varchar(5)")
			s.Settings["schemaChanges"] = policy
			s.Sync()
			s.db.Exec("ALTER TABLE t ADD c int DEFAULT 7, DROP n, ALTER s TYPE varchar(9)", write,
				"CREATE SCHEMA fresh; CREATE TABLE fresh.u (id int PRIMARY KEY); INSERT INTO fresh.u VALUES (1)")
			s.requireRecopied(s.catchUp(), "public.t", false)
			s.db.Exec(write)
			s.requireRecopied(s.catchUp(), "public.t", false)
			s.RequireRows(columns, want.columns)
			s.Run("verify").Require(0)
			seen := []string{"removed public.t.n true", "retyped public.t.s true",
				fmt.Sprint("added public.t.c ", want.column), fmt.Sprint("added fresh.u. ", want.table)}
			s.requireSchemaChanges(seen...)

			s.Run("resync").Require(0)
			s.RequireRows(columns, want.columns)
			s.Run("resync", "--tables", "t,fresh.u", "--adopt").Require(0)
			s.db.Exec(write, "INSERT INTO fresh.u VALUES (2)")
			s.Sync()
			s.RequireRows("SELECT n::text FROM public.t WHERE id = 5", "5")
			if !want.column {
				seen = append(seen, "added public.t.c true")
			}
			if !want.table {
				seen = append(seen, "added fresh.u. true")
			}
			s.requireSchemaChanges(seen...)
		})
	}
}

func TestWiderPolicyAdoptsWhatWasIgnored(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Settings["schemaChanges"] = "ignore"
	s.Sync()
	s.db.Exec("ALTER TABLE t ADD c int; UPDATE t SET c = id; CREATE TABLE u AS SELECT 1 AS id")
	s.catchUp()
	s.Settings["schemaChanges"] = "all"
	s.Sync()
}
