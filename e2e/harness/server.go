package harness

// Server is a running millrace serve.
type Server struct {
	*Process
}

// Serve starts the project's server, and waits until it serves.
func (p *Project) Serve(flags ...string) *Server {
	p.T.Helper()
	s := &Server{Process: p.Start(append([]string{"serve"}, flags...)...)}
	s.AwaitMessage("serving")
	return s
}
