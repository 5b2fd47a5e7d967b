package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/millrace/millrace/internal/replicate"
)

const (
	redrawEvery    = 100 * time.Millisecond
	plainLineEvery = 5 * time.Second

	// A bar that wrapped would leave lines behind when it is erased.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	eraseLinesAbove = "\r\x1b[%dA\x1b[J"
)

// console is standard error: redacted lines, and on a terminal a bar beneath
// them for each table being copied. It is a replicate.Observer.
type console struct {
	out    io.Writer
	redact func(string) string
	// screen measures the terminal; it is nil if there is none.
	screen func() (columns, lines int)

	mu      sync.Mutex
	copying []replicate.Progress
	drawn   int // lines of bars on the screen
	drawnAt time.Time
}

func newConsole(out io.Writer, redact func(string) string) *console {
	c := &console{out: out, redact: redact}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		c.screen = func() (int, int) {
			if columns, lines, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
				return columns, lines
			}
			return 80, 24
		}
	}
	return c
}

// Notice prints a line.
func (c *console) Notice(message string) { c.verbatim(c.redact(message)) }

// verbatim prints a line that holds no secret by construction, and that a mask
// would break: a command to paste.
func (c *console) verbatim(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(line + "\n")
}

// Warning prints a problem with the SQL that fixes it.
func (c *console) Warning(p replicate.Problem) {
	text := describeProblem(p)
	if p.Fix != "" {
		text += "\n" + prefixLines("    ", p.Fix)
	}
	c.Notice(text)
}

// Progress moves a table's bar, or without a terminal prints a line now and then.
func (c *console) Progress(p replicate.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.copying, func(other replicate.Progress) bool { return other.Table == p.Table })
	if i < 0 {
		i, c.copying = len(c.copying), append(c.copying, p)
	}
	before := c.copying[i]
	c.copying[i] = p
	switch {
	case p.Done:
		c.copying = slices.Delete(c.copying, i, i+1)
		c.draw(finishedLine(p) + "\n")
	case c.screen == nil && p.Elapsed/plainLineEvery > before.Elapsed/plainLineEvery:
		c.draw(plainLine(p) + "\n")
	case c.screen != nil && time.Since(c.drawnAt) >= redrawEvery:
		c.draw("")
	}
}

// endBars removes any bars, so that a result can follow on the same screen.
func (c *console) endBars() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.copying = nil
	c.draw("")
}

// draw puts text above the bars, in one write so that nothing flickers.
func (c *console) draw(text string) {
	if c.drawn > 0 {
		text = fmt.Sprintf(eraseLinesAbove, c.drawn) + text
	}
	c.drawn = 0
	if c.screen != nil && len(c.copying) > 0 {
		columns, lines := c.screen()
		bars := barLines(c.copying[:min(len(c.copying), max(lines-2, 1))], columns)
		text += wrapOff + strings.Join(bars, "\n") + "\n" + wrapOn
		c.drawn, c.drawnAt = len(bars), time.Now()
	}
	_, _ = io.WriteString(c.out, text) // there is nowhere else to complain
}

func prefixLines(prefix, text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return prefix + strings.Join(lines, "\n"+prefix)
}
