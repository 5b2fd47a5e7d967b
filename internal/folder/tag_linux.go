package folder

import (
	"io/fs"
	"strconv"
	"syscall"
)

// tagOf is the time of the last change, which no copying program can set back.
func tagOf(info fs.FileInfo) string {
	if status, ok := info.Sys().(*syscall.Stat_t); ok {
		return strconv.FormatInt(status.Ctim.Nano(), 36)
	}
	return ""
}
