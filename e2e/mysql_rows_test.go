package e2e

import "github.com/millrace/millrace/e2e/harness"

const (
	mysqlTyped = `u bigint unsigned, m mediumint unsigned, b bit(64), tiny tinyint(1), y year, f float, d decimal(65,30),
		day date, at datetime(6), ts timestamp(3) NULL, span time(1), e enum('a','b'), tags set('x','y','z'),
		l varchar(9) CHARACTER SET latin1, j varchar(9) CHARACTER SET sjis, bin binary(4), doc json, p point`
	mysqlValues = `18446744073709551615, 9000000, 18446744073709551615, 4, 0, 7654321, -0.000000000000000000000000000001,
		'2020-02-29', '1000-01-01 00:00:00.000001', '2024-06-01 02:00:00.5', '-100:00:00.5', 'b', 'z,x',
		'é€', '日本', x'01020000', JSON_OBJECT('x', 1.0, 'big', 9007199254740993), POINT(1, 2)`
	mysqlMinimal = "SET binlog_row_image = MINIMAL"
)

var mysqlRowScenarios = []scenario{
	{
		Name: "values are alike by copy and log",
		// Without a key, an update finds its row only if every value matches the copy's.
		Setup: "CREATE TABLE t (n int, " + mysqlTyped + "); INSERT INTO t VALUES (1, " + mysqlValues + "); INSERT INTO t SELECT * FROM t",
		Steps: steps{{"INSERT INTO t VALUES (2, " + mysqlValues + ")", "UPDATE t SET n = 3 WHERE n = 1 LIMIT 1"}, {"DELETE FROM t WHERE n = 1"}},
	},
	{
		Name: "padded and collated keys match by bytes",
		Setup: `CREATE TABLE t (b binary(4), k varchar(9), n int, PRIMARY KEY (b, k)); INSERT INTO t VALUES (x'0102', 'a', 1), (x'0102', 'B', 2), (x'00', 'é', 3);
			CREATE TABLE u (k char(4) CHARACTER SET latin1 NOT NULL UNIQUE, n int); INSERT INTO u VALUES ('€ ', 1)`,
		Steps: steps{{"UPDATE t SET k = 'A' WHERE k = 'a'; UPDATE t SET k = 'e' WHERE k = 'é'; UPDATE u SET n = 2"}, {"DELETE FROM t WHERE k = 'b'; DELETE FROM u"}},
	},
	{
		Name:  "zero dates are null on both paths",
		Setup: "SET sql_mode = ''; CREATE TABLE t (id int PRIMARY KEY, d date NOT NULL, ts timestamp NULL); INSERT INTO t VALUES (1, '0000-00-00', 0)",
		Steps: steps{{"SET sql_mode = ''", "INSERT INTO t VALUES (2, '2020-05-00', 0); UPDATE t SET id = 3 WHERE id = 1"}},
	},
	{
		Name:  "minimal images keep what they leave out",
		Setup: mysqlItems + "CREATE TABLE u (id int PRIMARY KEY, a int NOT NULL DEFAULT 5, b varchar(9) DEFAULT 'NULL', c int); CREATE TABLE loose (a int, b text)",
		Steps: steps{
			{mysqlMinimal, "UPDATE t SET n = 9 WHERE id = 1; UPDATE t SET id = 7 WHERE id = 2; DELETE FROM t WHERE id = 3", "INSERT INTO u (id) VALUES (1)"},
			{"SET binlog_row_image = NOBLOB", "UPDATE t SET n = 10, id = id + 10; INSERT INTO loose VALUES (1, 'a'), (1, 'b'); UPDATE loose SET a = 2 WHERE b = 'b'"},
			{mysqlMinimal, "UPDATE loose SET b = 'c' WHERE a = 1; DELETE FROM loose WHERE a = 2"},
		},
	},
	{
		Name:  "minimal images without a known default",
		Setup: "CREATE TABLE t (id int PRIMARY KEY, f float DEFAULT 7654321, n int DEFAULT 1); CREATE TABLE loose (f float DEFAULT 1)",
		Steps: steps{
			{mysqlMinimal, "INSERT INTO t (id) VALUES (1); INSERT INTO loose VALUES ()"},
			{mysqlMinimal, "INSERT INTO t (id, f) VALUES (2, 1)", "ALTER TABLE t ALTER n SET DEFAULT 2", "INSERT INTO t (id, f) VALUES (3, 1)"},
		},
		Recopy: harness.Maybe,
	},
	{
		Name:  "generated and invisible columns line up",
		Setup: "CREATE TABLE t (h int INVISIBLE DEFAULT 7, id int PRIMARY KEY, v int AS (n + 1) VIRTUAL, n int, g int AS (n * 2) STORED, s text); INSERT INTO t (id, n) VALUES (1, 1)",
		Steps: steps{{"INSERT INTO t (id, n, h) VALUES (2, 2, 8); UPDATE t SET n = n + 10"}, {"UPDATE t SET s = 'x'"}},
	},
	{
		Name:   "generated columns under minimal images",
		Setup:  "CREATE TABLE t (id int PRIMARY KEY, v int AS (n + 1) VIRTUAL, n int, g int AS (n * 2) STORED); INSERT INTO t (id, n) VALUES (1, 1)",
		Steps:  steps{{mysqlMinimal, "UPDATE t SET n = 5; INSERT INTO t (id, n) VALUES (2, 2)"}},
		Recopy: harness.Maybe,
	},
	{
		Name:  "xa rows arrive only with their commit",
		Setup: mysqlItems,
		Steps: steps{
			{"XA START 'a'; INSERT INTO t VALUES (4, 4, 'undone'); XA END 'a'; XA PREPARE 'a'; XA ROLLBACK 'a'",
				"XA START 'a'; DELETE FROM t WHERE id = 1; XA END 'a'; XA PREPARE 'a'; XA COMMIT 'a'"},
			{"XA START 'b'; INSERT INTO t VALUES (5, 5, 'one phase'); XA END 'b'; XA COMMIT 'b' ONE PHASE"},
		},
	},
	{
		Name: "tables outside the log are copied at each catch up",
		Setup: `CREATE TABLE loose (a int) ENGINE = MyISAM; CREATE TABLE volatile (id int PRIMARY KEY) ENGINE = MEMORY;
			CREATE TABLE merged (a int) ENGINE = MERGE UNION = (loose)`,
		Steps:  steps{{"INSERT INTO loose VALUES (1), (1); INSERT INTO volatile VALUES (1)"}},
		Recopy: harness.Maybe,
	},
	{
		Name: "rows written by triggers and upserts",
		Setup: mysqlItems + `CREATE TABLE audit (id int AUTO_INCREMENT PRIMARY KEY, n int);
			CREATE TRIGGER noted AFTER UPDATE ON t FOR EACH ROW INSERT INTO audit (n) VALUES (NEW.n)`,
		Steps: steps{{"REPLACE INTO t VALUES (1, 5, 'r'); INSERT INTO t VALUES (2, 0, '') ON DUPLICATE KEY UPDATE n = 6; UPDATE t a, t b SET a.n = b.n + 1 WHERE a.id = 3 AND b.id = 1"}},
	},
}

