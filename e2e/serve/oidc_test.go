package serve

import (
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestABrowserSignsInByOIDC(t *testing.T) {
	t.Parallel()
	provider, p := testserver.StartOIDC(t), harness.NewProject(t, nil)
	p.Env = []string{"MILLRACE_OIDC_CLIENT_SECRET=client-secret"}
	server := p.Serve("--oidc-issuer", provider.URL, "--oidc-client-id", "millrace", "--oidc-role-claim", "roles", "--oidc-role", "editor=runner")
	server.Client.Jar, _ = cookiejar.New(nil)
	server.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	browse := func(path string) harness.Reply {
		request := server.Request(http.MethodGet, path, nil)
		request.Header.Del("Authorization")
		return server.Send(request)
	}
	browse("/api/v1/me").Require(401)
	back := provider.Authorize(browse("/api/v1/login/oidc").Require(302).Header.Get("Location"), provider.Key, nil)
	browse(strings.TrimPrefix(back, server.URL)).Require(303)
	browse("/api/v1/me").Require(200, `"name":"ana","role":"runner"`)
	browse("/api/v1/users").Require(403)
}
