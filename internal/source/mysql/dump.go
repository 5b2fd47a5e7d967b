package mysql

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	driver "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

const (
	// heartbeatEvery is how often an idle server says so. It bounds the wait
	// for a transaction that another followed closely.
	heartbeatEvery = 100 * time.Millisecond
	// silenceTimeout is how long a server may miss its heartbeats.
	silenceTimeout = time.Minute
	// keptBuffer is the most memory that stays with a dump after a large event.
	keptBuffer = 16 << 20
	// visitor is the server id of a dump that ends where the log does. Any
	// other id would end the dump that has it.
	visitor = 0
)

var errNoLog = errors.New("the server writes no binary log; millrace check says how to turn it on")

// status returns the row that SHOW MASTER STATUS has, or had before MySQL 8.4.
func (db *database) status(ctx context.Context) ([]string, error) {
	const syntaxError = 1064
	rows, err := db.query(ctx, "SHOW MASTER STATUS")
	if codeOf(err) == syntaxError {
		rows, err = db.query(ctx, "SHOW BINARY LOG STATUS")
	}
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errNoLog
	}
	return rows[0], nil
}

// head returns the end of the log.
func (db *database) head(ctx context.Context) (binlog.Position, error) {
	row, err := db.status(ctx)
	if err != nil {
		return binlog.Position{}, err
	}
	offset, err := strconv.ParseUint(row[1], 10, 64)
	return binlog.Position{File: row[0], Offset: offset}, err
}

// dump is a connection on which the server sends its log. A visitor's ends with
// errEndOfLog.
type dump struct {
	*binlog.Reader
	conn    *conn
	unwatch func()
}

func (d *dump) close() {
	d.unwatch()
	_ = d.conn.socket.Close() // there is no other way to end a dump
}

// dumpFrom has read the file's header when it returns.
func (s *server) dumpFrom(ctx context.Context, from binlog.Position, serverID uint32) (*dump, error) {
	offset := from.Offset
	if offset > math.MaxUint32 { // the request has no room for it
		offset = binlog.FirstOffset
	}
	d, err := s.request(ctx, positionRequest(from.File, uint32(offset), serverID))
	if err != nil {
		return nil, err
	}
	for d.Created == 0 || d.At.Before(from) {
		if _, err := d.Next(); err != nil {
			d.close()
			return nil, fmt.Errorf("read the binary log from %s: %w", from, err)
		}
	}
	return d, nil
}

const stopAtEnd = 1

func positionRequest(file string, offset, serverID uint32) []byte {
	var flags uint16
	if serverID == visitor {
		flags = stopAtEnd
	}
	b := binary.LittleEndian.AppendUint32([]byte{driver.COM_BINLOG_DUMP}, offset)
	b = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(b, flags), serverID)
	return append(b, file...)
}

// dumpWithout visits the transactions that are not in a set.
func (s *server) dumpWithout(ctx context.Context, seen binlog.GTIDSet) (*dump, error) {
	if s.mariaDB {
		return s.request(ctx, positionRequest("", binlog.FirstOffset, visitor), "SET @slave_connect_state = "+quoteText(seen.String()))
	}
	const throughGTID = 4
	b := binary.LittleEndian.AppendUint16([]byte{driver.COM_BINLOG_DUMP_GTID}, stopAtEnd|throughGTID)
	b = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, visitor), 0) // no file name
	b = binary.LittleEndian.AppendUint64(b, binlog.FirstOffset)
	set := seen.Encode()
	return s.request(ctx, append(binary.LittleEndian.AppendUint32(b, uint32(len(set))), set...))
}

// dumpSettings tell a server that we understand checksums and MariaDB's GTIDs.
var dumpSettings = fmt.Sprintf(`SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4,
	@master_heartbeat_period = %[1]d, @source_heartbeat_period = %[1]d`, heartbeatEvery.Nanoseconds())

func (s *server) request(ctx context.Context, command []byte, settings ...string) (*dump, error) {
	c, err := s.connect(ctx, silenceTimeout)
	if err != nil {
		return nil, err
	}
	if err = c.exec(ctx, append(settings, dumpSettings)...); err == nil {
		const headerSize = 4
		c.ResetSequence()
		err = classify(ctx, c.WritePacket(append(make([]byte, headerSize), command...)))
	}
	if err != nil {
		c.close()
		return nil, err
	}
	var buffer bytes.Buffer
	return &dump{conn: c, unwatch: c.watch(ctx), Reader: binlog.NewReader(func() ([]byte, error) {
		if buffer.Reset(); buffer.Cap() > keptBuffer {
			buffer = bytes.Buffer{}
		}
		if err := c.ReadPacketTo(&buffer); err != nil {
			return nil, classify(ctx, err)
		}
		switch packet := buffer.Bytes(); {
		case len(packet) == 0:
			return nil, binlog.ErrMalformed
		case packet[0] == driver.ERR_HEADER:
			return nil, classify(ctx, c.HandleErrorPacket(bytes.Clone(packet)))
		case packet[0] == driver.EOF_HEADER:
			return nil, errEndOfLog
		default:
			return packet[1:], nil
		}
	})}, nil
}

// errEndOfLog ends a visitor's dump. Any other ends so when its server stops.
var errEndOfLog = fault.Transient(errors.New("the server has stopped sending its binary log"))
