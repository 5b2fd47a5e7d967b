package testserver

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// GitHost is a bare repository that the git program serves on loopback, as a hosting service would.
// Its SSH is Go's, since the account that a Bastion runs as has no shell to start a command with.
type GitHost struct {
	Dir string
	// HTTP is a URL that takes Token as any user's password.
	HTTP, Token string
	// SSH is a URL that takes Key, which is encrypted with Passphrase. KnownHost is a line with its host key.
	SSH, Key, Passphrase, KnownHost string
}

// Git runs the git program without the machine's settings, and gives its output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	output, err := gitCommand(dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimRight(string(output), "\n")
}

func gitEnvironment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

func gitCommand(dir string, args ...string) *exec.Cmd {
	command := exec.Command("git", append([]string{"-c", "user.name=Tester", "-c", "user.email=tester@example.com"}, args...)...)
	command.Dir, command.Env = dir, gitEnvironment()
	return command
}

// StartGitHost starts one that lasts as long as the test. Its branch is main.
func StartGitHost(t testing.TB) *GitHost {
	t.Helper()
	dir := t.TempDir()
	h := &GitHost{Dir: filepath.Join(dir, "shop.git"), Token: "token-of-the-git-host", Passphrase: "open-sesame"}
	Git(t, dir, "init", "--bare", "--initial-branch=main", h.Dir)
	Git(t, h.Dir, "config", "receive.fsckObjects", "true")
	program, _ := exec.LookPath("git") // it has just run
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: append(gitEnvironment(), "GIT_PROJECT_ROOT="+dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=git")}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); token != h.Token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(r.Body) // CGI takes no chunks
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	h.HTTP = web.URL + "/shop.git"
	h.startSSH(t, dir)
	return h
}

func (h *GitHost) startSSH(t testing.TB, dir string) {
	t.Helper()
	admitted := WriteSSHKey(t, filepath.Join(dir, "client"), h.Passphrase)
	WriteSSHKey(t, filepath.Join(dir, "host"), "")
	key, noKey := os.ReadFile(filepath.Join(dir, "client"))
	hostKey, noHostKey := os.ReadFile(filepath.Join(dir, "host"))
	signer, noSigner := ssh.ParsePrivateKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(noKey, noHostKey, noSigner, err); err != nil {
		t.Fatal(err)
	}
	h.SSH, h.Key = "ssh://git@"+listener.Addr().String()+"/shop.git", string(key)
	h.KnownHost = knownhosts.Line([]string{listener.Addr().String()}, signer.PublicKey())
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), admitted.Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(signer)
	var served sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); served.Wait() })
	served.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			served.Go(func() { h.serveSSH(conn, config) })
		}
	})
}

// serveSSH runs one of Git's two services, whichever repository is asked for.
func (h *GitHost) serveSSH(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, unwanted, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(unwanted)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			if _ = request.Reply(request.Type == "exec", nil); request.Type != "exec" {
				continue
			}
			command := gitCommand(h.Dir, "upload-pack", ".")
			if bytes.Contains(request.Payload, []byte("git-receive-pack")) {
				command = gitCommand(h.Dir, "receive-pack", ".")
			}
			command.Stdout, command.Stderr = channel, channel.Stderr()
			in, _ := command.StdinPipe() // Run would wait for the end of a reader
			go func() { _, _ = io.Copy(in, channel); _ = in.Close() }()
			_ = command.Run()
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(command.ProcessState.ExitCode())}))
			_ = channel.Close()
		}
	}
}
