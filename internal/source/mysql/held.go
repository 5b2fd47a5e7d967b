package mysql

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

// heldInMemory is how much of one transaction is kept off the disk.
const heldInMemory = 1 << 20

// held is events that wait for their transaction's outcome: the older in a file,
// the newer in memory. It need not survive the process, since the log does. A
// nil held has none.
type held struct {
	file    *os.File
	spilled int64
	recent  []byte
}

func (h *held) size() int64 { return h.spilled + int64(len(h.recent)) }

func (h *held) add(e binlog.Event) error {
	if h.recent = e.AppendTo(h.recent); len(h.recent) < heldInMemory {
		return nil
	}
	if err := h.spill(); err != nil {
		return fmt.Errorf("hold a large transaction until its outcome (set TMPDIR to a folder with room): %w", err)
	}
	return nil
}

func (h *held) spill() (err error) {
	if h.file == nil {
		if h.file, err = os.CreateTemp("", "millrace-transaction-"); err != nil {
			return err
		}
		// Without a name, the file goes when the process does.
		if err := os.Remove(h.file.Name()); err != nil {
			return err
		}
	}
	_, err = h.file.WriteAt(h.recent, h.spilled)
	h.spilled, h.recent = h.size(), h.recent[:0]
	return err
}

// truncate forgets what was added since size returned the given number.
func (h *held) truncate(size int64) {
	h.spilled = min(h.spilled, size)
	h.recent = h.recent[:min(size-h.spilled, int64(len(h.recent)))]
}

func (h *held) each(visit func(binlog.Event) error) error {
	if h == nil {
		return nil
	}
	var events io.Reader = bytes.NewReader(h.recent)
	if h.spilled > 0 {
		events = io.MultiReader(bufio.NewReaderSize(io.NewSectionReader(h.file, 0, h.spilled), heldInMemory), events)
	}
	for buffer := new(bytes.Buffer); ; {
		e, err := binlog.ReadEvent(events, buffer)
		if err == io.EOF { //nolint:errorlint // only the bare one is the end
			return nil
		}
		if err == nil {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
}

func (h *held) close() {
	if h != nil && h.file != nil {
		_ = h.file.Close() // nothing in it is wanted
	}
}
