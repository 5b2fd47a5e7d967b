package mysql_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source/mysql"
	"github.com/millrace/millrace/internal/testserver"
)

// issue writes NAME.pem and NAME.key for localhost. Without an issuer it makes a CA.
func issue(t *testing.T, dir, name string, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	certificate := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, DNSNames: []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: issuer == nil, BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer, issuerKey = certificate, key
	}
	signed, err := x509.CreateCertificate(rand.Reader, certificate, issuer, &key.PublicKey, issuerKey)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o644))
	return certificate, key
}

// openError is why a URL cannot be opened, or "".
func openError(t *testing.T, text, dir string) (message string, err error) {
	at, err := endpoint.Parse(text, dir)
	must(t, err)
	src, err := mysql.Open(t.Context(), at)
	if err != nil {
		return err.Error(), err
	}
	return "", src.Close()
}

func TestTLSOptionsHoldForQueriesAndTheLog(t *testing.T) {
	for _, version := range []testserver.MySQLVersion{testserver.MariaDB, testserver.MySQL84} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.Chmod(filepath.Dir(dir), 0o755)) // the server may run as another user
			ca, caKey := issue(t, dir, "ca", nil, nil)
			issue(t, dir, "server", ca, caKey)
			issue(t, dir, "client", ca, caKey)
			issue(t, dir, "stranger", nil, nil)
			db := testserver.PrivateMySQL(t, testserver.MySQLOptions{Version: version, Flags: fmt.Sprintf("--ssl-ca=%s/ca.pem --ssl-cert=%[1]s/server.pem --ssl-key=%[1]s/server.key", dir)})
			user := db.NewUser(replication, "SELECT ON *.*")
			db.Exec("CREATE TABLE t (id int PRIMARY KEY); ALTER USER " + user.User.Username() + " REQUIRE X509")
			byName := strings.Replace(user.String(), "127.0.0.1", "localhost", 1)
			const client = "sslcert=client.pem&sslkey=client.key&"
			for text, want := range map[string]string{
				user.String() + "?" + client:                                                "",
				user.String() + "?" + client + "sslmode=verify-ca&sslrootcert=ca.pem":       "",
				byName + "?" + client + "sslmode=verify-full&sslrootcert=ca.pem":            "",
				user.String() + "?" + client + "sslmode=verify-full&sslrootcert=ca.pem":     "is not trusted",
				user.String() + "?" + client + "sslmode=verify-ca&sslrootcert=stranger.pem": "is not trusted",
				user.String() + "?" + client + "sslmode=require&sslrootcert=stranger.pem":   "is not trusted",
				byName + "?" + client + "sslmode=verify-full":                               "is not trusted",
				user.String() + "?sslmode=require":                                          "requires TLS or a certificate",
				user.String() + "?sslmode=disable":                                          "requires TLS or a certificate",
			} {
				if got, _ := openError(t, text, dir); !strings.Contains(got, want) || want == "" && got != "" {
					t.Errorf("%s: %q, want %q", text, got, want)
				}
			}
			f := follow(t, fmt.Sprintf("%s?sslmode=verify-full&sslrootcert=%s/ca.pem&sslcert=%[2]s/client.pem&sslkey=%[2]s/client.key", byName, dir))
			db.Exec("INSERT INTO t VALUES (1)")
			f.requireOneForm(func(string) []string { return []string{"1"} })
		})
	}
}

func TestRefusalsNameTheirFixAndNoPassword(t *testing.T) {
	db := testserver.PrivateMySQL(t, servers["MariaDB"])
	user := db.NewUser("SELECT ON " + db.Name + ".*")
	password, _ := user.User.Password()
	wrong := *user
	wrong.User = url.UserPassword(user.User.Username(), password+"x")
	check := func(text, want string, class func(error) bool) {
		t.Helper()
		got, err := openError(t, text, t.TempDir())
		if !strings.Contains(got, want) || strings.Contains(got, password) || !class(err) {
			t.Errorf("%s: %q, want %q in the right class", text, got, want)
		}
	}
	lasting := func(err error) bool { return !fault.IsTransient(err) && !fault.IsUsage(err) }
	check(wrong.String(), "check the user and password", lasting)
	check(user.String()+"x", "check the database's name", lasting)
	check(user.String()+"?sslmode=require", "does not offer TLS", lasting)
	check(user.String()+"?sslmod=require", `did you mean "sslmode"`, fault.IsUsage)
	check(user.String()+"?sslmode=on", "write one of disable", fault.IsUsage)
	check(user.String()+"?sslrootcert=absent.pem", "read sslrootcert", fault.IsUsage)
	check(user.String()+"?sslcert=client.pem", "go together", fault.IsUsage)
	check("mysql://"+user.Host, "needs a user", fault.IsUsage)
	must(t, db.Server.Stop())
	check(user.String(), "that the server is running", fault.IsTransient)
}
