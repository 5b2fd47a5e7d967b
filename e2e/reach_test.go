package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// withOptions adds names and values to a URL, whose host it may change too.
func withOptions(base, host string, options ...string) string {
	query := url.Values{}
	for i := 0; i < len(options); i += 2 {
		query.Set(options[i], options[i+1])
	}
	return strings.Replace(base, "127.0.0.1", host, 1) + "?" + query.Encode()
}

// requireGuardedReach takes one end of a sync, on a server with the given
// certificate, through each check of TLS and SSH, and then follows through both.
func requireGuardedReach(t *testing.T, p *harness.Pipeline, end string, certificate testserver.Certificate, change func()) {
	t.Helper()
	bastion, dir := testserver.StartBastion(t), t.TempDir()
	strangerKey, strangerHosts, noHosts := filepath.Join(dir, "key"), filepath.Join(dir, "stranger"), filepath.Join(dir, "none")
	for path, contents := range map[string][]byte{strangerHosts: bastion.KnownHostsLine(testserver.WriteSSHKey(t, strangerKey, "")), noHosts: nil} {
		if err := os.WriteFile(path, contents, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(bastion.Log())
		}
	})
	direct := p.Settings[end].(string)
	via := func(host string, overrides ...string) {
		p.Settings[end] = withOptions(direct, host, append([]string{
			"sslmode", "verify-full", "sslrootcert", certificate.Authority,
			"ssh", bastion.Login, "ssh_key", bastion.Key, "ssh_passphrase", bastion.Passphrase, "ssh_known_hosts", bastion.KnownHosts,
		}, overrides...)...)
	}
	for _, refusal := range []struct {
		host, option, value string
		status              int
		message             string
	}{
		{"127.0.0.1", "sslmode", "verify-full", 1, "is not trusted"},
		{"localhost", "sslrootcert", testserver.NewCertificate(t).Authority, 1, "is not trusted"},
		{"localhost", "sslrootcert", filepath.Join(dir, "absent.pem"), 2, "absent.pem"},
		{"localhost", "ssh_known_hosts", noHosts, 1, "host key that is not in"},
		{"localhost", "ssh_known_hosts", strangerHosts, 1, "has another host key"},
		{"localhost", "ssh_key", strangerKey, 1, "refused user"},
		{"localhost", "ssh_passphrase", password, 2, "is encrypted"},
		{"localhost", "ssh_keys", "x", 2, `did you mean "ssh_key"`},
	} {
		via(refusal.host, refusal.option, refusal.value)
		said := p.Run("sync").Require(refusal.status, refusal.message)
		if text := said.Stdout + said.Stderr; strings.Contains(text, bastion.Passphrase) || strings.Contains(text, password) {
			t.Errorf("the passphrase is in %s", text)
		}
	}
	via("localhost")
	logins := strings.Count(bastion.Log(), "Accepted publickey")
	follower := p.Follow()
	change()
	p.Run("verify").Require(0)
	if said := follower.Finish(); strings.Contains(said.Stderr, bastion.Passphrase) || strings.Count(bastion.Log(), "Accepted publickey") <= logins {
		t.Errorf("the bastion was not used, or the passphrase is in the output: %s", said)
	}
}

func TestPostgresIsReachedByTLSThroughABastion(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"from", "to"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			certificate := testserver.NewCertificate(t)
			guarded := testserver.PrivatePostgres(t, testserver.PostgresOptions{Settings: map[string]string{
				"ssl": "on", "ssl_cert_file": certificate.Certificate, "ssl_key_file": certificate.Key, "log_connections": "on",
			}})
			source, target := guarded, harness.Target(harness.NewDuckDB(t))
			if end == "to" {
				source, target = testserver.Postgres(t), harness.NewPostgres(t, guarded)
			}
			source.Exec(items)
			p := harness.NewPipeline(t, harness.NewPostgres(t, source), target)
			requireGuardedReach(t, p, end, certificate, func() { source.Exec(write) })
			for line := range strings.Lines(guarded.Server.Log()) {
				if strings.Contains(line, "application_name=millrace") && !strings.Contains(line, "SSL enabled") {
					t.Errorf("a connection without TLS: %s", line)
				}
			}
		})
	}
}

func TestMySQLIsReachedByTLSThroughABastion(t *testing.T) {
	t.Parallel()
	certificate := testserver.NewCertificate(t)
	server, err := testserver.StartMySQL(testserver.MySQLOptions{
		Version: testserver.MariaDB, Flags: "--ssl-cert=" + certificate.Certificate + " --ssl-key=" + certificate.Key,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	s := syncFromMySQL(t, harness.NewMySQL(t, server))
	s.db.CreateSchema("shop")
	s.db.ExecIn("shop", "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	requireGuardedReach(t, s.Pipeline, "from", certificate, func() { s.db.ExecIn("shop", "INSERT INTO t VALUES (2)") })
}
