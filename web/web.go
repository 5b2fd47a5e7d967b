// Package web holds the built designer. The bundle is committed, so that
// building Millrace needs no Node.js; scripts/build-web makes it from src.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var dist embed.FS

// Bundle has index.html, and the folder assets, whose names change with their contents.
func Bundle() fs.FS {
	bundle, _ := fs.Sub(dist, "dist") // the name is valid
	return bundle
}
