package bucket

import (
	"cmp"

	"gocloud.dev/blob"
)

const smallFile = 2 << 20

// lateWriter holds back the start of a file, so that a small one's size is known
// when its upload is opened.
type lateWriter struct {
	// open is told smallFile or more for a file that may go on.
	open   func(size int) (*blob.Writer, error)
	start  []byte
	opened *blob.Writer
}

func (w *lateWriter) Write(p []byte) (int, error) {
	if w.opened != nil {
		return w.opened.Write(p)
	}
	if w.start = append(w.start, p...); len(w.start) < smallFile {
		return len(p), nil
	}
	return len(p), w.begin()
}

func (w *lateWriter) begin() (err error) {
	if w.opened, err = w.open(len(w.start)); err == nil {
		_, err = w.opened.Write(w.start)
	}
	w.start = nil
	return err
}

func (w *lateWriter) Close() (err error) {
	if w.opened == nil {
		if err = w.begin(); w.opened == nil {
			return err
		}
	}
	return cmp.Or(err, w.opened.Close())
}
