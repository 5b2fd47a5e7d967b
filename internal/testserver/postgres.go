package testserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// PostgresOptions say how a server differs from the shared one.
type PostgresOptions struct {
	// Version is the major version; zero takes whichever is installed.
	Version int
	// Settings override ours, as in {"wal_level": "replica"}.
	Settings map[string]string
	// Password is the superuser's. If set, every login needs its password.
	Password string
	// Stranger gives it a system identifier of its own. Others are copies of one cluster.
	Stranger bool
}

// PostgresServer is a running PostgreSQL, whose superuser is postgres.
type PostgresServer struct {
	process *process
	bin     string
	options PostgresOptions
}

var postgresSettings = map[string]string{
	"listen_addresses":        "127.0.0.1",
	"unix_socket_directories": "",
	"wal_level":               "logical",
	"max_connections":         "300",
	"max_replication_slots":   "100",
	"max_wal_senders":         "100",
	"fsync":                   "off",
	"wal_init_zero":           "off",
	"timezone":                "UTC",
}

// StartPostgres starts a server outside a test. The caller closes it.
func StartPostgres(options PostgresOptions) (*PostgresServer, error) {
	bin, err := findPostgres(options.Version)
	if err != nil {
		return nil, err
	}
	p, err := newProcess()
	if err != nil {
		return nil, err
	}
	s := &PostgresServer{process: p, bin: bin, options: options}
	if options.Password != "" || options.Stranger {
		err = s.initialize(p)
	} else {
		err = p.copyTemplate(fmt.Sprint("postgres-", options.Version), s.initialize)
	}
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *PostgresServer) initialize(p *process) error {
	args := []string{"--no-sync", "--no-locale", "--encoding=UTF8", "--username=postgres", "--pgdata=" + p.dataDir()}
	if s.options.Password == "" {
		args = append(args, "--auth=trust")
	} else {
		file := filepath.Join(p.dir, "password")
		if err := os.WriteFile(file, []byte(s.options.Password), 0o644); err != nil {
			return err
		}
		args = append(args, "--auth=scram-sha-256", "--pwfile="+file)
	}
	return run(p.command(s.Tool("initdb"), args...))
}

// Start starts a stopped server again, on the same port.
func (s *PostgresServer) Start() error {
	settings := maps.Clone(postgresSettings)
	maps.Copy(settings, s.options.Settings)
	command := func() *exec.Cmd {
		args := []string{"-D", s.DataDir(), "-p", strconv.Itoa(s.Port())}
		for name, value := range settings {
			args = append(args, "-c", name+"="+value)
		}
		return s.process.command(s.Tool("postgres"), args...)
	}
	return s.process.start(command, func(ctx context.Context) error {
		rows, err := s.Query(ctx, "postgres", "SHOW data_directory")
		if err == nil && rows[0][0] != s.DataDir() {
			return errors.New("another server has the port")
		}
		return err
	})
}

// Stop shuts the server down cleanly, cutting its connections.
func (s *PostgresServer) Stop() error { return s.process.stop(syscall.SIGINT) }

// Crash stops the server at once, so that Start has to recover.
func (s *PostgresServer) Crash() error { return s.process.stop(syscall.SIGQUIT) }

// Close stops the server and removes its data.
func (s *PostgresServer) Close() error { return s.process.remove() }

// Port is the server's port on 127.0.0.1.
func (s *PostgresServer) Port() int { return s.process.port }

// Pid is that of the running server.
func (s *PostgresServer) Pid() int { return s.process.running.Process.Pid }

// DataDir is the cluster's folder.
func (s *PostgresServer) DataDir() string { return s.process.dataDir() }

// Log returns what the server has logged.
func (s *PostgresServer) Log() string { return s.process.log() }

// Tool is the path of a program of the server's version, such as psql or pgbench.
func (s *PostgresServer) Tool(name string) string { return filepath.Join(s.bin, name) }

// URL names a database, as the superuser.
func (s *PostgresServer) URL(database string) string {
	return s.urlAs(database, "postgres", s.options.Password)
}

func (s *PostgresServer) urlAs(database, role, password string) string {
	u := url.URL{Scheme: "postgres", User: url.User(role), Host: "127.0.0.1:" + strconv.Itoa(s.Port()), Path: "/" + database}
	if password != "" {
		u.User = url.UserPassword(role, password)
	}
	return u.String()
}

// Null is how queries write NULL.
const Null = "<null>"

// Query runs statements on a new connection, in one transaction unless they
// say otherwise, and returns the last one's rows as the server prints them.
func (s *PostgresServer) Query(ctx context.Context, database, statements string) ([][]string, error) {
	conn, err := s.connect(ctx, database)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	return lastRows(ctx, conn, statements)
}

func (s *PostgresServer) connect(ctx context.Context, database string) (*pgconn.PgConn, error) {
	return pgconn.Connect(ctx, s.URL(database)+"?sslmode=disable")
}

func lastRows(ctx context.Context, conn *pgconn.PgConn, statements string) ([][]string, error) {
	results, err := conn.Exec(ctx, statements).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	var rows [][]string
	for _, fields := range results[len(results)-1].Rows {
		row := make([]string, len(fields))
		for i, field := range fields {
			if row[i] = string(field); field == nil {
				row[i] = Null
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}
