package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

// vault is a project whose secrets are in the local store and in files.
type vault struct {
	*testing.T
	dir, home string
}

func newVault(t *testing.T) vault {
	v := vault{t, t.TempDir(), t.TempDir()}
	v.write("millrace.yaml", "secrets: [{type: local}, {type: files, dir: .}]")
	return v
}

func (v vault) write(name, contents string) {
	if err := os.WriteFile(filepath.Join(v.dir, name), []byte(contents), 0o600); err != nil {
		v.Fatal(err)
	}
}

func (v vault) command(args ...string) *exec.Cmd {
	command := harness.Millrace(v.dir, args...)
	command.Env = append(os.Environ(), "XDG_CONFIG_HOME="+v.home, "MILLRACE_SECRETS_KEY=")
	return command
}

func (v vault) start(args ...string) *harness.Process { return harness.Start(v, v.command(args...)) }

func (v vault) startSetting(name, value string) *harness.Process {
	command := v.command("secret", "set", name)
	command.Stdin = strings.NewReader(value + "\n")
	return harness.Start(v, command)
}

func (v vault) set(name, value string) { v.startSetting(name, value).Wait().Require(0) }

// account is a database's user whose password is rotated.
type account struct {
	// url has ${secret.password}.
	url         string
	setPassword func(string)
	// cut ends the user's sessions.
	cut func()
}

func postgresAccount(t *testing.T) (harness.Postgres, account) {
	db := testserver.PrivatePostgres(t, testserver.PostgresOptions{Password: "admin-only"})
	db.Exec("CREATE ROLE rotated SUPERUSER LOGIN")
	return harness.NewPostgres(t, db), account{
		url:         strings.Replace(db.URLAs("rotated", "P"), ":P@", ":${secret.password}@", 1),
		setPassword: func(password string) { db.Exec("ALTER ROLE rotated PASSWORD '" + password + "'") },
		cut:         func() { db.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'rotated'") },
	}
}

// rotate changes the password in each order, while a sync from source to target follows.
func (v vault) rotate(a account, store func(password string), source harness.Source, from string, target harness.Target, to string, exec func(...string)) {
	const first, second, third, fourth = "first p@ss/#%", "second p@ss?&", "third é:pass", "fourth-pass"
	exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	a.setPassword(first)
	store("mistyped")
	v.write("shop.sync.yaml", fmt.Sprintf("{from: %q, to: %q, mode: cdc}", from, to))
	v.start("sync", "shop.sync.yaml", "--follow").Wait().Require(1, "refused the connection")

	store(first)
	sync := v.start("sync", "shop.sync.yaml", "--follow", "--json")
	target.WrittenBy(sync)
	arrives := func(statements ...string) {
		v.Helper()
		exec(statements...)
		sync.Await(func() error { return harness.Compare(source, target, nil) })
	}
	arrives("INSERT INTO t VALUES (2)")

	v.Log("the sessions stay, and a new table needs further ones")
	a.setPassword(second)
	store(second)
	arrives("CREATE TABLE u (id int PRIMARY KEY)", "INSERT INTO u VALUES (1)")
	if strings.Contains(sync.Stderr(), "trying again") {
		v.Errorf("the sync started over: %s", sync.Stderr())
	}

	v.Log("the server has the new password first")
	a.setPassword(third)
	a.cut()
	exec("INSERT INTO t VALUES (3)")
	sync.AwaitMessage("refused the connection")
	store(third)
	arrives("INSERT INTO t VALUES (4)")

	v.Log("the store has it first")
	refusals := strings.Count(sync.Stderr(), "refused the connection")
	store(fourth)
	a.cut()
	exec("INSERT INTO t VALUES (5)")
	sync.Await(func() error {
		if strings.Count(sync.Stderr(), "refused the connection") == refusals {
			return fmt.Errorf("no new refusal")
		}
		return nil
	})
	a.setPassword(fourth)
	arrives("INSERT INTO t VALUES (6)")

	out := sync.Stop(syscall.SIGTERM).Require(0)
	if slices.ContainsFunc([]string{first, second, third, fourth}, func(password string) bool { return strings.Contains(out.String(), password) }) {
		v.Errorf("a password is in %s", out)
	}
}

func TestAFollowingSyncOutlastsTheRotationOfAPassword(t *testing.T) {
	t.Parallel()
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		v, target := newVault(t), harness.NewDuckDB(t)
		db, a := postgresAccount(t)
		v.rotate(a, func(password string) { v.set("password", password) }, db, a.url, target, target.URL(), db.Exec)
	})
	t.Run("warehouse", func(t *testing.T) {
		t.Parallel()
		v, source := newVault(t), harness.NewPostgres(t, testserver.Postgres(t))
		target, a := postgresAccount(t)
		v.rotate(a, func(password string) { v.set("password", password) }, source, source.URL(), target, a.url, source.Exec)
	})
	for name, options := range thorough.Sample(map[string]testserver.MySQLOptions{"mysql": mysql84, "mariadb": mariaDB}, "mysql") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v, target, db := newVault(t), harness.NewDuckDB(t), borrowMySQL(t, options)
			db.CreateSchema("shop")
			url := db.NewUser("SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
			user := url.User.Username()
			a := account{
				url:         "mysql://" + user + ":${secret.password}@" + url.Host + "/shop",
				setPassword: func(password string) { db.Exec("ALTER USER " + user + " IDENTIFIED BY '" + password + "'") },
				cut: func() {
					for _, row := range db.MySQLDatabase.Query("SELECT id FROM information_schema.processlist WHERE user = '" + user + "'") {
						_, _ = db.TryQuery("KILL " + row[0]) // it may have left
					}
				},
			}
			v.rotate(a, func(password string) { v.write("password", password+"\n") }, db, a.url, target, target.URL(),
				func(statements ...string) { db.ExecIn("shop", statements...) })
		})
	}
}

