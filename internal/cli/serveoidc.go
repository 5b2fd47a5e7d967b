package cli

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/server"
)

// oidcSecretVariable has no flag, as anyone on the machine can read a command line.
const oidcSecretVariable = "MILLRACE_OIDC_CLIENT_SECRET"

type oidcFlags struct {
	issuer, clientID, roleClaim, defaultRole string
	scopes, roles                            []string
}

func (f *oidcFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.issuer, "oidc-issuer", "", "let users sign in through the OpenID Connect provider at `URL`")
	flags.StringVar(&f.clientID, "oidc-client-id", "", "this server's `ID` at the provider; its secret comes from $"+oidcSecretVariable)
	flags.StringSliceVar(&f.scopes, "oidc-scopes", []string{"profile", "email"}, "the scopes `A,B` to ask for beside openid")
	flags.StringVar(&f.roleClaim, "oidc-role-claim", "", "the ID token's `CLAIM` that gives roles, such as groups")
	flags.StringArrayVar(&f.roles, "oidc-role", nil, "give a role for a value of that claim, as `VALUE=ROLE`; may be repeated")
	flags.StringVar(&f.defaultRole, "oidc-default-role", "", "the `ROLE` of those whom the claim gives none (default: they are refused)")
}

// oidc gives nil if there is no provider.
func (a *app) oidc(f oidcFlags) (_ *server.OIDC, err error) {
	switch {
	case f.issuer+f.clientID+f.roleClaim+f.defaultRole == "" && len(f.roles) == 0:
		return nil, nil
	case f.issuer == "" || f.clientID == "":
		return nil, fault.Usagef("OIDC needs both --oidc-issuer and --oidc-client-id")
	case !isSafeIssuer(f.issuer):
		return nil, fault.Usagef("--oidc-issuer takes an https URL, or an http one on this machine")
	case f.roleClaim == "" && len(f.roles) > 0:
		return nil, fault.Usagef("--oidc-role needs --oidc-role-claim")
	case f.roleClaim == "" && f.defaultRole == "":
		return nil, fault.Usagef("no one could sign in by OIDC; give --oidc-role-claim or --oidc-default-role")
	}
	o := &server.OIDC{Issuer: f.issuer, ClientID: f.clientID, Scopes: f.scopes, RoleClaim: f.roleClaim, RoleMap: map[string]account.Role{}}
	o.ClientSecret, _ = a.LookupEnv(oidcSecretVariable)
	a.secrets.Add(o.ClientSecret)
	if f.defaultRole != "" {
		if o.DefaultRole, err = account.ParseRole(f.defaultRole); err != nil {
			return nil, fault.Usagef("--oidc-default-role: %w", err)
		}
	}
	for _, pair := range f.roles {
		last := strings.LastIndex(pair, "=") // a directory's group has some of its own
		if last < 1 {
			return nil, fault.Usagef("--oidc-role takes VALUE=ROLE, such as data-team=editor")
		}
		if o.RoleMap[pair[:last]], err = account.ParseRole(pair[last+1:]); err != nil {
			return nil, fault.Usagef("--oidc-role: %w", err)
		}
	}
	return o, nil
}

func isSafeIssuer(issuer string) bool {
	u, err := url.Parse(issuer)
	if err != nil || u.Host == "" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name is no loopback address
	return u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}
