package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/replicate"
)

func TestPlainProgressIsOccasional(t *testing.T) {
	var out strings.Builder
	c := newConsole(&out, strings.ToUpper)
	for second := range 9 {
		c.Progress(replicate.Progress{Table: "a", Rows: int64(second) * 1000, Total: 7500, Elapsed: time.Duration(second) * time.Second, Done: second == 8})
	}
	c.Notice("redacted")
	if want := "a: 5,000 rows so far, 1,000 rows/s, 3s left\na: read 8,000 rows in 8s\nREDACTED\n"; out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}

func TestBarsStayBeneathLinesAndAreErased(t *testing.T) {
	var out strings.Builder
	c := newConsole(&out, strings.TrimSpace)
	c.screen = func() (int, int) { return 64, 24 }
	c.Progress(replicate.Progress{Table: "orders", Rows: 5000, Total: 10_000, Elapsed: 2 * time.Second})
	c.Notice("a line")
	c.endBars()
	const bar = wrapOff + "orders █████░░░░░  50%       5,000     2,500 rows/s  3s left\n" + wrapOn
	const erase = "\r\x1b[1A\x1b[J"
	if want := bar + erase + "a line\n" + bar + erase; out.String() != want {
		t.Errorf("got  %q\nwant %q", out.String(), want)
	}
}
