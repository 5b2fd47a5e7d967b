package e2e

import "github.com/millrace/millrace/e2e/harness"

// alteredItems is a scenario in which DDL on mysqlItems, between two writes, needs a new copy.
func alteredItems(name string, ddl ...string) scenario {
	step := append(append(harness.Step{"UPDATE t SET n = 7 WHERE id = 1"}, ddl...), "INSERT INTO t (id) VALUES (10)")
	return scenario{Name: name, Setup: mysqlItems, Steps: steps{step, {"UPDATE t SET id = id + 100"}}, Recopy: harness.Needed}
}

const mysqlPartitioned = `CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN (20),
	PARTITION c VALUES LESS THAN (30)); INSERT INTO t VALUES (1), (11), (21);`

var mysqlDDLScenarios = []scenario{
	{
		Name:  "columns added and dropped need no copy",
		Setup: mysqlItems,
		Steps: steps{
			{"INSERT INTO t VALUES (4, 4, 'd')", "ALTER TABLE t ADD a int unsigned NOT NULL DEFAULT 4294967295, ADD b varchar(9) DEFAULT 'é x'", "INSERT INTO t VALUES (5, 5, 'e', 1, NULL)",
				"ALTER TABLE t ADD c decimal(5,2) DEFAULT 1.5, ADD d date DEFAULT '2020-01-02', ADD e enum('x','y') DEFAULT 'y', ADD f blob", "UPDATE t SET n = 0 WHERE id = 1"},
			{"UPDATE t SET n = 8 WHERE id = 2", "ALTER TABLE t DROP n", "UPDATE t SET s = 'after' WHERE id = 3"},
		},
	},
	{
		Name:  "indexes and strange statements need no copy",
		Setup: mysqlItems,
		Steps: steps{
			{"CREATE INDEX i ON t (n)", "UPDATE t SET n = 5", "ALTER TABLE t DROP INDEX i, COMMENT 'DROP n', ENGINE = InnoDB", "OPTIMIZE TABLE t", "ANALYZE TABLE t",
				"CREATE TABLE IF NOT EXISTS t (other int)", "ALTER TABLE t ALTER n SET DEFAULT 3", "INSERT INTO t (id) VALUES (4)"},
			{"CREATE USER t; ALTER USER t IDENTIFIED BY 'TRUNCATE t'; GRANT SELECT ON t TO t; DROP USER t", "CREATE VIEW v AS SELECT id FROM t",
				"CREATE PROCEDURE p() TRUNCATE t", "CREATE TEMPORARY TABLE t (a int); TRUNCATE t; DROP TABLE t", "FLUSH TABLES", "DELETE FROM t WHERE id = 1"},
		},
	},
	{
		Name:  "truncate in any spelling",
		Setup: mysqlItems + "CREATE TABLE `é ``x` (id int PRIMARY KEY); INSERT INTO `é ``x` VALUES (1); CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t",
		Steps: steps{
			{"INSERT INTO t VALUES (4, 4, 'd')", "/* TRUNCATE u */ truncate -- u\n t", "INSERT INTO t VALUES (1, 9, 'again')"},
			{"SET NAMES latin1", "TRUNCATE TABLE `\xe9 ``x`", "SET sql_mode = 'ANSI_QUOTES'", "USE mysql", `/*!50000 TRUNCATE "truncate_in_any_spelling"."u" */`},
		},
	},
	alteredItems("column added first", "ALTER TABLE t ADD c int DEFAULT 3 FIRST"),
	alteredItems("columns of one type change places", "ALTER TABLE t MODIFY n int FIRST", "UPDATE t SET n = 9", "ALTER TABLE t MODIFY n int AFTER id"),
	alteredItems("columns swap names", "ALTER TABLE t ADD m int DEFAULT 0", "ALTER TABLE t CHANGE n m int, CHANGE m n int"),
	alteredItems("column dropped and added again", "ALTER TABLE t DROP s", "ALTER TABLE t ADD s text"),
	alteredItems("added default is changed", "ALTER TABLE t ADD c int DEFAULT 5", "ALTER TABLE t ALTER c SET DEFAULT 6"),
	alteredItems("added column has no constant", "ALTER TABLE t ADD a int NOT NULL, ADD g int AS (n + 1) STORED", "ALTER TABLE t ALTER a SET DEFAULT 1"),
	alteredItems("type changed and changed back", "SET sql_mode = ''", "UPDATE t SET n = 999", "ALTER TABLE t MODIFY n tinyint", "ALTER TABLE t MODIFY n int"),
	alteredItems("sign changes", "ALTER TABLE t MODIFY n int unsigned", "UPDATE t SET n = 4294967295 WHERE id = 2"),
	alteredItems("character set changes", "UPDATE t SET s = 'é'", "ALTER TABLE t CONVERT TO CHARACTER SET latin1", "UPDATE t SET s = '€' WHERE id = 2"),
	alteredItems("altered behind the log", "SET sql_log_bin = 0", "ALTER TABLE t CHANGE n m int unsigned, ADD n int", "SET sql_log_bin = 1"),
	alteredItems("key changes", "ALTER TABLE t DROP PRIMARY KEY"),
	alteredItems("online schema change", "CREATE TABLE _t_gho (extra int DEFAULT 1, id int PRIMARY KEY, n bigint)", "INSERT INTO _t_gho (id, n) SELECT id, n * 2 FROM t",
		"RENAME TABLE t TO _t_del, _t_gho TO t", "DROP TABLE _t_del"),
	alteredItems("tables of one shape are swapped", "CREATE TABLE u LIKE t", "INSERT INTO u VALUES (5, 5, 'u')", "RENAME TABLE t TO x, u TO t, x TO u"),
	alteredItems("renamed away and back", "ALTER TABLE t RENAME TO away", "DELETE FROM away WHERE id = 2", "ALTER TABLE away RENAME t"),
	alteredItems("dropped and created again", "DROP TABLE t", "CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY, n int, s text) SELECT 1 AS id"),
	alteredItems("database made anew", "DROP DATABASE database_made_anew", "CREATE DATABASE database_made_anew", "USE database_made_anew",
		"CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY, n int, s text)"),
	{
		Name:   "labels are reordered",
		Setup:  "CREATE TABLE t (id int PRIMARY KEY, e enum('a','b'), s set('x','y'))",
		Steps:  steps{{"INSERT INTO t VALUES (1, 'a', 'x')", "ALTER TABLE t MODIFY e enum('c','b','a'), MODIFY s set('y','x')", "INSERT INTO t VALUES (2, 'a', 'x')"}, {"INSERT INTO t VALUES (3, 'c', 'y')"}},
		Recopy: harness.Needed,
	},
	{Name: "partition added", Setup: mysqlPartitioned, Steps: steps{{"ALTER TABLE t ADD PARTITION (PARTITION d VALUES LESS THAN (40))", "UPDATE t SET id = 31 WHERE id = 1"}}},
	{
		Name:  "partitions dropped emptied and exchanged",
		Setup: mysqlPartitioned + "CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (22)",
		Steps: steps{
			{"ALTER TABLE t DROP PARTITION a"}, {"ALTER TABLE t TRUNCATE PARTITION b", "INSERT INTO t VALUES (12)"}, {"ALTER TABLE t EXCHANGE PARTITION c WITH TABLE u"},
		},
		Recopy: harness.Needed,
	},
}

