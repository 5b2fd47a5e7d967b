package testserver_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/testserver"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestActiveSlotGoesWithItsDatabase(t *testing.T) {
	observer := testserver.Postgres(t)
	var sender *pgconn.PgConn
	t.Run("user", func(t *testing.T) {
		db := testserver.Postgres(t)
		db.Exec("SELECT pg_create_logical_replication_slot('kept', 'pgoutput')")
		var err error
		sender, err = pgconn.Connect(t.Context(), db.URL+"?replication=database")
		must(t, err)
		_, err = sender.Exec(t.Context(), "CREATE_REPLICATION_SLOT active TEMPORARY LOGICAL pgoutput").ReadAll()
		must(t, err)
	})
	defer sender.Close(t.Context())
	want := [][]string{{"0", testserver.Null, ""}}
	if got := observer.Query("SELECT count(*), NULL, '' FROM pg_replication_slots"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPrivateServers(t *testing.T) {
	for _, version := range []int{testserver.OldestPostgres, testserver.NewestPostgres} {
		t.Run(strconv.Itoa(version), func(t *testing.T) {
			db := testserver.PrivatePostgres(t, testserver.PostgresOptions{
				Version: version, Password: "p@ss/word", Settings: map[string]string{"wal_level": "replica"},
			})
			db.Exec("CREATE TABLE t AS SELECT current_setting('server_version_num')::int / 10000 || ' ' || current_setting('wal_level')")
			for _, stop := range []func() error{db.Server.Crash, db.Server.Stop} {
				must(t, stop())
				must(t, db.Server.Start())
			}
			output, err := exec.Command(db.Tool("psql"), "-XAtc", "TABLE t", db.URL).CombinedOutput()
			if want := fmt.Sprintln(version, "replica"); err != nil || string(output) != want {
				t.Errorf("psql gives %q, %v; want %q", output, err, want)
			}
			if _, err := pgconn.Connect(t.Context(), db.URLAs("postgres", "wrong")); err == nil {
				t.Error("a wrong password was accepted")
			}
		})
	}
}

func TestMissingVersionSaysWhatToInstall(t *testing.T) {
	_, err := testserver.StartPostgres(testserver.PostgresOptions{Version: 99})
	if err == nil || !strings.Contains(err.Error(), "install postgresql-99") {
		t.Errorf("got %v", err)
	}
}

func TestServerDiesWithItsProcess(t *testing.T) {
	const asChild = "TESTSERVER_CHILD"
	if os.Getenv(asChild) != "" {
		server := testserver.Postgres(t).Server
		fmt.Println(server.Port(), server.DataDir())
		time.Sleep(time.Minute)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1")
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	must(t, child.Process.Kill())
	_ = child.Wait() // killed
	port, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if _, err := strconv.Atoi(port); err != nil {
		t.Fatalf("the child printed %q", line)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
		conn.Close()
		t.Error("the server still listens")
	}
}
