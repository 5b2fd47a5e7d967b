package socket

import (
	"context"
	"encoding/gob"
	"errors"
	"net"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/warehouse"
)

// session is the holder's side of one guest connection.
type session struct {
	conn    warehouse.Conn
	loader  warehouse.Loader
	replies *gob.Encoder
}

// task is a request with the context that opCancel ends.
type task struct {
	ctx context.Context
	request
}

// serve runs a session until its socket ends. Closing the connection then
// rolls back what the guest left open, and frees its locks.
func (s *Server) serve(link net.Conn) {
	requests, replies := gob.NewDecoder(link), gob.NewEncoder(link)
	var greeting hello
	if requests.Decode(&greeting) != nil || !s.admit(link, !greeting.Resumable) {
		return
	}
	conn, err := s.welcome(greeting)
	if err == nil {
		defer conn.Close()
	}
	if replies.Encode(reply{Failure: pack(err)}) != nil || err != nil {
		return
	}
	tasks := make(chan task)
	go receive(requests, tasks)
	guest := session{conn: conn, replies: replies}
	for t := range tasks {
		answer, err := guest.perform(t)
		answer.Failure = pack(err)
		if replies.Encode(answer) != nil {
			link.Close() // which ends receive
		}
	}
}

func (s *Server) welcome(greeting hello) (warehouse.Conn, error) {
	if greeting.Version != version {
		return nil, errors.New("another version of Millrace holds the warehouse " + s.file + "; stop it, or use the same version")
	}
	return s.connect(context.Background())
}

// receive reads on while a statement runs, so that a cancellation or the
// guest's death stops it.
func receive(requests *gob.Decoder, tasks chan<- task) {
	defer close(tasks)
	for next, ok := read(requests); ok; {
		next, ok = receiveOne(next, requests, tasks)
	}
}

// receiveOne passes on a statement, or a load with its parts, and returns the
// request that follows it.
func receiveOne(first request, requests *gob.Decoder, tasks chan<- task) (request, bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	tasks <- task{ctx, first}
	for {
		switch next, ok := read(requests); {
		case ok && next.Op == opCancel:
			cancel()
		case ok && (next.Op == opWrite || next.Op == opFinish):
			tasks <- task{ctx, next}
		default:
			return next, ok
		}
	}
}

func read(requests *gob.Decoder) (r request, ok bool) {
	err := requests.Decode(&r)
	return r, err == nil
}

func (s *session) perform(t task) (answer reply, err error) {
	switch {
	case t.Op == opExec:
		answer.Count, err = s.conn.Exec(t.ctx, t.Text)
	case t.Op == opQuery:
		answer.Columns, err = s.conn.Query(t.ctx, t.Text, func(columns []change.Column, rows change.Rows) error {
			return s.replies.Encode(reply{More: true, Columns: columns, Rows: rows})
		})
	case t.Op == opDescribe:
		answer.Columns, err = s.conn.Query(t.ctx, t.Text, nil)
	case t.Op == opLock:
		answer.Taken, err = s.conn.TryLock(t.ctx, t.Text)
	case t.Op == opLoad:
		s.loader, err = s.conn.Load(t.ctx, t.Table, t.Columns)
	case t.Op == opWrite && s.loader != nil:
		err = s.loader.Write(t.Rows)
	case t.Op == opFinish && s.loader != nil:
		err, s.loader = s.loader.Close(), nil
	default:
		err = errors.New("the warehouse's holder did not expect this request")
	}
	return answer, err
}
