package e2e

import (
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

func TestReplicaEqualsThePartitionedRoot(t *testing.T) {
	playEveryWay(t, partitionScenarios, "on the oldest server")
}

const (
	partitioned = `CREATE TABLE t (id int PRIMARY KEY, n int, doc text) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20);
		INSERT INTO t SELECT i, i, ` + toasted + ` FROM generate_series(7, 13) i;`
	// loose has its columns in another order.
	loose        = "CREATE TABLE loose (doc text, n int, id int PRIMARY KEY); INSERT INTO loose VALUES ('a', 1, 21), ('b', 2, 22);"
	attachLoose  = "ALTER TABLE t ATTACH PARTITION loose FOR VALUES FROM (20) TO (30)"
	newPartition = "CREATE TABLE fresh PARTITION OF t FOR VALUES FROM (30) TO (40)"
)

var partitionScenarios = []scenario{
	{Name: "rows move between partitions", Setup: partitioned, Steps: steps{
		{"UPDATE t SET n = 0", "UPDATE t SET id = 15 WHERE id = 7", "INSERT INTO low VALUES (1)", "DELETE FROM high WHERE id = 10"},
	}},
	{Name: "created partition", Setup: partitioned, Steps: steps{
		{newPartition, "INSERT INTO t VALUES (31), (32)"},
		{"DELETE FROM t WHERE id = 31"},
	}},
	{Name: "partitions of partitions", Setup: partitioned, Recopy: harness.Needed, Steps: steps{
		{newPartition + " PARTITION BY HASH (id); CREATE TABLE leaf PARTITION OF fresh FOR VALUES WITH (MODULUS 1, REMAINDER 0)", "INSERT INTO t VALUES (31)"},
		{"TRUNCATE fresh"},
	}},
	{Name: "attached partition", Setup: partitioned + loose, Recopy: harness.Needed, Steps: steps{
		{attachLoose},
		{"UPDATE t SET n = 5 WHERE id = 21", "DELETE FROM loose WHERE id = 22"},
	}},
	{Name: "table filled and attached at once", Setup: partitioned, Recopy: harness.Needed, Steps: steps{{loose + attachLoose}}},
	{Name: "detached partition", Setup: partitioned, Recopy: harness.Needed, Steps: steps{
		{"UPDATE t SET n = 0", "ALTER TABLE t DETACH PARTITION low", "UPDATE low SET n = 1"},
		{"ALTER TABLE t DETACH PARTITION high CONCURRENTLY"},
	}},
	{Name: "dropped partition", Setup: partitioned, Recopy: harness.Needed, Steps: steps{{"DROP TABLE low"}}},
	{Name: "truncated partition", Setup: partitioned, Recopy: harness.Needed, Steps: steps{
		{"TRUNCATE low", "INSERT INTO t VALUES (1)"},
		{newPartition, "INSERT INTO t VALUES (31)", "TRUNCATE fresh"},
	}},
	{Name: "truncated root", Setup: partitioned + loose, Recopy: harness.Maybe, Steps: steps{{"TRUNCATE t, loose; INSERT INTO t VALUES (1)"}}},
	{Name: "partition created and dropped", Setup: partitioned, Recopy: harness.Needed, Steps: steps{
		{newPartition, "INSERT INTO t VALUES (31), (1)", "DROP TABLE fresh"},
	}},
	{Name: "partition detached and attached", Setup: partitioned, Recopy: harness.Needed, Steps: steps{
		{"ALTER TABLE t DETACH PARTITION low", "DELETE FROM low WHERE id = 7", "ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (10)"},
	}},
	{Name: "table attached and detached", Setup: partitioned + loose, Recopy: harness.Maybe, Steps: steps{
		{attachLoose, "UPDATE t SET n = 0; INSERT INTO t VALUES (23)", "ALTER TABLE t DETACH PARTITION loose"},
	}},
	{Name: "columns of a partitioned table", Setup: partitioned, Recopy: harness.Needed, Steps: steps{
		{"ALTER TABLE t ADD c int DEFAULT 5", "UPDATE t SET n = 0 WHERE id = 7"},
		{"ALTER TABLE t ALTER n TYPE int USING n + 1"},
	}},
	{Name: "identity differs by partition", Setup: partitioned + "ALTER TABLE low REPLICA IDENTITY FULL", Steps: steps{
		{"UPDATE t SET n = 0", "DELETE FROM t WHERE id IN (7, 13)", "UPDATE t SET id = id + 6 WHERE id = 12 OR id = 8"},
	}},
	{Name: "partitions without a key", Setup: `CREATE TABLE t (n int, s text) PARTITION BY LIST (n); ALTER TABLE t REPLICA IDENTITY FULL;
		CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE rest PARTITION OF t DEFAULT; ALTER TABLE one REPLICA IDENTITY FULL;
		INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, 'b'), (3, NULL)`, Recopy: harness.Maybe, Steps: steps{
		{"UPDATE t SET s = 'c' WHERE n = 2", "ALTER TABLE rest REPLICA IDENTITY FULL"},
		{"DELETE FROM t WHERE n = 3", "UPDATE t SET n = 4 WHERE n = 1"},
	}},
}

func TestPartitionSelectedBesideItsParentStaysCurrent(t *testing.T) {
	t.Parallel()
	s := newSync(t, partitioned, newPartition+" PARTITION BY RANGE (id); CREATE TABLE leaf PARTITION OF fresh DEFAULT")
	s.Settings["tables"] = map[string]any{"fresh": map[string]any{}, "leaf": map[string]any{}, "low": map[string]any{}}
	s.Run("sync").Require(0)
	s.db.Exec("INSERT INTO t VALUES (31), (1)")
	s.Run("sync").Require(0)
	s.RequireRows("SELECT fresh.id, leaf.id, low.id FROM public.fresh, public.leaf, public.low WHERE low.id = 1", "31|31|1")
}
