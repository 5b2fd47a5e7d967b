package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/millrace/millrace/internal/bucket"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/storage/storagetest"
	"github.com/millrace/millrace/internal/testserver"
)

// standIn is a cloud with the empty bucket "lake".
type standIn struct {
	service, endpoint string
	access            func(endpoint string) cloud.Fixed
	// keys lists the bucket as another program would.
	keys func() string
}

func onEachCloud(t *testing.T, test func(*testing.T, standIn)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) standIn{"s3": startS3, "gcs": startGCS, "azure": startAzure} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func startS3(t *testing.T) standIn {
	moto := testserver.StartMoto(t)
	request := func(method string) string {
		reply := must(http.DefaultClient.Do(must(http.NewRequest(method, moto+"/lake", nil)))) //nolint:bodyclose // closed below
		defer reply.Body.Close()
		return strings.NewReplacer("&amp;", "&", "&#34;", `"`, "&quot;", `"`, "&#39;", "'").Replace(string(must(io.ReadAll(reply.Body))))
	}
	request(http.MethodPut)
	return standIn{"s3://", moto, func(endpoint string) cloud.Fixed { return cloud.Fixed{ForAWS: amazon(endpoint)} },
		func() string { return request(http.MethodGet) }}
}

func startGCS(t *testing.T) standIn {
	server := must(fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"}))
	t.Cleanup(server.Stop)
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "lake"})
	return standIn{"gs://", server.URL(), func(endpoint string) cloud.Fixed { return cloud.Fixed{ForGoogle: cloud.Google{Endpoint: endpoint}} },
		func() string {
			return fmt.Sprint(must(server.ListObjectsWithOptionsPaginated("lake", fakestorage.ListOptions{})).Objects)
		}}
}

func startAzure(t *testing.T) standIn {
	s := standIn{service: "azure://" + testserver.AzuriteAccount + "/", endpoint: testserver.StartAzurite(t), access: func(endpoint string) cloud.Fixed {
		return cloud.Fixed{ForAzure: cloud.Azure{Endpoint: endpoint, AccountKey: secret.NewValue(testserver.AzuriteKey)}}
	}}
	lake := must(azureContainer(s.access(s.endpoint).ForAzure, testserver.AzuriteAccount, "lake"))
	must(lake.Create(t.Context(), nil))
	s.keys = func() (all string) {
		for _, item := range must(lake.NewListBlobsFlatPager(nil).NextPage(t.Context())).Segment.BlobItems {
			all += *item.Name + "\n"
		}
		return all
	}
	return s
}

func (s standIn) folder(path string) storage.Folder {
	return must(storage.Store{Cloud: Client{s.access(s.endpoint)}}.Folder(s.service + path))
}

// behind puts a handler, which may pass requests on, in front of the stand-in.
func (s standIn) behind(t *testing.T, handle func(http.ResponseWriter, *http.Request, http.Handler)) (_ standIn, connections *atomic.Int64) {
	target := must(url.Parse(s.endpoint))
	onward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target.Host})
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, onward) }))
	connections = new(atomic.Int64)
	front.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	front.Start()
	t.Cleanup(front.Close)
	s.endpoint = front.URL + target.Path
	return s, connections
}

func TestBucketsKeepThePromisesOfStorage(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s standIn) {
		if s.service == "s3://" { // moto tests a condition and writes in two steps, which S3 does in one
			var oneAtATime sync.Mutex
			s, _ = s.behind(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
				oneAtATime.Lock()
				defer oneAtATime.Unlock()
				onward.ServeHTTP(w, r)
			})
		}
		storagetest.Run(t, s.folder("lake/top"))
		keys := s.keys()
		for _, name := range storagetest.Names {
			if !strings.Contains(keys, "top/names/"+name) {
				t.Errorf("other programs do not find %q in %s", name, keys)
			}
		}

		absent := s.folder("absent/top")
		_, read := storagetest.Read(t, absent, "file")
		for _, err := range []error{read, absent.Delete(t.Context(), "file"), absent.Create(t.Context(), "file", storagetest.Text("x"))} {
			if expectError(t, err, `there is no bucket "absent"`); errors.Is(err, fs.ErrNotExist) || fault.IsTransient(err) {
				t.Errorf("%v passes for a missing file or an outage", err)
			}
		}
	})
}

func TestAStoreThatIgnoresTheConditionIsFoundOut(t *testing.T) {
	t.Parallel()
	careless, _ := startS3(t).behind(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		r.Header.Del("If-None-Match")
		onward.ServeHTTP(w, r)
	})
	f := careless.folder("lake")
	must(0, f.Create(t.Context(), "first", storagetest.Text("kept")))
	expectError(t, f.ProveCreate(t.Context(), "first"), "honours conditional writes")
	storagetest.Expect(t, f, "first", "kept")
}

func isWrite(r *http.Request) bool { return r.Method == http.MethodPut || r.Method == http.MethodPost }

func TestACreateWhoseReplyIsLostKnowsItsOwnFile(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s standIn) {
		var lost atomic.Bool
		lossy, _ := s.behind(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
			if isWrite(r) && !lost.Swap(true) {
				onward.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			onward.ServeHTTP(w, r)
		})
		if err := lossy.folder("lake").Create(t.Context(), "manifest", storagetest.Text("mine")); err != nil {
			t.Error(err)
		}
		storagetest.Expect(t, s.folder("lake"), "manifest", "mine")
	})
}

type countedCredentials struct {
	cloud.Fixed
	reads *atomic.Int64
}

