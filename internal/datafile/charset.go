package datafile

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/millrace/millrace/internal/fault"
)

// openText gives the file's characters, with a buffer that holds its head.
func (t *Table) openText() (*text, error) {
	f := t.file
	format := Format{Encoding: f.hints.Encoding}
	head, _ := f.in.Peek(headSize) // OpenFile has met any error
	if format.Encoding == "" {
		format.Encoding = utf16Of(head)
	}
	decoded, err := newText(f.in, format, f.reader.notes)
	if err != nil {
		return nil, err
	}
	var in io.Reader = decoded.Reader
	if format.Encoding == "" && !decoded.decoded && !bytes.HasPrefix(head, []byte("\ufeff")) {
		in = &undecidedText{table: t, in: decoded.Reader}
	}
	decoded.Reader = bufio.NewReaderSize(in, headSize)
	return decoded, nil
}

// utf16Of tells UTF-16 without a byte order mark by the zeros of its first letters.
func utf16Of(head []byte) string {
	switch {
	case len(head) < 4:
	case head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return "UTF-16LE"
	case head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return "UTF-16BE"
	}
	return ""
}

// undecidedText passes ASCII on. At the first other byte, wherever that is, it
// decides between UTF-8 and Windows-1252.
type undecidedText struct {
	table *Table
	in    *bufio.Reader
	rest  io.Reader
}

func (u *undecidedText) Read(p []byte) (int, error) {
	if u.rest != nil {
		return u.rest.Read(p)
	}
	ahead, err := u.in.Peek(max(min(len(p), u.in.Buffered()), 1))
	ascii := 0
	for ascii < len(ahead) && ahead[ascii] < utf8.RuneSelf {
		ascii++
	}
	if ascii > 0 || err != nil {
		_, _ = u.in.Discard(copy(p, ahead[:ascii])) // they are in the buffer
		return ascii, err
	}
	if ahead, err = u.in.Peek(bufferSize); err != nil && !isEOF(err) {
		return 0, err
	}
	switch isUTF8, isWestern := judgeText(ahead); {
	case isUTF8:
		u.rest = u.in
	case isWestern:
		u.rest = charmap.Windows1252.NewDecoder().Reader(u.in)
		u.table.remark("read as Windows-1252, since it is not UTF-8")
	default:
		return 0, fault.Usagef("its text is neither UTF-8 nor Windows-1252; name its encoding, as in %s", u.table.file.hints.Setting("encoding", "Windows-1251"))
	}
	return u.rest.Read(p)
}

// judgeText lets the majority decide, so that one damaged row does not garble the
// others. Western words never have as many accents in a row as other scripts' do.
func judgeText(sample []byte) (isUTF8, isWestern bool) {
	const longestRun = 3
	valid, invalid := 0, 0
	for rest := sample; utf8.FullRune(rest) || len(rest) > 0 && len(sample) < bufferSize; {
		r, size := utf8.DecodeRune(rest)
		if rest = rest[size:]; size > 1 {
			valid++
		} else if r == utf8.RuneError {
			invalid++
		}
	}
	run, isWestern := 0, true
	for i, c := range sample {
		if run++; c < utf8.RuneSelf || i > 0 && c == sample[i-1] {
			run = 0
		}
		isWestern = isWestern && run <= longestRun && charmap.Windows1252.DecodeByte(c) != utf8.RuneError
	}
	return valid >= invalid, isWestern
}
