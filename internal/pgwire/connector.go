package pgwire

import (
	"context"
	"database/sql/driver"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Connector lets database/sql open sessions, whose statements are prepared once.
func (s *Server) Connector(options Options) driver.Connector { return connector{s, options} }

type connector struct {
	*Server
	options Options
}

func (c connector) Connect(ctx context.Context) (conn driver.Conn, err error) {
	config := c.config.Copy()
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	settle := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		return Exec(ctx, conn.PgConn(), c.options.Settings)
	})
	err = c.logins.Try(ctx, func(login *url.Userinfo) (refused bool, err error) {
		c.signIn(config, login)
		if conn, err = stdlib.GetConnector(*config, settle).Connect(ctx); err != nil {
			return strings.HasPrefix(Code(err), loginRefused), c.connectError(err)
		}
		return false, nil
	})
	return conn, err
}

func (connector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }
