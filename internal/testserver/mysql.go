package testserver

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-sql-driver/mysql"
)

// MySQLVersion is a release of MySQL, or MariaDB.
type MySQLVersion string

// The versions.
const (
	MySQL80 MySQLVersion = "8.0"
	MySQL84 MySQLVersion = "8.4"
	MySQL9  MySQLVersion = "9"
	MariaDB MySQLVersion = "mariadb"
)

// MySQLOptions say which server to start.
type MySQLOptions struct {
	Version MySQLVersion
	// Flags follow ours, and so override them. They are separated by spaces.
	Flags string
}

// WithGTIDs is the flags that make MySQL assign GTIDs.
const WithGTIDs = "--gtid-mode=ON --enforce-gtid-consistency=ON"

// MySQLServer is a running MySQL or MariaDB, whose root has no password. Its
// binary log is in row format, and otherwise as the server comes.
type MySQLServer struct {
	process *process
	program string
	// Options may be changed before Start.
	Options MySQLOptions
}

// mysqlFlags trade durability for speed.
var mysqlFlags = []string{
	"--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--sync-binlog=0",
	"--innodb-use-native-aio=0", "--performance-schema=OFF",
}

func (v MySQLVersion) flags(dataDir string) []string {
	// A server that starts removes the temporary tables in its tmpdir, whoever made them.
	flags := append([]string{"--no-defaults", "--datadir=" + dataDir, "--tmpdir=" + filepath.Dir(dataDir)}, mysqlFlags...)
	if v == MariaDB {
		return append(flags, "--innodb-log-file-size=32M")
	}
	return append(flags, "--innodb-redo-log-capacity=32M", "--mysqlx=OFF")
}

func (v MySQLVersion) find() (string, error) {
	candidates := []string{"mariadbd", "/usr/sbin/mariadbd", filepath.Join(Launchers(), "mariadbd")}
	if v != MariaDB {
		candidates = nil
		for _, prefix := range []string{filepath.Join(toolsDir(), "mysql-"), "/opt/homebrew/opt/mysql@", "/usr/local/opt/mysql@"} {
			candidates = append(candidates, prefix+string(v)+"/bin/mysqld")
		}
	}
	for _, candidate := range candidates {
		if program, err := exec.LookPath(candidate); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("MySQL (%s) is not installed: run scripts/install-tools", v)
}

func (v MySQLVersion) initialize(p *process, program string) error {
	command := p.command(program, append(v.flags(p.dataDir()), "--initialize-insecure")...)
	if v == MariaDB {
		installer := "mariadb-install-db"
		if filepath.Dir(program) == Launchers() {
			installer = filepath.Join(Launchers(), installer)
		}
		command = p.command(installer, append(v.flags(p.dataDir()), "--auth-root-authentication-method=normal", "--skip-name-resolve", "--skip-test-db")...)
	}
	// Each copy is to make a UUID of its own.
	return errors.Join(run(command), os.RemoveAll(filepath.Join(p.dataDir(), "auto.cnf")))
}

// StartMySQL starts a server outside a test. The caller closes it.
func StartMySQL(options MySQLOptions) (*MySQLServer, error) {
	program, err := options.Version.find()
	if err != nil {
		return nil, err
	}
	p, err := newProcess()
	if err != nil {
		return nil, err
	}
	s := &MySQLServer{process: p, program: program, Options: options}
	if err = p.copyTemplate("mysql-"+string(options.Version), func(p *process) error { return options.Version.initialize(p, program) }); err == nil {
		err = s.Start()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Start starts a stopped server again, on the same port.
func (s *MySQLServer) Start() error {
	command := func() *exec.Cmd {
		return s.process.command(s.program, slices.Concat(s.Options.Version.flags(s.DataDir()), []string{
			"--bind-address=127.0.0.1", "--port=" + strconv.Itoa(s.Port()), "--socket=socket", "--max-connections=500",
			"--server-id=1", "--log-bin=binlog", "--binlog-format=ROW", "--max-allowed-packet=1G", "--character-set-server=utf8mb4",
		}, strings.Fields(s.Options.Flags))...)
	}
	return s.process.start(command, func(ctx context.Context) error {
		pool := s.Open("")
		defer pool.Close()
		var dir string
		err := pool.QueryRowContext(ctx, "SELECT @@datadir").Scan(&dir)
		if err == nil && !strings.Contains(dir, filepath.Base(s.process.dir)) {
			return errors.New("another server has the port")
		}
		return err
	})
}

// Stop shuts the server down cleanly, cutting its connections.
func (s *MySQLServer) Stop() error { return s.process.stop(syscall.SIGTERM) }

// Crash stops the server at once, so that Start has to recover.
func (s *MySQLServer) Crash() error { return s.process.stop(syscall.SIGKILL) }

// Close stops the server and removes its data.
func (s *MySQLServer) Close() error { return errors.Join(s.Crash(), s.process.remove()) }

// Port is the server's port on 127.0.0.1.
func (s *MySQLServer) Port() int { return s.process.port }

// Pid is that of the running server.
func (s *MySQLServer) Pid() int { return s.process.running.Process.Pid }

// MySQLClient is the path of a program such as mysqlbinlog, which scripts/install-tools bench installs.
func MySQLClient(name string) string {
	return filepath.Join(toolsDir(), "mysql-client-8.4", "bin", name)
}

// DataDir is the server's folder.
func (s *MySQLServer) DataDir() string { return s.process.dataDir() }

// Log returns what the server has logged.
func (s *MySQLServer) Log() string { return s.process.log() }

// IsMariaDB tells the two servers apart.
func (s *MySQLServer) IsMariaDB() bool { return s.Options.Version == MariaDB }

// URL names a database, or with "" all of them, as root.
func (s *MySQLServer) URL(database string) string {
	return "mysql://root@" + s.address() + "/" + database
}

func (s *MySQLServer) address() string { return "127.0.0.1:" + strconv.Itoa(s.Port()) }

// Open returns a pool of root's sessions, by another driver than the product's.
// A session takes several statements at once, and is never used twice.
func (s *MySQLServer) Open(database string) *sql.DB {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = "root", "tcp", s.address(), database
	config.MultiStatements, config.MaxAllowedPacket, config.Logger = true, 1<<30, &mysql.NopLogger{}
	connector, _ := mysql.NewConnector(config) // nothing in it can be invalid
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(0)
	return pool
}
