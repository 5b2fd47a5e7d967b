package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"

	"github.com/millrace/millrace/internal/testserver"
)

var (
	//go:embed mysql-a-copy.sql
	mysqlCopySQL string
	//go:embed mysql-b-changes.sql
	mysqlChangesSQL string
)

const (
	mysqlQuick  = "mysql --quick to nowhere"
	mysqlBinlog = "mysqlbinlog -v to nowhere"
)

func (b *bench) measureMySQL(ctx context.Context, out io.Writer) (err error) {
	server, err := testserver.StartMySQL(testserver.MySQLOptions{Version: testserver.MySQL84, Flags: "--innodb-buffer-pool-size=2G --innodb-redo-log-capacity=2G"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	db := server.Open("")
	defer db.Close()
	value := func(ctx context.Context, query string) (text string, err error) {
		err = db.QueryRowContext(ctx, query).Scan(&text)
		return text, err
	}
	script := func(text string) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := db.ExecContext(ctx, fmt.Sprintf("CREATE DATABASE IF NOT EXISTS %[1]s; USE %[1]s; SET @rows = %d; %s", shop, b.rows, text))
			return err
		}
	}
	client := func(name, program string, args ...string) route {
		return route{name: name, run: func(ctx context.Context, _ int) (usage, error) {
			login := []string{"--no-defaults", "--host=127.0.0.1", "--port=" + strconv.Itoa(server.Port()), "--user=root"}
			return timed(exec.CommandContext(ctx, testserver.MySQLClient(program), append(login, args...)...))
		}}
	}

	version, err := value(ctx, "SELECT version()")
	if err != nil {
		return err
	}
	from := origin{
		description: "MySQL " + version, pid: server.Pid(), settle: script("DO 0"),
		digest: func(ctx context.Context) (string, error) {
			return value(ctx, fmt.Sprintf(mysqlDigest, "timestampdiff(MICROSECOND, '1970-01-01', updated_at)", shop))
		},
	}
	duckdb := b.syncIntoDuckDB(server.URL(shop), shop+".orders")
	return b.compare(ctx, out, from, []workload{
		{
			name: "A: copy", change: script(mysqlCopySQL), rows: b.rows, goals: []goal{{intoDuckDB, 0.7, []string{mysqlQuick}}},
			routes: []route{client(mysqlQuick, "mysql", "--quick", "--execute=SELECT * FROM orders", shop), duckdb},
		},
		{
			name: "B: changes", change: script(mysqlChangesSQL), rows: b.rows / 2, goals: []goal{{intoDuckDB, 0.7, []string{mysqlBinlog}}},
			routes: []route{client(mysqlBinlog, "mysqlbinlog", "--read-from-remote-server", "-v", "--to-last-log", "binlog.000002"), duckdb},
		},
	})
}
