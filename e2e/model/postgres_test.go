package model

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib" // the application's driver

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestPostgres(t *testing.T) {
	explore(t, func(t *testing.T, d dice) origin {
		version := pick(d, testserver.OldestPostgres, 0, testserver.NewestPostgres)
		db := testserver.PostgresVersion(t, version)
		db.Exec("CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad'); CREATE TYPE size AS ENUM ('s', 'm'); CREATE DOMAIN price AS numeric(10, 3)")
		pool, err := sql.Open("pgx", db.URL+"?default_query_exec_mode=simple_protocol")
		must(t, err)
		return origin{
			Source: harness.NewPostgres(t, db), dialect: &postgres, pool: pool, schema: "public",
			about: "PostgreSQL " + db.Value("SHOW server_version"), logsCascades: true,
			loseLog: func() { db.Exec(dropSlots) },
		}
	})
}

const dropSlots = `DO $$ BEGIN LOOP BEGIN
	PERFORM pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE database = current_database();
	PERFORM pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database(); RETURN;
	EXCEPTION WHEN object_in_use OR undefined_object THEN END; END LOOP; END $$`

var postgres = dialect{
	types: []columnType{
		{"smallint", []string{"#", "-32768"}, "integer"},
		{"int", []string{"#", "-#"}, "integer"},
		{"bigint", []string{"#", "9007199254740993", "-#"}, "integer"},
		{"numeric(8, 2)", []string{"#.25", "-0.01"}, "decimal"},
		{"numeric(20, 2)", []string{"#.5", "0"}, "decimal"},
		{"numeric(30, 8)", []string{"#.00000001", "-#"}, "decimal"},
		{"varchar(20)", []string{"'v#'", "''", "'NULL'"}, "text"},
		{"varchar(200)", []string{"'é😀 #'", "'it''s'"}, "text"},
		{"text", []string{"'t#'", `E'tab\t line\n back\\'`, "' '"}, "text"},
		{sql: "numeric", values: []string{"1e50", "#.000", "'NaN'", "1e-30"}},
		{sql: "char(5)", values: []string{"'a'", "'#'"}},
		{sql: "boolean", values: []string{"true", "false"}},
		{sql: "real", values: []string{"#.1", "'NaN'", "1e-30"}},
		{sql: "float8", values: []string{"#.1", "'-Infinity'", "1e300"}},
		{sql: "bytea", values: []string{`'\x00ff'`, "''", "'#'"}},
		{sql: "uuid", values: []string{"md5('#')::uuid"}},
		{sql: "date", values: []string{"date '2000-01-01' + #", "'infinity'", "'0044-03-15 BC'"}},
		{sql: "time", values: []string{"'24:00'", "'01:02:03.#'"}},
		{sql: "timestamp", values: []string{"'2024-02-29 01:02:03.#'", "'-infinity'"}},
		{sql: "timestamptz", values: []string{"'1969-12-31 23:59:59.#+02'", "'12000-01-01 00:00Z'"}},
		{sql: "interval", values: []string{"'1 month'", "'30 days'", "'# seconds'"}},
		{sql: "jsonb", values: []string{`'{"a": [#, null], "b": 1.0}'`, "'null'"}},
		{sql: "json", values: []string{`'{"b":#,  "a":2}'`}},
		{sql: "int[]", values: []string{"'{{1,#},{NULL,4}}'", "'{}'"}},
		{sql: "text[]", values: []string{`'{a,NULL,"NULL",#}'`}},
		{sql: "inet", values: []string{"'192.0.2.0/24'"}},
		{sql: "int4range", values: []string{"'[0,#)'", "'empty'"}},
		{sql: "size", values: []string{"'s'", "'m'"}},
		{sql: "price", values: []string{"#.125"}},
	},
	alterableTypes: slices.Repeat([]columnType{
		{sql: "mood", values: []string{"enum_first(NULL::mood)", "enum_last(NULL::mood)"}},
		{sql: "mood[]", values: []string{"enum_range(NULL::mood)"}},
	}, 2),
	large:     columnType{"text", []string{"(SELECT string_agg(md5(i || '#'), '') FROM generate_series(1, 100) i)"}, "text"},
	generated: []string{"bigint GENERATED ALWAYS AS (n * 2) STORED", "text GENERATED ALWAYS AS (part || n::text) STORED"},
	insert:    "INSERT INTO %s (%s) VALUES %s ON CONFLICT DO NOTHING",
	oneRow: func(t *table, from int) string {
		return fmt.Sprintf("(tableoid, ctid) = (SELECT tableoid, ctid FROM %s WHERE id >= %d ORDER BY id, part, n LIMIT 1)", t.name, from)
	},
	create: createInPostgres,
	retype: func(c *client, column string, to columnType) string {
		using := ""
		if c.oneIn(3) {
			using = " USING " + map[bool]string{true: "reverse(" + column + "::text)", false: column + " / 2"}[to.family == "text"]
		}
		return "ALTER " + column + " TYPE " + to.sql + using
	},
	dropKey: func(c *client, t *table) string {
		name := "unknown" // in a transaction that has failed
		_ = c.conn.QueryRowContext(c.t.Context(), "SELECT conname FROM pg_constraint WHERE contype = 'p' AND conrelid = '"+t.name+"'::regclass").Scan(&name)
		// Without this, the application's updates might fail until the sync has looked.
		setIdentity(c, t, "FULL")
		return "DROP CONSTRAINT " + name
	},
	rename: func(names ...string) string {
		return join(slices.Collect(slices.Chunk(names, 2)), "; ", func(pair []string) string { return "ALTER TABLE " + pair[0] + " RENAME TO " + pair[1] })
	},
	migrations:       []migration{changeLeaf, changeLeaf, changeMood, changeIdentity, addVolatileDefault, rewriteInPostgres},
	transactionalDDL: true,
	isRefusal: func(err error) bool {
		refusal, ok := errors.AsType[*pgconn.PgError](err)
		const syntax, noColumn, noTable = "42601", "42703", "42P01"
		return ok && !slices.Contains([]string{syntax, noColumn, noTable}, refusal.Code)
	},
}

