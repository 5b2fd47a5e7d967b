//go:build !lite

package main

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// asProgram makes the test binary run main. The program of package e2e is a lite one.
const asProgram = "MILLRACE_TEST_AS_PROGRAM"

// start runs the program as a process. Its proxy fails the test if it is asked
// for any host; loopback addresses go past a proxy.
func (sh *shell) start(args ...string) *harness.Process {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sh.Errorf("%q asked for %s", args, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	sh.Cleanup(proxy.Close)
	self, err := os.Executable()
	sh.check(self, err)
	command := exec.Command(self, args...)
	command.Dir, command.Env = sh.dir, append(os.Environ(), asProgram+"=1",
		"HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=", "GCE_METADATA_HOST="+proxy.Listener.Addr().String())
	for name, value := range sh.variables {
		command.Env = append(command.Env, name+"="+value)
	}
	return harness.Start(sh, command)
}

func (sh *shell) check(_ any, err error) {
	sh.Helper()
	if err != nil {
		sh.Fatal(err)
	}
}

// reveal runs a job that writes a secret to a file, and prints it.
func (sh *shell) reveal(name string) harness.Outcome {
	sh.write("reveal.orch.yaml", `pipeline:
  components:
    Reveal:
      type: bash-script
      parameters:
        script: printf %s "${secret.`+name+`}" | tee seen
`)
	return sh.start("run", "reveal.orch.yaml", "--json").Wait()
}

// expectSecret requires that a job gets the value, and that nothing else has it.
func (sh *shell) expectSecret(name, want string) {
	sh.Helper()
	out := sh.reveal(name).Require(0)
	if seen, err := os.ReadFile(filepath.Join(sh.dir, "seen")); string(seen) != want {
		sh.Errorf("%s is %q, %v; want %q", name, seen, err, want)
	}
	kept := out.Stdout + out.Stderr
	history, err := filepath.Glob(filepath.Join(sh.dir, ".millrace", "history*"))
	sh.check(history, err)
	for _, path := range history {
		contents, _ := os.ReadFile(path) // or it is a folder
		kept += string(contents)
	}
	if len(history) == 0 || strings.Contains(kept, want) || !strings.Contains(out.Stdout, "***") {
		sh.Errorf("%s is not redacted in %q or in %s", name, history, out)
	}
}

func (sh *shell) expectUnread(name string, parts ...string) {
	sh.Helper()
	out := sh.reveal(name)
	out.Require(1, parts...)
}

func TestAWSSecretsManager(t *testing.T) {
	sh, moto := newShell(t), testserver.StartMoto(t)
	db := testserver.PrivatePostgres(t, testserver.PostgresOptions{Password: "admin-only"})
	db.Exec("CREATE TABLE t (id int PRIMARY KEY); CREATE ROLE alice SUPERUSER LOGIN PASSWORD 'first/p@ss'; CREATE ROLE bobby SUPERUSER LOGIN PASSWORD 'second/p@ss'")
	ctx, manager := t.Context(), secretsmanager.NewFromConfig(aws.Config{Region: "eu-west-1", BaseEndpoint: &moto, Credentials: credentials.NewStaticCredentialsProvider("test", "dummy", "")})
	login, err := manager.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("rds/shop"), SecretString: new(`{"username": "alice", "password": "first/p@ss"}`)})
	sh.check(login, err)
	sh.check(manager.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("prod/token"), SecretBinary: []byte("binary-token")}))
	sh.write("aws_key", "dummy-key\n")
	sh.write("millrace.yaml", `connections:
  shop: `+strings.Replace(db.URLAs("U", "P"), "U:P", "${secret.user}:${secret.password}", 1)+`
environments:
  prod:
    cloud: {aws: {endpoint: "`+moto+`", region: us-east-1, accessKeyId: test, secretAccessKey: "${secret.aws_key}"}}
    secrets:
      - {type: files, dir: .}
      - type: aws
        region: eu-west-1
        prefix: prod/
        names:
          user: rds/shop#username
          password: rds/shop#password
      - {type: aws, names: {by_arn: "`+*login.ARN+`#password"}}
`)
	sh.expectSecret("token", "binary-token")
	sh.expectSecret("by_arn", "first/p@ss")
	sh.expectUnread("absent", "is not set", "in AWS Secrets Manager as prod/absent")

	// A rotation between two users, as Amazon's own does it.
	sync := sh.start("sync", "--from", "shop", "--mode", "cdc", "--follow")
	arrives := func(id string) {
		db.Exec("INSERT INTO t VALUES (" + id + ")")
		sync.Await(func() error {
			if db.Value("SELECT count(*) FROM pg_stat_replication") == "0" {
				return fmt.Errorf("not streaming")
			}
			if out := sh.runContext(ctx, "sql", "--format", "csv", "SELECT max(id) AS n FROM public.t"); out.stdout != "n\n"+id+"\n" {
				return fmt.Errorf("%+v", out)
			}
			return nil
		})
	}
	arrives("1")
	sh.check(manager.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: login.ARN, SecretString: new(`{"username": "bobby", "password": "second/p@ss"}`)}))
	db.Exec("ALTER ROLE alice PASSWORD 'retired'", "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'alice'")
	arrives("2")
	sync.Stop(syscall.SIGTERM).Require(0)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

