//go:build !linux

package folder

import "io/fs"

func tagOf(fs.FileInfo) string { return "" }
