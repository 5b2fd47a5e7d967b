package mysql_test

import (
	"testing"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/source/mysql"
	"github.com/millrace/millrace/internal/source/sourcetest"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

// servers has each kind with its own metadata and with FULL, and MySQL with and
// without GTIDs.
var servers = map[string]testserver.MySQLOptions{
	"MariaDB":      {Version: testserver.MariaDB},
	"MariaDB full": {Version: testserver.MariaDB, Flags: "--binlog-row-metadata=FULL --binlog-checksum=NONE"},
	"MySQL":        {Version: testserver.MySQL84},
	"MySQL full":   {Version: testserver.MySQL84, Flags: "--binlog-row-metadata=FULL " + testserver.WithGTIDs},
}

// onEachServer runs a test on all servers at once. Top-level tests take turns,
// since some purge the log or lock every table.
func onEachServer(t *testing.T, test func(*testing.T, testserver.MySQLOptions)) {
	for name, options := range thorough.Sample(servers, "MariaDB", "MySQL full") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, options)
		})
	}
}

func parse(t *testing.T, url string) endpoint.Endpoint {
	t.Helper()
	at, err := endpoint.Parse(url, "")
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestConformance(t *testing.T) {
	onEachServer(t, func(t *testing.T, options testserver.MySQLOptions) {
		newDatabase := func(t *testing.T) sourcetest.Database {
			db := testserver.MySQL(t, options)
			session := db.Connect()
			session.Exec("SET sql_mode = 'ANSI_QUOTES'")
			return sourcetest.Database{Endpoint: parse(t, db.URL), Schema: db.Name, Exec: session.Try, LoseLog: func() error {
				db.PurgeLog()
				return nil
			}}
		}
		sourcetest.Run(t, mysql.Open, newDatabase)
		sourcetest.RunLogged(t, mysql.Open, newDatabase)
	})
}
