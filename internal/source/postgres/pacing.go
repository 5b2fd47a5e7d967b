package postgres

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/pgwire"
)

// The server sends each change by itself, and a packet for each costs it, and us,
// more than the decoding does. So we let our window fill. The server's kernel then
// gathers what follows in its own buffer, and sends that in large packets when we read.
const (
	narrowWindow = 64 << 10
	// nearby is the round trip up to which that window still carries over 100 MB a second.
	nearby = 500 * time.Microsecond
	// A pause is short enough that the server's buffer has room for what it decodes meanwhile.
	readPause = 10 * time.Millisecond
)

// pacedReader pauses when it has read all that there is.
type pacedReader struct {
	io.Reader
	pause   time.Duration
	drained bool
}

func (r *pacedReader) Read(p []byte) (int, error) {
	const plenty = 16 << 10
	if r.drained {
		time.Sleep(r.pause)
	}
	n, err := r.Reader.Read(p)
	r.drained = n < min(plenty, len(p))
	return n, err
}

// narrow shrinks the window of a connection to a server that is near.
func narrow(ctx context.Context, conn *pgconn.PgConn) error {
	socket := conn.Conn()
	if encrypted, ok := socket.(*tls.Conn); ok {
		socket = encrypted.NetConn()
	}
	tcp, isDirect := socket.(*net.TCPConn)
	if !isDirect {
		return nil
	}
	isNear := tcp.RemoteAddr().(*net.TCPAddr).IP.IsLoopback() // a tunnel or a proxy there has a window of its own
	for try := 0; !isNear && try < 5; try++ {                 // either side may be busy
		began := time.Now()
		if err := pgwire.Exec(ctx, conn, ""); err != nil {
			return err
		}
		isNear = time.Since(began) < nearby
	}
	if isNear {
		_ = tcp.SetReadBuffer(narrowWindow) // it is only faster so
	}
	return nil
}
