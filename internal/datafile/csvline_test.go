package datafile

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSimpleLinesAreReadAsAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 3000 {
		format := Format{
			Type: CSV, FieldDelimiter: pick(",", "\t", " "), Quote: pick(`"`, ""), Escape: pick("", `\\`),
			EscapeUnenclosed: pick("", None), TrimSpace: random.IntN(2) == 0, SkipBlankLines: random.IntN(2) == 0,
		}
		contents := ""
		for range random.IntN(30) {
			contents += pick("a", "é", ",", ",", "\t", " ", `"`, `"b"`, `\`, "\n", "\n", "\r\n", "\r")
		}
		read := func(simple bool) (text string) {
			r := NewReader(strings.NewReader(contents), format, new(Notes))
			if r.decoder, _ = r.open(); r.decoder == nil {
				return ""
			}
			r.decoder.(*csvDecoder).oneByteMarks = r.decoder.(*csvDecoder).oneByteMarks && simple
			for {
				record, err := r.Next()
				if err == io.EOF { //nolint:errorlint // Next gives it bare
					return text
				}
				text += fmt.Sprintln(record, err)
			}
		}
		if fast, slow := read(true), read(false); fast != slow {
			t.Fatalf("%q as %+v:\n%s\nbut field by field:\n%s", contents, format, fast, slow)
		}
	}
}