func TestAFollowingSyncOutlastsTheRotationOfAToken(t *testing.T) {
	t.Parallel()
	var token atomic.Value
	token.Store("first-token")
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if current := token.Load().(string); r.Header.Get("Authorization") == "Bearer "+current {
			_, _ = fmt.Fprintf(w, `[{"id": %d}]`, len(current))
		} else {
			http.Error(w, "neither first-token nor "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	}))
	defer api.Close()
	v, s := newVault(t), apiSync{T: t, target: harness.NewDuckDB(t)}
	v.set("token", "first-token")
	v.write("api.sync.yaml", `{from: "`+api.URL+`/items", to: "`+s.target.URL()+`", interval: 100ms, api: {auth: {type: bearer, token: "${secret.token}"}}}`)
	sync := v.start("sync", "api.sync.yaml", "--follow")
	s.target.WrittenBy(sync)
	sync.Await(func() error { return s.compare("SELECT id FROM items", []string{"11"}) })

	// The refusal of a token that is wrong too repeats both.
	v.set("token", "interim-token")
	token.Store("second-token")
	sync.Await(func() error {
		if strings.Count(sync.Stderr(), "401") < 2 {
			return fmt.Errorf("no second refusal")
		}
		return nil
	})
	v.set("token", "second-token")
	sync.Await(func() error { return s.compare("SELECT id FROM items", []string{"12"}) })
	if out := sync.Stop(syscall.SIGTERM).Require(0, "neither *** nor Bearer ***"); strings.Contains(out.String(), "-token") {
		t.Errorf("a token is in %s", out)
	}
}

func TestAPasswordFieldNamesASecretOfAStore(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	db, a := postgresAccount(t)
	a.setPassword("field p@ss")
	v.set("Shop Password", "field p@ss")
	v.write("query.orch.yaml", fmt.Sprintf(`pipeline:
  components:
    Query:
      type: database-query
      transitions: {success: [Show]}
      parameters: {connectionUrl: "jdbc:postgresql://127.0.0.1:%d/%s", username: rotated, password: Shop Password,
                   basicAdvancedMode: Advanced, sqlQuery: SELECT current_user::text AS who, targetTable: logins}
    Show: {type: bash-script, parameters: {script: env | sed -n /^MILLRACE_SECRETS_KEY=/p | wc -l > inherited}}
`, db.Server.Port(), db.Name))
	v.start("run", "query.orch.yaml").Wait().Require(0)
	inherited, _ := os.ReadFile(filepath.Join(v.dir, "inherited"))
	if out := v.start("sql", "--format", "csv", "FROM logins").Wait(); out.Stdout != "who\nrotated\n" || string(inherited) != "0\n" {
		t.Errorf("the script has %q keys, and %s", inherited, out)
	}
}

func TestTheLocalStoreLosesNothingToRacesAndKills(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	var want []string
	var writers []*harness.Process
	for i := range 8 { // which also race to make the key
		want = append(want, fmt.Sprint("name", i))
		writers = append(writers, v.startSetting(want[i], "value"))
	}
	for _, writer := range writers {
		writer.Wait().Require(0)
	}

	// Each is killed as soon as it has a draft, unless it is done before that is seen.
	drafts := func() []string {
		found, _ := filepath.Glob(filepath.Join(v.dir, ".millrace/secrets/.millrace-draft-*"))
		return found
	}
	large, _ := io.ReadAll(io.LimitReader(rand.Reader, 400_000))
	for range 8 {
		before, writer := drafts(), v.startSetting("name0", fmt.Sprintf("%x", large))
		for writer.Running() && !slices.ContainsFunc(drafts(), func(draft string) bool { return !slices.Contains(before, draft) }) {
			time.Sleep(50 * time.Microsecond)
		}
		writer.Stop(syscall.SIGKILL)
		if got := strings.Fields(v.start("secret", "list").Wait().Require(0).Stdout); !slices.Equal(got, want) {
			t.Fatalf("the store has %q, want %q", got, want)
		}
	}
	if v.set("name0", "last"); len(drafts()) > 0 {
		t.Errorf("left %q", drafts())
	}
}
