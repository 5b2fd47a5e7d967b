// Package browser starts the servers that the designer's tests need, and runs
// those tests, which are in web/tests. What follows -args goes to Playwright.
package browser

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestTheDesignerInChromium(t *testing.T) {
	postgres := testserver.PrivatePostgres(t, testserver.PostgresOptions{})
	// web/tests/support/servers.ts reads this.
	servers, err := json.Marshal(map[string]any{
		"binary":   harness.Binary(),
		"postgres": map[string]string{"url": postgres.URL, "psql": postgres.Server.Tool("psql")},
		"smtp":     testserver.StartSMTP(t, "starttls", "PLAIN"),
		"git":      testserver.StartGitHost(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	playwright := exec.Command("node_modules/.bin/playwright", append([]string{"test"}, flag.Args()...)...)
	playwright.Dir = "../../web"
	playwright.Env = append(os.Environ(), "MILLRACE_TEST_SERVERS="+string(servers), "PATH="+os.Getenv("PATH")+":"+testserver.Launchers())
	output, err := playwright.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatalf("%v; scripts/install-tools installs what these tests need", err)
	}
}
