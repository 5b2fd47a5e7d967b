package socket

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/warehouse"
)

// grace is how long a holder that was told to stop still waits for guests.
const grace = 2 * time.Second

// Connector opens a session of the warehouse being served.
type Connector func(context.Context) (warehouse.Conn, error)

// Server answers the guests of one file.
type Server struct {
	file     string
	connect  Connector
	listener *net.UnixListener
	workers  sync.WaitGroup

	mu sync.Mutex
	// guests tells for each socket whether Close waits for it. It is nil once
	// the server has stopped.
	guests map[net.Conn]bool
	left   chan struct{} // signals that a guest has gone
}

// Serve starts answering for a file that the caller holds, until Close.
func Serve(file string, connect Connector) (*Server, error) {
	listener, err := listen(file)
	if err != nil {
		return nil, err
	}
	s := &Server{file: file, connect: connect, listener: listener, guests: map[net.Conn]bool{}, left: make(chan struct{}, 1)}
	s.workers.Go(s.accept)
	return s, nil
}

func (s *Server) accept() {
	for {
		link, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(50 * time.Millisecond) // out of descriptors, for now
		case s.admit(link, false):
			s.workers.Go(func() {
				defer s.dismiss(link)
				s.serve(link)
			})
		default:
			link.Close()
		}
	}
}

func (s *Server) admit(link net.Conn, awaited bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.guests != nil {
		s.guests[link] = awaited
	}
	return s.guests != nil
}

func (s *Server) dismiss(link net.Conn) {
	link.Close()
	s.mu.Lock()
	delete(s.guests, link)
	s.mu.Unlock()
	select {
	case s.left <- struct{}{}:
	default:
	}
}

// Close waits until only resumable guests remain, or for a short grace after
// ctx ends, and then cuts all. It admits guests while it waits: one that it
// waits for may need more sessions to finish. The caller releases the file
// only afterwards, so that the next holder's socket is not removed.
func (s *Server) Close(ctx context.Context) error {
	var expired <-chan time.Time
	for done, force := ctx.Done(), false; !s.stop(force); {
		select {
		case <-s.left:
		case <-done:
			done, expired = nil, time.After(grace)
		case <-expired:
			force = true
		}
	}
	err := s.listener.Close()
	s.workers.Wait()
	return errors.Join(err, removeSocket(s.file))
}

// stop cuts every guest, unless one is awaited.
func (s *Server) stop(force bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, awaited := range s.guests {
		if awaited && !force {
			return false
		}
	}
	for link := range s.guests {
		link.Close()
	}
	s.guests = nil
	return true
}
