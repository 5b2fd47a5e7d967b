package server

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/millrace/millrace/web"
)

// pagePolicy lets the designer reach this server and nothing else. Its editors write their own style elements.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// addDesigner adds the designer's files. They tell nothing of the project, and so need no login.
func (s *Server) addDesigner() {
	s.Handle(Route{Method: http.MethodGet, Path: "/{$}", Access: Public, ID: "home"}, failing(func(x *exchange) error { return sendPage(x, http.StatusOK) }))
	s.Handle(Route{Method: http.MethodGet, Path: "/assets/{file}", Access: Public, ID: "asset"}, failing(sendAsset))
}

// isBrowsing tells a person who opens an address from a program that calls it.
func isBrowsing(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.HasPrefix(r.Header.Get("Accept"), "text/html,application/xhtml")
}

// isPage holds for an address that no route has, and that the designer is to make sense of.
func isPage(r *http.Request) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return isBrowsing(r) && first != "api" && first != "rest" && first != "dpc"
}

func sendPage(x *exchange, status int) error {
	page, err := fs.ReadFile(web.Bundle(), "index.html")
	if err != nil {
		return err
	}
	x.Header().Set("Content-Security-Policy", pagePolicy)
	x.Header().Set("Content-Type", "text/html; charset=utf-8")
	x.WriteHeader(status)
	_, _ = x.Write(page) // the reader may have left
	return nil
}

// packed has each asset that was asked for with gzip, by name.
var packed sync.Map

func sendAsset(x *exchange) error {
	name := path.Base(x.request.URL.Path)
	contents, err := fs.ReadFile(web.Bundle(), "assets/"+name)
	if err != nil {
		return Errorf(http.StatusNotFound, "this version of the designer has no such file; reload the page")
	}
	x.Header().Set("Content-Type", cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream"))
	x.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	x.Header().Set("Vary", "Accept-Encoding")
	if strings.Contains(x.request.Header.Get("Accept-Encoding"), "gzip") && path.Ext(name) != ".woff2" {
		pack, _ := packed.LoadOrStore(name, sync.OnceValue(func() []byte { return gzipped(contents) }))
		x.Header().Set("Content-Encoding", "gzip")
		_, _ = x.Write(pack.(func() []byte)())
		return nil
	}
	_, _ = x.Write(contents)
	return nil
}

func gzipped(contents []byte) []byte {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, _ = packer.Write(contents) // a buffer takes all
	_ = packer.Close()
	return out.Bytes()
}