const mysqlFamily = `CREATE TABLE parent (id int PRIMARY KEY, n int); INSERT INTO parent VALUES (1, 1), (2, 2), (3, 3);
	CREATE TABLE child (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE); INSERT INTO child VALUES (1, 1), (2, 2), (3, 3);
	CREATE TABLE grandchild (id int PRIMARY KEY, c int, FOREIGN KEY (c) REFERENCES child (id) ON DELETE SET NULL); INSERT INTO grandchild VALUES (1, 1), (2, 2);`

var mysqlCascadeScenarios = []scenario{
	{Name: "cascades reach every generation", Setup: mysqlFamily, Recopy: harness.Needed, Steps: steps{
		{"DELETE FROM parent WHERE id = 1"}, {mysqlMinimal, "UPDATE parent SET id = 9 WHERE id = 2"}, {"REPLACE INTO parent VALUES (9, 0)"},
	}},
	{Name: "what cannot cascade needs no copy", Setup: mysqlFamily, Steps: steps{
		{"UPDATE parent SET n = 5; INSERT INTO parent VALUES (4, 4); DELETE FROM grandchild WHERE id = 1", "ALTER TABLE parent ADD m int", "UPDATE parent SET m = 1"},
		{"SET foreign_key_checks = 0", "DELETE FROM parent WHERE id = 2"},
	}},
	{
		Name:   "a tree cascades into itself",
		Setup:  "CREATE TABLE t (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO t VALUES (1, NULL), (2, 1), (3, 2), (4, NULL)",
		Steps:  steps{{"DELETE FROM t WHERE id = 1"}},
		Recopy: harness.Needed,
	},
	{
		Name:  "a key that came cascaded and went",
		Setup: mysqlItems + "CREATE TABLE child (id int PRIMARY KEY, p int); INSERT INTO child VALUES (1, 1), (2, 2)",
		Steps: steps{{"ALTER TABLE child ADD CONSTRAINT brief FOREIGN KEY (p) REFERENCES t (id) ON DELETE CASCADE", "DELETE FROM t WHERE id = 1",
			"ALTER TABLE child DROP FOREIGN KEY brief"}},
		Recopy: harness.Needed,
	},
	{
		Name:   "a key that cascaded and went",
		Setup:  mysqlItems + "CREATE TABLE child (id int PRIMARY KEY, p int, CONSTRAINT old FOREIGN KEY (p) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO child VALUES (1, 1), (2, 2)",
		Steps:  steps{{"DELETE FROM t WHERE id = 1", "ALTER TABLE child DROP FOREIGN KEY old"}},
		Recopy: harness.Needed,
	},
}
