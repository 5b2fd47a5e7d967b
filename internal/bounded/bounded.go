// Package bounded reads input whole, but never more of it than a limit, and
// tells beforehand whether an archive has room to be unpacked.
package bounded

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// TooLarge is the error of input past its limit, which is a whole number of MiB.
type TooLarge struct{ Most int }

func (e TooLarge) Error() string { return fmt.Sprintf("it is larger than %d MiB", e.Most>>20) }

// ReadAll reads to the end. It joins the pieces last, so a refusal takes no more memory than the limit.
func ReadAll(in io.Reader, most int) ([]byte, error) {
	const firstPiece, largestPiece = 4 << 10, 4 << 20
	var pieces [][]byte
	piece := make([]byte, 0, firstPiece)
	for total := 0; ; {
		n, err := in.Read(piece[len(piece):cap(piece)])
		piece, total = piece[:len(piece)+n], total+n
		switch {
		case total > most:
			return nil, TooLarge{most}
		case err == io.EOF:
			return bytes.Join(append(pieces, piece), nil), nil
		case err != nil:
			return nil, err
		case len(piece) == cap(piece):
			pieces, piece = append(pieces, piece), make([]byte, 0, min(total, largestPiece))
		}
	}
}

// ReadFile refuses a file that is known to be too large without reading it.
func ReadFile(path string, most int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > int64(most) {
		return nil, TooLarge{most}
	}
	return ReadAll(file, most)
}
