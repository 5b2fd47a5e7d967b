package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"runtime/debug"
	"time"

	"github.com/millrace/millrace/internal/account"
)

// writeTimeout is how long a client may leave a part of a reply unread. A whole reply has no limit, as it may be a stream.
const writeTimeout = time.Minute

// exchange is one request on its way through the server, and the writer of its reply.
type exchange struct {
	http.ResponseWriter
	server  *Server
	request *http.Request
	from    netip.Addr
	// route is zero until one has matched.
	route Route
	// caller may have a name though it was refused; signedIn tells.
	caller   account.Caller
	signedIn bool
	// notes and failure are for the audit log.
	notes   []string
	failure string

	status int
	// audited is set once the audit log has been seen to, and closed once an error has been sent.
	audited, closed bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// CallerOf gives who has made the request of a handler's context. On an Agent route, its Name is the agent's.
func CallerOf(ctx context.Context) account.Caller { return exchangeOf(ctx).caller }

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{ResponseWriter: w, server: s, from: s.clientOf(r)}
	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	x.request = r
	defer func() {
		cause := recover()
		if err, _ := cause.(error); errors.Is(err, http.ErrAbortHandler) {
			panic(cause)
		} else if cause != nil {
			s.Log.Error("internal error", "path", r.URL.Path, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			x.fail(errors.New("internal error; please report it with the server's log"))
		}
		x.audit(http.StatusOK) // if the handler has written nothing
	}()
	if err := s.guard(x); err != nil {
		x.fail(err)
	} else if _, pattern := s.mux.Handler(r); pattern != "" {
		s.mux.ServeHTTP(x, r)
	} else if !isPage(r) {
		x.fail(s.noRoute(x))
	} else if err := sendPage(x, http.StatusOK); err != nil {
		x.fail(err)
	}
}

// Unwrap serves http.ResponseController.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) WriteHeader(status int) {
	if x.status == 0 {
		x.status = status
		x.audit(status)
		x.ResponseWriter.WriteHeader(status)
	}
}

func (x *exchange) Write(p []byte) (n int, err error) {
	if x.closed {
		return len(p), nil
	}
	x.inTime(func() { n, err = x.ResponseWriter.Write(p) })
	return n, err
}

// FlushError serves http.ResponseController.
func (x *exchange) FlushError() (err error) {
	x.inTime(func() { err = http.NewResponseController(x.ResponseWriter).Flush() })
	return err
}

func (x *exchange) inTime(send func()) {
	x.WriteHeader(http.StatusOK)
	control := http.NewResponseController(x.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // it fails only if sending will
	send()
	_ = control.SetWriteDeadline(time.Time{})
}
