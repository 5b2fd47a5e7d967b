package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/agent"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/launch"
)

const agentTokenVariable = "MILLRACE_AGENT_TOKEN"

type agentFlags struct {
	servers   []string
	token, ca string
	logFormat logFormat
}

func (a *app) agentCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "agent",
		Short:   "Run a server's syncs inside the data's network",
		Example: "  " + agentTokenVariable + "=mra_... millrace agent --server https://millrace.example.com",
		Args:    arguments(0, 0, "no arguments; to list, add or revoke agents, use millrace agents"),
	}
	var f agentFlags
	flags := command.Flags()
	flags.StringSliceVar(&f.servers, "server", nil, "the server's `URL`; several that share a store are tried in turn")
	flags.StringVar(&f.token, "token", "", "the `TOKEN` from millrace agents add (default: $"+agentTokenVariable+")")
	flags.StringVar(&f.ca, "ca", "", "a PEM `FILE` with the certificates to trust, in place of the system's")
	f.logFormat.declare(flags)
	command.RunE = func(command *cobra.Command, _ []string) error { return a.beAgent(command.Context(), f) }
	return command
}

func (a *app) beAgent(ctx context.Context, f agentFlags) error {
	inEnvironment, _ := a.LookupEnv(agentTokenVariable)
	token := strings.TrimSpace(cmp.Or(f.token, inEnvironment))
	if len(f.servers) == 0 || token == "" {
		return fault.Usagef("an agent needs --server URL, and --token or %s; millrace agents add NAME at the server gives a token", agentTokenVariable)
	}
	a.secrets.Add(token)
	for i, server := range f.servers {
		if f.servers[i] = strings.TrimRight(server, "/"); !isPrivateWay(server) {
			return fault.Usagef("--server must be https://HOST[:PORT]; plain http is only for this machine's own address")
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}}
	if f.ca != "" {
		certificates, err := os.ReadFile(a.absolute(f.ca))
		if err != nil {
			return fault.Usagef("--ca: %w", err)
		}
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return fault.Usagef("--ca: %s has no certificate in PEM", f.ca)
		}
	}
	log, err := a.newLog(f.logFormat)
	if err != nil {
		return err
	}
	return (&agent.Agent{
		Servers: f.servers, Token: token, Dir: a.absolute(a.projectDir), Log: log, Version: version(),
		Site: launch.Local{Catalog: a.catalog, Secrets: a.secrets},
		// A redirect could lead away from TLS.
		Client: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}).Run(ctx)
}

func isPrivateWay(server string) bool {
	u, err := url.Parse(server)
	if err != nil || u.Host == "" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name gives none
	return u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}
