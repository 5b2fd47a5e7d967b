package cli

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/server"
)

const defaultListen = "127.0.0.1:8080"

// httpFlags are flags and not keys of the project, so that an editor cannot change who gets in.
type httpFlags struct {
	listen, certificate, key, publicURL string
	hosts, proxies                      []string
	oidc                                oidcFlags
}

func (f *httpFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.listen, "listen", defaultListen, "answer at `ADDR`, which is HOST:PORT; port 0 takes a free one")
	flags.StringVar(&f.certificate, "tls-cert", "", "speak TLS, with the certificate chain in the PEM `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the PEM `FILE` with the key of --tls-cert")
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` at which users reach the server, such as a proxy's")
	flags.StringSliceVar(&f.hosts, "allow-host", nil, "also answer to the host `NAME`; may be repeated")
	flags.StringSliceVar(&f.proxies, "trust-proxy", nil, "believe X-Forwarded-For from the address or network `CIDR`; may be repeated")
	f.oidc.declare(flags)
}

// front is a port that has been taken, and what is known so far of the server that will answer there.
type front struct {
	server.Config
	listener    net.Listener
	certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// listen checks the flags and takes the port. The caller closes the listener.
func (a *app) listen(f httpFlags) (_ *front, err error) {
	host, port, err := net.SplitHostPort(f.listen)
	if _, unknown := net.LookupPort("tcp", port); err != nil || unknown != nil {
		return nil, fault.Usagef("--listen takes HOST:PORT, such as %s", defaultListen)
	}
	w := &front{Config: server.Config{Version: version()}}
	if w.PublicURL, err = parsePublicURL(f.publicURL); err != nil {
		return nil, err
	}
	if w.Proxies, err = parseProxies(f.proxies); err != nil {
		return nil, err
	}
	if w.OIDC, err = a.oidc(f.oidc); err != nil {
		return nil, err
	}
	for _, name := range f.hosts {
		if name == "" || strings.ContainsAny(strings.TrimPrefix(name, "*."), "*/: ") {
			return nil, fault.Usagef("--allow-host takes a name without a port, such as millrace.example.com or *.example.com")
		}
	}
	if w.Hosts = f.hosts; host != "" {
		w.Hosts = append(w.Hosts, host)
	}
	if (f.certificate == "") != (f.key == "") {
		return nil, fault.Usagef("--tls-cert and --tls-key go together; give both")
	} else if f.certificate != "" {
		pair, err := server.LoadKeyPair(a.absolute(f.certificate), a.absolute(f.key))
		if err != nil {
			return nil, err
		}
		w.certificate, w.Hosts = pair.Certificate, append(w.Hosts, pair.Names()...)
	}
	if w.listener, err = net.Listen("tcp", f.listen); errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen at %s, which is in use; stop what listens there, or choose another port with --listen", f.listen)
	} else if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return w, nil
}

func parsePublicURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	u, err := url.Parse(strings.ToLower(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, fault.Usagef("--public-url takes a scheme and a host without a path, such as https://millrace.example.com")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme] // which browsers leave out of an origin
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(u.Host, usualPort)}, nil
}

func parseProxies(texts []string) (networks []netip.Prefix, _ error) {
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fault.Usagef("--trust-proxy takes an address or a network, such as 10.0.0.0/8, and %q is neither", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// url is where the server listens.
func (w *front) url() string {
	if w.certificate != nil {
		return "https://" + w.listener.Addr().String()
	}
	return "http://" + w.listener.Addr().String()
}

// openAccounts gives the front its service and accounts, and sees to it that there is an admin.
func (a *app) openAccounts(ctx context.Context, w *front, service *launch.Service) error {
	w.Service, w.Log, w.Accounts = service, service.Log, account.New(service.History.DB, account.Options{})
	if !w.listener.Addr().(*net.TCPAddr).IP.IsLoopback() && w.certificate == nil {
		w.Log.Warn("passwords and tokens cross the network unencrypted; give --tls-cert and --tls-key, or let only a proxy with TLS reach this port")
	}
	return a.ensureAdmin(ctx, w.Accounts, w.Log)
}

func (a *app) ensureAdmin(ctx context.Context, accounts *account.Accounts, log *slog.Logger) error {
	password, _ := a.LookupEnv(adminPasswordVariable)
	given := password != ""
	if !given {
		password = rand.Text()
	} else if account.IsToken(password) {
		return fault.Usagef("%s: %w", adminPasswordVariable, account.CheckPassword(password))
	}
	made, err := accounts.EnsureAdmin(ctx, password)
	switch {
	case err != nil || !made:
		return err
	case !given:
		log.Warn("made the first user; this is the only time that its password is shown", "user", account.FirstAdmin, "password", password)
	case account.CheckPassword(password) != nil:
		log.Warn("made the first user with a weak password; change it with millrace user passwd", "user", account.FirstAdmin)
	default:
		log.Info("made the first user, with the password in "+adminPasswordVariable, "user", account.FirstAdmin)
	}
	return recordCommand(ctx, accounts, "add-user", account.FirstAdmin, "at the first start")
}

// answerDuring answers requests until work returns, so that runs can be watched while they drain. If the port fails, work's context ends.
func (w *front) answerDuring(ctx context.Context, work func(context.Context)) error {
	working, stopWorking := context.WithCancel(ctx)
	answering, stopAnswering := context.WithCancel(context.WithoutCancel(ctx))
	failure := make(chan error, 1)
	go func() {
		defer stopWorking()
		failure <- server.New(w.Config).Serve(answering, w.listener, w.certificate)
	}()
	work(working)
	stopAnswering()
	return <-failure
}