// A write to a MyISAM table makes the server log what is then undone. MySQL with
// GTIDs refuses such a transaction.
var mysqlUndoneScenarios = []scenario{
	{
		Name:  "rows undone by a savepoint never arrive",
		Setup: mysqlItems + "ALTER TABLE t MODIFY s longtext; CREATE TABLE plain (id int PRIMARY KEY) ENGINE = MyISAM",
		Steps: steps{
			{`INSERT INTO t VALUES (4, 4, 'kept'); SAVEPOINT a; INSERT INTO t VALUES (5, 5, REPEAT('kept', 400000)); SAVEPOINT b;
				INSERT INTO plain VALUES (1); INSERT INTO t VALUES (6, 6, REPEAT('undone', 400000)); DELETE FROM t WHERE id = 1;
				ROLLBACK TO B; INSERT INTO t VALUES (7, 7, 'kept')`},
			{"UPDATE t SET n = 0; SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; RELEASE SAVEPOINT a"},
		},
	},
	{
		Name:  "rows undone beside a table without transactions",
		Setup: mysqlItems + "CREATE TABLE plain (id int PRIMARY KEY) ENGINE = MyISAM",
		Steps: steps{
			{"INSERT INTO t VALUES (4, 4, 'undone'); INSERT INTO plain VALUES (1); ROLLBACK"},
			{"SAVEPOINT a; INSERT INTO t VALUES (5, 5, 'undone'); INSERT INTO plain VALUES (2); ROLLBACK TO a; INSERT INTO t VALUES (6, 6, 'kept')"},
		},
		Recopy: harness.Maybe,
	},
}

