package e2e

import (
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

// The servers. None but the last runs in UTC, and only those called full describe
// their columns in the log.
var (
	mariaDB     = testserver.MySQLOptions{Version: testserver.MariaDB, Flags: "--default-time-zone=+02:00"}
	mariaDBFull = testserver.MySQLOptions{Version: testserver.MariaDB, Flags: "--default-time-zone=-09:30 --binlog-row-metadata=FULL --log-bin-compress --log-bin-compress-min-len=10"}
	mysql84     = testserver.MySQLOptions{Version: testserver.MySQL84, Flags: "--default-time-zone=+02:00"}
	mysql84Full = testserver.MySQLOptions{Version: testserver.MySQL84, Flags: "--binlog-row-metadata=FULL --binlog-transaction-compression " + testserver.WithGTIDs}
)

// idleMySQL has the servers that no test is using. A server has one log, and a
// statement in it can concern every database, so tests take turns.
var idleMySQL = struct {
	sync.Mutex
	servers map[testserver.MySQLOptions][]*testserver.MySQLServer
}{servers: map[testserver.MySQLOptions][]*testserver.MySQLServer{}}

// borrowMySQL returns a server without databases. A test that passes leaves it
// running, and with the settings that it had.
func borrowMySQL(t *testing.T, options testserver.MySQLOptions) harness.MySQL {
	t.Helper()
	var server *testserver.MySQLServer
	idleMySQL.Lock()
	if idle := idleMySQL.servers[options]; len(idle) > 0 {
		server, idleMySQL.servers[options] = idle[0], idle[1:]
	}
	idleMySQL.Unlock()
	if server == nil {
		var err error
		if server, err = testserver.StartMySQL(options); err != nil {
			t.Fatal(err)
		}
	}
	db := harness.NewMySQL(t, server)
	t.Cleanup(func() {
		if t.Failed() || options.Version != testserver.MariaDB && options.Version != testserver.MySQL84 {
			_ = server.Close()
			return
		}
		for _, row := range db.MySQLDatabase.Query("SHOW DATABASES WHERE `Database` NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')") {
			db.Exec("SET foreign_key_checks = 0; DROP DATABASE `" + row[0] + "`")
		}
		idleMySQL.Lock()
		defer idleMySQL.Unlock()
		idleMySQL.servers[options] = append(idleMySQL.servers[options], server)
	})
	return db
}

// mysqlSync is a pipeline from MySQL or MariaDB into DuckDB.
type mysqlSync struct {
	*harness.Pipeline
	db harness.MySQL
}

func syncFromMySQL(t *testing.T, db harness.MySQL) mysqlSync {
	return mysqlSync{harness.NewPipeline(t, db, harness.NewDuckDB(t)), db}
}

// newMySQLSync syncs a server whose one database is shop.
func newMySQLSync(t *testing.T, options testserver.MySQLOptions, setup ...string) mysqlSync {
	t.Helper()
	s := syncFromMySQL(t, borrowMySQL(t, options))
	s.db.CreateSchema("shop")
	s.exec(setup...)
	return s
}

func (s mysqlSync) exec(scripts ...string) {
	s.T.Helper()
	s.db.ExecIn("shop", scripts...)
}

// requireRecopies syncs, and requires that just these tables are copied again.
func (s mysqlSync) requireRecopies(tables ...string) harness.Outcome {
	s.T.Helper()
	outcome := s.Sync()
	reports := outcome.Tables()
	maps.DeleteFunc(reports, func(_ string, r harness.TableReport) bool { return !r.Recopied() })
	if !slices.Equal(slices.Sorted(maps.Keys(reports)), tables) {
		s.T.Fatalf("want %q copied again, but %s", tables, outcome)
	}
	return outcome
}

// onBothServers runs a parallel test on MariaDB and on MySQL.
func onBothServers(t *testing.T, test func(*testing.T, testserver.MySQLOptions)) {
	t.Parallel()
	for name, options := range thorough.Sample(map[string]testserver.MySQLOptions{"MariaDB": mariaDB, "MySQL": mysql84}, thorough.OneOf(t, "MariaDB", "MySQL")...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, options)
		})
	}
}

// mysqlWay is a style of syncing on one server.
type mysqlWay struct {
	options testserver.MySQLOptions
	style   harness.Style
}

func playOnMySQL(t *testing.T, scenarios func(testserver.MySQLOptions) []scenario, ways map[string]mysqlWay) {
	t.Parallel()
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			way.style(harness.Stage(syncFromMySQL(t, borrowMySQL(t, way.options)).Pipeline, scenarios(way.options)...))
		})
	}
}

// mysqlItems is a small table for tests that are not about tables.
const mysqlItems = "CREATE TABLE t (id int PRIMARY KEY, n int, s text); INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c');"

func TestMySQLScenarios(t *testing.T) {
	playOnMySQL(t, func(options testserver.MySQLOptions) []scenario {
		own := mysqlOnlyScenarios
		if options.Version == testserver.MariaDB {
			own = mariaDBOnlyScenarios
		}
		if options != mysql84Full {
			own = slices.Concat(own, mysqlUndoneScenarios)
		}
		return slices.Concat(mysqlRowScenarios, mysqlDDLScenarios, mysqlCascadeScenarios, own)
	}, thorough.Sample(map[string]mysqlWay{
		"MariaDB after each step":    {mariaDB, harness.AfterEachStep},
		"MariaDB after all steps":    {mariaDB, harness.AfterAllSteps},
		"MariaDB full racing":        {mariaDBFull, harness.Racing},
		"MySQL after each step":      {mysql84, harness.AfterEachStep},
		"MySQL following":            {mysql84, harness.Following},
		"MySQL full after all steps": {mysql84Full, harness.AfterAllSteps},
	}, "MariaDB after each step", "MySQL full after all steps"))
}

func TestOldestAndNewestMySQL(t *testing.T) {
	playOnMySQL(t, func(testserver.MySQLOptions) []scenario {
		return slices.Concat(mysqlRowScenarios, mysqlCascadeScenarios, mysqlOnlyScenarios)
	}, map[string]mysqlWay{
		"8.0": {testserver.MySQLOptions{Version: testserver.MySQL80, Flags: testserver.WithGTIDs}, harness.AfterAllSteps},
		"9":   {testserver.MySQLOptions{Version: testserver.MySQL9}, harness.AfterAllSteps},
	})
}
