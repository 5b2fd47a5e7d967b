package mysql

import (
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	driver "github.com/go-mysql-org/go-mysql/mysql"
)

const (
	loginTimeout = 15 * time.Second
	// replyTimeout is how long a short query may go without an answer.
	replyTimeout = 5 * time.Minute
)

// sessionSettings make every session print values alike, whatever the server's
// defaults, and let it wait for as long as the sink takes.
const sessionSettings = `SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', sql_quote_show_create = 1,
	autocommit = 1, sql_select_limit = 18446744073709551615, sql_big_selects = 1,
	lock_wait_timeout = 30, wait_timeout = 604800, net_write_timeout = 86400, `

// conn is a session. Cancelling a call's context ends it.
type conn struct {
	*client.Conn
	socket    *socket
	cancelled atomic.Bool
}

// socket fails a read that takes longer than its patience, unless that is zero.
type socket struct {
	net.Conn
	patience time.Duration
}

func (s *socket) Read(b []byte) (int, error) {
	var deadline time.Time
	if s.patience > 0 {
		deadline = time.Now().Add(s.patience)
	}
	if err := s.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	return s.Conn.Read(b)
}

// connect opens a session, which gives up on a server that is silent for longer
// than patience. Zero leaves that to TCP's keep-alive.
func (s *server) connect(ctx context.Context, patience time.Duration) (*conn, error) {
	var c *conn
	err := s.logins.Try(ctx, func(as *url.Userinfo) (refused bool, err error) {
		if c, err = s.login(ctx, as, s.tls); s.tlsOptional && lacksTLS(err) {
			c, err = s.login(ctx, as, nil)
		}
		if err != nil {
			err = s.connectError(ctx, err)
		}
		return slices.Contains(loginCodes, codeOf(err)), err
	})
	if err != nil {
		return nil, err
	}
	unlimited := "max_execution_time = 0"
	if c.isMariaDB() {
		unlimited = "max_statement_time = 0"
	}
	if err := c.exec(ctx, sessionSettings+unlimited); err != nil {
		c.close()
		return nil, err
	}
	c.socket.patience = patience
	return c, nil
}

func (s *server) login(ctx context.Context, as *url.Userinfo, security *tls.Config) (*conn, error) {
	raw, err := s.tunnel.DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	c := &conn{socket: &socket{Conn: raw, patience: loginTimeout}}
	defer c.watch(ctx)()
	dial := func(context.Context, string, string) (net.Conn, error) { return c.socket, nil }
	password, _ := as.Password()
	c.Conn, err = client.ConnectWithDialer(ctx, "tcp", s.address, as.Username(), password, s.schema, dial, func(session *client.Conn) error {
		session.SetTLSConfig(security)
		session.SetAttributes(map[string]string{"program_name": "millrace"})
		return nil
	})
	return c, err
}

// watch cuts the connection if ctx ends before the returned function is called.
func (c *conn) watch(ctx context.Context) func() {
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() }) // it may be closed already
	return func() {
		if !stop() {
			c.cancelled.Store(true)
		}
	}
}

func (c *conn) isMariaDB() bool { return strings.Contains(c.GetServerVersion(), "MariaDB") }

// close says goodbye first, or the server would log an aborted connection.
func (c *conn) close() {
	_, _ = c.Quit(), c.socket.Close() // nothing is left to lose
}

// each visits a query's rows as they arrive. After a visit has failed it still
// reads the rest, so that the session stays usable.
func (c *conn) each(ctx context.Context, query string, visit func([]driver.FieldValue) error) (failure error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer c.watch(ctx)()
	err := c.ExecuteSelectStreaming(query, new(driver.Result), func(row []driver.FieldValue) error {
		if failure == nil {
			failure = visit(row)
		}
		return nil
	}, nil)
	if failure != nil {
		return failure
	}
	return classify(ctx, err)
}

// query returns rows as text, in which NULL is empty.
func (c *conn) query(ctx context.Context, statement string) (rows [][]string, err error) {
	err = c.each(ctx, statement, func(fields []driver.FieldValue) error {
		row := make([]string, len(fields))
		for i := range fields {
			switch field := &fields[i]; field.Type {
			case driver.FieldValueTypeNull:
			case driver.FieldValueTypeString:
				row[i] = string(field.AsString())
			default:
				row[i] = string(appendNumber(nil, field))
			}
		}
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func (c *conn) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := c.query(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// appendNumber prints a field that the driver has parsed.
func appendNumber(dst []byte, field *driver.FieldValue) []byte {
	switch field.Type {
	case driver.FieldValueTypeUnsigned:
		return strconv.AppendUint(dst, field.AsUint64(), 10)
	case driver.FieldValueTypeSigned:
		return strconv.AppendInt(dst, field.AsInt64(), 10)
	default:
		return strconv.AppendFloat(dst, field.AsFloat64(), 'g', -1, 64)
	}
}
