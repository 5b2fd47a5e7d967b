package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
)

// delimiters are in order of how seldom text has them for other reasons.
var delimiters = []string{"\t", ";", "|", ","}

// excelDelimiter is the first line with which a file tells Excel its delimiter.
var excelDelimiter = regexp.MustCompile(`^"?(?i:sep)=(.)"?(\r\n|\r|\n)`)

func (h Hints) csvFormat(delimiter string) Format {
	return Format{
		Type: CSV, FieldDelimiter: delimiter, Quote: cmp.Or(h.Quote, `"`), Escape: h.Escape, EscapeUnenclosed: None,
		TrimSpace: true, SkipBlankLines: true, NullIf: []string{},
	}
}

func (t *Table) openCSV() error {
	f := t.file
	text, err := t.openText()
	if err != nil {
		return err
	}
	head, err := text.Peek(headSize)
	switch start := bytes.ToLower(bytes.TrimSpace(head[:min(len(head), 64)])); {
	case err != nil && !isEOF(err):
		return err
	case bytes.Count(head, []byte{0}) > len(head)/4, bytes.HasPrefix(start, []byte("%pdf")):
		return errors.New("it is not text")
	case bytes.HasPrefix(start, []byte("<!doctype")), bytes.HasPrefix(start, []byte("<html")), bytes.HasPrefix(start, []byte("<?xml")):
		return errors.New("it is HTML or XML, as a failed download leaves; fetch it again, or save it as CSV")
	}
	format := f.hints.csvFormat(f.hints.Delimiter)
	if f.hints.SkipLines != nil {
		format.SkipLines = *f.hints.SkipLines
	}
	if told := excelDelimiter.FindSubmatch(head); told != nil {
		format.FieldDelimiter, format.SkipLines = cmp.Or(format.FieldDelimiter, string(told[1])), max(format.SkipLines, 1)
	}
	if format.FieldDelimiter == "" {
		format.FieldDelimiter = t.findDelimiter(head, format)
	}
	decoder, err := newCSVDecoder(text, format)
	if err != nil {
		return err
	}
	f.reader.decoder, t.Delimiter = decoder, decoder.field
	return t.openGrid(f.reader.Next, false)
}

// findDelimiter reads the head with each delimiter, and takes the one that makes
// the most of it a table. A file of one column has none.
func (t *Table) findDelimiter(head []byte, format Format) string {
	f, best, bestScore := t.file, None, math.MinInt
	for i, delimiter := range delimiters {
		format.FieldDelimiter = delimiter
		if !bytes.Contains(head, []byte(delimiter)) {
			continue
		}
		rows := trialRows(head, format)
		top := f.hints.findHeader(rows)
		if top >= len(rows) || len(rows[top].Fields) < 2 {
			continue
		}
		score := 0
		for _, row := range rows[top:] {
			if score++; len(row.Fields) != len(rows[top].Fields) && filledWidth(row.Fields) != filledWidth(rows[top].Fields) {
				score -= 2
			}
		}
		// Decimal commas make even rows too, but leave the true delimiter in the names.
		if slices.ContainsFunc(rows[top].Fields, func(name Field) bool { return bytes.ContainsAny(name.Text, strings.Join(delimiters[:i], "")) }) {
			score -= 3
		}
		if top > 0 && score <= 0 {
			continue
		}
		if delimiter == "," && best == None && isProse(head, rows, top) {
			t.remark("it is read as one column, with commas in its values; if line %d is the header, set %s", rows[top].Line, f.hints.Setting("delimiter", "comma"))
			return None
		}
		if score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	if best == None && (bytes.Contains(head, []byte(`"`)) || !bytes.Contains(head, []byte(","))) {
		return "," // a file that knows quotes has them around any comma that belongs to a value
	}
	return best
}

// isProse tells one column of values such as "Smith, John" from a table under a title:
// a space follows each comma, and no gap or number sets the row at top apart.
func isProse(head []byte, rows []sampled, top int) bool {
	return top > 0 && len(rows[0].Fields) == 1 && rows[top].Line == rows[0].Line+top &&
		bytes.Count(head, []byte(",")) == bytes.Count(head, []byte(", ")) && !slices.ContainsFunc(rows[top:], hasValues)
}

func trialRows(head []byte, format Format) []sampled {
	trial := NewReader(nil, format, new(Notes))
	decoder, err := newCSVDecoder(&text{Reader: bufio.NewReaderSize(bytes.NewReader(head), bufferSize), line: 1, replace: true, notes: trial.notes}, format)
	if err != nil {
		return nil
	}
	trial.decoder = decoder
	rows, _ := sample(trial.Next) // the head may end in the middle of anything
	return withoutBlanks(rows)
}