func (c countedCredentials) AWS() (cloud.AWS, error)       { c.reads.Add(1); return c.ForAWS, nil }
func (c countedCredentials) Google() (cloud.Google, error) { c.reads.Add(1); return c.ForGoogle, nil }
func (c countedCredentials) Azure() (cloud.Azure, error)   { c.reads.Add(1); return c.ForAzure, nil }

func TestAHeldFolderLogsInOnceAndKeepsItsConnection(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s standIn) {
		s, connections := s.behind(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) { onward.ServeHTTP(w, r) })
		credentials := countedCredentials{s.access(s.endpoint), new(atomic.Int64)}
		f, release := must(storage.Store{Cloud: Client{credentials}}.Folder(s.service + "lake")).Hold()
		for i := range 30 {
			sub := f.Sub(fmt.Sprint(i))
			must(0, sub.Write(t.Context(), "file", storagetest.Text("x")))
			storagetest.Expect(t, sub, "file", "x")
		}
		if credentials.reads.Load() != 1 || connections.Load() > 10 {
			t.Errorf("60 calls took %d logins and %d connections", credentials.reads.Load(), connections.Load())
		}
		release()
		storagetest.Expect(t, f, "0/file", "x")
	})
}

func TestOutagesAreTransient(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s standIn) {
		must(0, s.folder("lake").Write(t.Context(), "file", storagetest.Text(strings.Repeat("x", 100_000))))
		type handler = func(http.ResponseWriter, *http.Request, http.Handler)
		status := func(code int, body string) handler {
			return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, body, code) }
		}
		// half sends the start of the true reply.
		half := func(then func(*http.Request)) handler {
			return func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
				if r.Method == http.MethodGet && r.Header.Get("Range") == "" {
					whole := httptest.NewRecorder()
					onward.ServeHTTP(whole, r)
					for name, values := range whole.Header() {
						w.Header()[name] = values
					}
					_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
					_ = http.NewResponseController(w).Flush()
				}
				then(r)
			}
		}
		cut := func(*http.Request) { panic(http.ErrAbortHandler) }
		stall := func(r *http.Request) { _, _ = io.Copy(io.Discard, r.Body); <-r.Context().Done() }
		outages := map[string]handler{
			"503": status(503, "<html>down</html>"), "429": status(429, "slow down"), "refused": nil,
			"cut": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { cut(r) }, "cut in the body": half(cut),
			"silent": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { stall(r) }, "silent in the body": half(stall),
		}
		if s.service == "s3://" {
			outages["409"] = status(409, "<Error><Code>ConditionalRequestConflict</Code></Error>")
		}
		var calls sync.WaitGroup
		defer calls.Wait()
		for name, outage := range outages {
			troubled := s
			if outage != nil {
				troubled, _ = s.behind(t, outage)
			} else {
				troubled.endpoint = closedEndpoint(t)
			}
			files := bucket.Opener{Cloud: Client{troubled.access(troubled.endpoint)}, Patience: 15 * time.Second}
			if strings.HasPrefix(name, "silent") {
				files.Patience = time.Second
			}
			ctx, at := t.Context(), must(folder.Parse(s.service+"lake", ""))
			for _, call := range []func() error{
				func() error { _, err := files.ListFiles(ctx, at, folder.Reach{}); return err },
				func() error { return files.WriteFile(ctx, at, "new", storagetest.Text("x")) },
				func() error { return files.CreateFile(ctx, at, "new", storagetest.Text(strings.Repeat("x", 3<<20))) },
				func() error { return files.DeleteFile(ctx, at, "file") },
				func() error {
					return files.ReadFile(ctx, at, "file", func(in io.Reader) error {
						_, _ = io.Copy(io.Discard, in)
						return errors.New("the file is damaged")
					})
				},
			} {
				calls.Go(func() {
					err := call()
					misleads := slices.ContainsFunc([]error{fs.ErrNotExist, fs.ErrExist, io.EOF, io.ErrUnexpectedEOF, context.Canceled}, func(e error) bool { return errors.Is(err, e) })
					if !fault.IsTransient(err) || misleads || strings.Contains(err.Error(), "\n") {
						t.Errorf("%s gave %v", name, err)
					}
				})
			}
		}
	})
}

// closedEndpoint refuses connections. The port is the near end of a connection
// that the test keeps, so no other server can take it.
func closedEndpoint(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	conn := must(net.Dial("tcp", listener.Addr().String()))
	t.Cleanup(func() { _ = cmp.Or(conn.Close(), listener.Close()) })
	return "http://" + conn.LocalAddr().String()
}

type lostKeyFile struct{ cloud.Fixed }

func (lostKeyFile) Google() (cloud.Google, error) {
	return cloud.Google{}, fmt.Errorf("open key.json: %w", fs.ErrNotExist)
}

func TestAMissingKeyFileIsNotTheFileAskedFor(t *testing.T) {
	_, err := storagetest.Read(t, must(storage.Store{Cloud: Client{lostKeyFile{}}}.Folder("gs://lake")), "file")
	if expectError(t, err, "key.json"); errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v passes for a missing file", err)
	}
}

type rotating struct{ cloud.Fixed }

func (rotating) MayRotate(string) bool { return true }

func TestARefusedKeyIsWorthAnotherTryOnlyIfItMayBeRotated(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<Error><Code>InvalidAccessKeyId</Code></Error>", http.StatusForbidden)
	}))
	defer server.Close()
	fixed := cloud.Fixed{ForAWS: amazon(server.URL)}
	for want, credentials := range map[bool]cloud.Credentials{false: fixed, true: rotating{fixed}} {
		_, err := list(t, Client{credentials}, "s3://lake")
		if expectError(t, err, "check cloud.aws"); fault.IsStale(err) != want || fault.IsTransient(err) != want {
			t.Errorf("with %T, got %v", credentials, err)
		}
	}
}