type object = map[string]any

func TestGoogleSecretManager(t *testing.T) {
	sh := newShell(t)
	var requests, hiccups atomic.Int64
	values := map[string]string{
		"acme/secrets/shop_password/versions/latest": "latest-value", "other/secrets/db/versions/3": `{"password": "third-value"}`,
		"acme/secrets/flaky/versions/latest": "flaky-value", "acme/locations/eu/secrets/db/versions/latest": "regional-value",
	}
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		refuse := func(status int, message string) {
			reply(w, status, object{"error": object{"code": status, "message": message}})
		}
		version := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/v1/projects/"), ":access")
		switch value, found := values[version]; {
		case r.URL.Path == "/token":
			reply(w, 200, object{"access_token": "a.b.c", "token_type": "Bearer", "expires_in": 3600})
		case !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer "):
			refuse(401, "no login")
		case strings.Contains(version, "denied"):
			refuse(403, "Permission denied")
		case strings.Contains(version, "down") || strings.Contains(version, "flaky") && hiccups.Add(1) == 1:
			refuse(503, "unavailable")
		case strings.Contains(version, "damaged"):
			reply(w, 200, object{"payload": object{"data": []byte("x"), "dataCrc32c": "1"}})
		case !found:
			refuse(404, "Secret not found or has no versions.")
		default:
			reply(w, 200, object{"payload": object{"data": []byte(value), "dataCrc32c": fmt.Sprint(crc32.Checksum([]byte(value), crc32.MakeTable(crc32.Castagnoli)))}})
		}
	}))
	defer google.Close()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	sh.check(key, err)
	account, _ := json.Marshal(object{
		"type": "service_account", "client_email": "reader@acme.test", "token_uri": google.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	sh.write("key.json", string(account))
	store := `type: google, project: acme, endpoint: "` + google.URL + `", cloud: {google: {keyFile: key.json}}`
	sh.write("millrace.yaml", `secrets:
  - {`+store+`, names: {pinned: "projects/other/secrets/db/versions/3#password"}}
  - {`+store+`, region: eu, names: {regional: db}}
environments:
  prod: {}
  laptop: {secrets: [{type: local}]}
`)
	for name, want := range map[string]string{"shop.password": "latest-value", "pinned": "third-value", "flaky": "flaky-value", "regional": "regional-value"} {
		sh.expectSecret(name, want)
	}
	sh.expectUnread("absent", "is not set", "in Google Secret Manager (project acme) as absent")
	sh.expectUnread("denied", "status 403", "Secret Accessor")
	sh.expectUnread("damaged", "damaged on its way")
	sh.start("sync", "--from", "sqlite:${secret.down}").Wait().Require(1, "status 503")
	sh.start("sync", "--from", "sqlite:${secret.absent}").Wait().Require(2, "is not set")

	// Only a store that the environment names is asked, and only for what is needed.
	before := requests.Load()
	sh.start("run", "reveal.orch.yaml", "--env", "laptop").Wait().Require(1, "millrace secret set damaged --env laptop")
	sh.start("validate", "--offline").Wait().Require(0)
	sh.start("sql", "SELECT 1").Wait().Require(0)
	sh.variables["MILLRACE_SECRET_DAMAGED"] = "from-a-variable"
	sh.expectSecret("damaged", "from-a-variable")
	if requests.Load() != before {
		t.Errorf("the store got %d needless requests", requests.Load()-before)
	}
}

func TestAzureKeyVault(t *testing.T) {
	sh := newShell(t)
	values := map[string]string{"app-shop-password/": "latest-value", "db/0123abcd": `{"password": "pinned-value"}`}
	// One server is both the vault and the authority that logs in.
	azure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status int, code string) { reply(w, status, object{"error": object{"code": code}}) }
		tenant, name := "https://"+r.Host+"/acme", strings.TrimPrefix(r.URL.Path, "/secrets/")
		switch value := cmp.Or(values[name], values[name+"/"]); {
		case strings.HasSuffix(r.URL.Path, "/openid-configuration"):
			reply(w, 200, object{"issuer": tenant + "/v2.0", "authorization_endpoint": tenant + "/authorize", "token_endpoint": tenant + "/token"})
		case r.URL.Path == "/acme/token" && r.FormValue("client_secret") == "right-secret":
			reply(w, 200, object{"access_token": "granted", "token_type": "Bearer", "expires_in": 3600})
		case r.URL.Path == "/acme/token":
			reply(w, 401, object{"error": "invalid_client"})
		case r.Header.Get("Authorization") != "Bearer granted":
			// The library wants the token's scope to be the end of the vault's host.
			_, domain, _ := strings.Cut(r.Host, ".")
			w.Header().Set("WWW-Authenticate", `Bearer authorization="`+tenant+`", resource="https://`+domain+`"`)
			refuse(401, "Unauthorized")
		case strings.Contains(name, "denied"):
			refuse(403, "Forbidden")
		case strings.Contains(name, "down"):
			w.Header().Set("Retry-After-Ms", "1")
			refuse(429, "Throttled")
		case value == "":
			refuse(404, "SecretNotFound")
		default:
			reply(w, 200, object{"value": value})
		}
	}))
	defer azure.Close()
	sh.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: azure.Certificate().Raw})))
	sh.variables["SSL_CERT_FILE"], sh.variables["MILLRACE_SECRET_PRINCIPAL"] = filepath.Join(sh.dir, "ca.pem"), "right-secret"
	sh.write("millrace.yaml", `environments:
  prod:
    cloud:
      azure: {authority: "`+azure.URL+`", tenantId: acme, clientId: app, clientSecret: "${secret.principal}", sasToken: "${secret.kept_in_the_vault}"}
    secrets:
      - {type: azure, vault: "`+azure.URL+`", prefix: app-, names: {pinned: "db/0123abcd#password"}}
`)
	sh.expectSecret("shop_password", "latest-value")
	sh.expectSecret("pinned", "pinned-value")
	sh.expectUnread("absent", "is not set", "as app-absent")
	sh.expectUnread("denied", "status 403", "Key Vault Secrets User")
	sh.start("sync", "--from", "sqlite:${secret.down}").Wait().Require(1, "status 429")

	sh.variables["MILLRACE_SECRET_PRINCIPAL"] = "wrong-secret"
	sh.expectUnread("pinned", "the login was refused", "invalid_client", "check cloud.azure")
	delete(sh.variables, "MILLRACE_SECRET_PRINCIPAL")
	sh.expectUnread("pinned", "cloud.azure: secret principal is not set")
}