func leafBounds(i int) string {
	return fmt.Sprintf("FOR VALUES FROM (%d) TO (%d)", i*idRange/partitions, (i+1)*idRange/partitions)
}

// createInPostgres sends one script, so that no sync finds a table half made.
func createInPostgres(c *client, t *table) bool {
	script := "CREATE TABLE " + t.name + " " + t.definition()
	if t.leaves = nil; t.partitioned {
		script += " PARTITION BY RANGE (id)"
		for i := range partitions {
			t.leaves = append(t.leaves, c.fresh("leaf"))
			script += "; CREATE TABLE " + t.leaves[i] + " PARTITION OF " + t.name + " " + leafBounds(i)
		}
	}
	if t.key == nil || c.oneIn(4) && len(t.written()) == len(t.columns) {
		script += "; " + identityScript(t, "FULL")
	}
	return c.exec("%s", script)
}

func identityScript(t *table, identity string) string {
	return join(append([]string{t.name}, t.leaves...), "; ", func(name string) string { return "ALTER TABLE " + name + " REPLICA IDENTITY " + identity })
}

func setIdentity(c *client, t *table, identity string) { c.exec("%s", identityScript(t, identity)) }

func changeIdentity(c *client, t *table) {
	if t.key != nil {
		setIdentity(c, t, pick(c.dice, "FULL", "DEFAULT"))
	}
}

func changeLeaf(c *client, t *table) {
	if !t.partitioned {
		return
	}
	i := c.IntN(partitions)
	switch leaf := t.leaves[i]; c.IntN(3) {
	case 0:
		c.exec("TRUNCATE %s", leaf)
	case 1:
		c.exec("DROP TABLE %s; CREATE TABLE %[1]s PARTITION OF %s %s; ALTER TABLE %[1]s REPLICA IDENTITY FULL", leaf, t.name, leafBounds(i))
	default:
		if c.alter(t, "DETACH PARTITION "+leaf) {
			c.exec("UPDATE %s SET n = %d", leaf, c.IntN(100))
			c.alter(t, "ATTACH PARTITION "+leaf+" "+leafBounds(i))
		}
	}
}

func changeMood(c *client, _ *table) {
	if label := c.fresh("l"); c.oneIn(2) {
		c.exec("ALTER TYPE mood ADD VALUE '%s'", label)
	} else {
		c.exec("DO $$ BEGIN EXECUTE format('ALTER TYPE mood RENAME VALUE %%L TO %%L', enum_%s(NULL::mood), '%s'); END $$", pick(c.dice, "first", "last"), label)
	}
}

func addVolatileDefault(c *client, t *table) {
	if added := (column{name: c.fresh("c"), columnType: columnType{sql: "float8", values: []string{"#"}}}); c.alter(t, "ADD "+added.definition()+" DEFAULT random()") {
		t.columns = append(t.columns, added)
	}
}

func rewriteInPostgres(c *client, t *table) {
	c.exec(pick(c.dice, "VACUUM FULL %s", "ALTER TABLE %s ALTER id TYPE bigint", "ALTER TABLE %s ALTER id TYPE int"), t.name)
}