var mysqlOnlyScenarios = []scenario{
	{
		Name:  "partial json gives whole documents",
		Setup: `CREATE TABLE t (id int PRIMARY KEY, doc json); INSERT INTO t VALUES (1, JSON_OBJECT('pad', REPEAT('x', 500), 'a', JSON_ARRAY(1, 2, 3), 'b', 'text'))`,
		Steps: steps{{"SET binlog_row_value_options = PARTIAL_JSON", "UPDATE t SET doc = JSON_REMOVE(JSON_SET(doc, '$.b', 1.0, '$.a[0]', 'x'), '$.a[1]')"}},
	},
	{
		Name:   "partial json without the old document",
		Setup:  `CREATE TABLE t (id int PRIMARY KEY, doc json); INSERT INTO t VALUES (1, JSON_OBJECT('pad', REPEAT('x', 500), 'b', 'text'))`,
		Steps:  steps{{"SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = MINIMAL", "UPDATE t SET doc = JSON_SET(doc, '$.b', 1)"}},
		Recopy: harness.Needed,
	},
	{
		Name:  "compressed transactions are unpacked",
		Setup: mysqlItems,
		Steps: steps{{"SET binlog_transaction_compression = ON", "INSERT INTO t VALUES (4, 4, REPEAT('z', 60000)); SAVEPOINT a; UPDATE t SET n = 0"}},
	},
	{
		Name: "generated keys and functional indexes",
		Setup: `SET sql_generate_invisible_primary_key = ON; CREATE TABLE t (n int, doc json, INDEX ((n + 1)), INDEX ((CAST(doc->'$' AS UNSIGNED ARRAY))));
			INSERT INTO t VALUES (1, '[1]'), (1, '[1]')`,
		Steps: steps{{"INSERT INTO t VALUES (2, '[2, 3]'); UPDATE t SET n = 5 WHERE n = 1 LIMIT 1"}, {"ALTER TABLE t ADD INDEX ((n * 2))", "DELETE FROM t WHERE n = 1"}},
	},
}

var mariaDBOnlyScenarios = []scenario{
	{
		Name: "system versioned tables show only current rows",
		Setup: `CREATE TABLE t (id int PRIMARY KEY, n int) WITH SYSTEM VERSIONING; INSERT INTO t VALUES (1, 1), (2, 2);
			CREATE TABLE later (id int PRIMARY KEY, n int); INSERT INTO later VALUES (1, 1)`,
		Steps: steps{
			{"UPDATE t SET n = 5 WHERE id = 1; DELETE FROM t WHERE id = 2", "ALTER TABLE later ADD SYSTEM VERSIONING", "UPDATE later SET n = 2"},
			{"ALTER TABLE later DROP SYSTEM VERSIONING", "UPDATE later SET n = 3"},
		},
		Recopy: harness.Maybe,
	},
	{
		Name:  "long unique keys and own types",
		Setup: "CREATE TABLE t (id uuid PRIMARY KEY, s text, a inet6, UNIQUE (s)); INSERT INTO t VALUES (UUID(), 'a', '::ffff:1.2.3.4')",
		Steps: steps{{"INSERT INTO t VALUES (UUID(), 'b', '1:0:1::'); UPDATE t SET s = CONCAT(s, '!')"}, {"DELETE FROM t WHERE s = 'a!'"}},
	},
	{
		Name:   "compressed columns and replaced tables",
		Setup:  mysqlItems + "CREATE TABLE z (id int PRIMARY KEY, s text COMPRESSED)",
		Steps:  steps{{"INSERT INTO z VALUES (1, REPEAT('z', 999))", "CREATE OR REPLACE TABLE t (id int PRIMARY KEY, n int, s text)"}},
		Recopy: harness.Needed,
	},
	{
		Name:   "alter ignore removes rows",
		Setup:  mysqlItems + "UPDATE t SET n = 1",
		Steps:  steps{{"ALTER IGNORE TABLE t ADD UNIQUE (n)"}},
		Recopy: harness.Needed,
	},
}
