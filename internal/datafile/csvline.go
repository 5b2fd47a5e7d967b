package datafile

import (
	"bytes"
	"strings"
)

// readSimpleLine takes a record at once, several times faster than readField
// would, if it is one line in the buffer with no escapes and only plain quotes.
func (d *csvDecoder) readSimpleLine() bool {
	ahead, _ := d.Peek(d.Buffered()) // they are in the buffer
	end := bytes.IndexByte(ahead, '\n')
	if !d.oneByteMarks || end < 0 {
		return false
	}
	line := bytes.TrimSuffix(ahead[:end], []byte("\r"))
	has := func(mark string) bool { return mark != "" && bytes.IndexByte(line, mark[0]) >= 0 }
	if has(d.escape) || has(d.escapeUnenclosed) || !d.splitLine(line) {
		d.data, d.spans = d.data[:0], d.spans[:0]
		return false
	}
	_, _ = d.Discard(end + 1) // likewise
	d.line++
	return true
}

func (d *csvDecoder) splitLine(line []byte) bool {
	delimiter := d.field[0]
	for {
		for d.format.TrimSpace && len(line) > 0 && line[0] != delimiter && strings.IndexByte(" \t", line[0]) >= 0 {
			line = line[1:]
		}
		quoted := len(line) > 0 && d.quote != "" && line[0] == d.quote[0]
		var value []byte
		if quoted {
			end := bytes.IndexByte(line[1:], d.quote[0])
			if end < 0 {
				return false
			}
			if value, line = line[1:1+end], line[end+2:]; len(line) > 0 && line[0] != delimiter {
				return false
			}
		} else if end := bytes.IndexByte(line, delimiter); end >= 0 {
			value, line = line[:end], line[end:]
		} else {
			value, line = line, nil
		}
		d.data = append(d.data, value...)
		if d.spans = append(d.spans, span{end: len(d.data), quoted: quoted}); len(line) == 0 {
			return true
		}
		line = line[1:]
	}
}
