package e2e

import (
	"slices"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestGeneratedColumnsAreCurrent(t *testing.T) {
	playEveryWay(t, generatedScenarios, "in mode full")
}

const (
	computed = `CREATE TABLE t (id int PRIMARY KEY, g int GENERATED ALWAYS AS (n + 1) STORED, n int, d numeric(6, 1) GENERATED ALWAYS AS (n / 3.0) STORED);
		INSERT INTO t (id, n) VALUES (1, 1), (2, 2), (3, NULL);`
	digested = `CREATE TABLE t (id int PRIMARY KEY, n int, doc text,
			digest text GENERATED ALWAYS AS (md5(doc) || n) STORED, loud text GENERATED ALWAYS AS (upper(doc)) STORED);
		INSERT INTO t SELECT i, i, i || ` + toasted + ` FROM generate_series(1, 4) i;`
)

var (
	computedSteps = steps{{"UPDATE t SET n = 10 WHERE id = 1", "INSERT INTO t (id, n) VALUES (4, 4)", "UPDATE t SET n = NULL, id = 5 WHERE id = 2", "DELETE FROM t WHERE id = 3"}}
	digestedSteps = steps{
		{"UPDATE t SET n = n + 1"},
		{"UPDATE t SET n = 0", "UPDATE t SET id = 9 WHERE id = 1", "DELETE FROM t WHERE id = 2", "UPDATE t SET doc = " + toasted + " WHERE id = 3"},
	}
)

var generatedScenarios = []scenario{
	{Name: "generated from small values", Setup: computed, Steps: computedSteps},
	{Name: "generated from unchanged large values", Setup: digested, Steps: digestedSteps},
	{Name: "generated with full identity", Setup: digested + "ALTER TABLE t REPLICA IDENTITY FULL", Steps: digestedSteps},
	{Name: "generated without a key", Setup: computed + "ALTER TABLE t DROP CONSTRAINT t_pkey, REPLICA IDENTITY FULL", Steps: computedSteps},
	{Name: "generated key", Setup: "CREATE TABLE t (n int, id int GENERATED ALWAYS AS (n * 2) STORED PRIMARY KEY); INSERT INTO t VALUES (1), (2)", Steps: steps{
		{"UPDATE t SET n = 5 WHERE n = 1", "DELETE FROM t WHERE n = 2"},
	}},
	{Name: "generated in partitions", Setup: `CREATE TABLE t (id int PRIMARY KEY, n int, g int GENERATED ALWAYS AS (n + 1) STORED) PARTITION BY RANGE (id);
		CREATE TABLE leaf PARTITION OF t DEFAULT; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)`, Steps: computedSteps},
	{Name: "generated column comes and goes", Setup: items, Recopy: harness.Needed, Steps: steps{
		{write, "ALTER TABLE t ADD g text GENERATED ALWAYS AS (s || n) STORED", "UPDATE t SET n = 0"},
		{"UPDATE t SET n = 1", "ALTER TABLE t ALTER g DROP EXPRESSION", "UPDATE t SET n = 2 WHERE id = 3"},
	}},
	{Name: "input of a generated column renamed", Setup: computed, Recopy: harness.Needed, Steps: steps{
		{"UPDATE t SET n = 5", "ALTER TABLE t RENAME n TO m", "UPDATE t SET m = 6 WHERE id = 1"},
	}},
}

func TestGeneratedColumnsOfTheNewestServer(t *testing.T) {
	t.Parallel()
	scenarios := slices.Concat(generatedScenarios[:2], []scenario{
		{Name: "virtual column", Setup: items + "ALTER TABLE t ADD g text GENERATED ALWAYS AS (s || n) VIRTUAL", Steps: steps{{"UPDATE t SET n = 0", write}}},
		{Name: "new expression", Setup: computed, Recopy: harness.Needed, Steps: steps{
			{"ALTER TABLE t ALTER g SET EXPRESSION AS (n * 7)"},
		}},
		{Name: "partition with its own expression", Setup: `CREATE TABLE t (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id + 1) STORED) PARTITION BY RANGE (id);
			CREATE TABLE leaf PARTITION OF t (g GENERATED ALWAYS AS (id + 2) STORED) DEFAULT`, Recopy: harness.Needed, Steps: steps{{"INSERT INTO t VALUES (1)"}}},
	})
	for name, publication := range map[string]string{
		"worked out": "",
		"published":  "CREATE PUBLICATION dba FOR ALL TABLES WITH (publish_generated_columns = stored, publish_via_partition_root)",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, played := syncFrom(t, testserver.PostgresVersion(t, testserver.NewestPostgres)), scenarios
			if publication != "" {
				s.asReader(publication)
				played = scenarios[:4]
			}
			harness.AfterEachStep(harness.Stage(s.Pipeline, played...))
		})
	}
}
