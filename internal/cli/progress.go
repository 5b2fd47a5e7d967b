package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/replicate"
)

func finishedLine(p replicate.Progress) string {
	return fmt.Sprintf("%s: read %s in %s", visible(p.Table), count(p.Rows, "row"), duration(p.Elapsed))
}

func plainLine(p replicate.Progress) string {
	line := fmt.Sprintf("%s: %s so far, %s rows/s", visible(p.Table), count(p.Rows, "row"), humanize.Comma(rate(p)))
	if left := timeLeft(p); left != "" {
		line += ", " + left
	}
	return line
}

// barLines lays out a line for each copy. The bars take the room that is left.
func barLines(copies []replicate.Progress, columns int) []string {
	const figuresWidth, widestBar = 48, 30
	nameWidth := 0
	for _, p := range copies {
		nameWidth = max(nameWidth, min(displayWidth(visible(p.Table)), columns/3))
	}
	barWidth := min(max(columns-nameWidth-figuresWidth, 0), widestBar)
	lines := make([]string, len(copies))
	for i, p := range copies {
		bar := strings.Repeat(" ", barWidth+len(" 100%"))
		if p.Total > 0 {
			// The total is an estimate, so only the end of the copy is 100%.
			percent := int(min(100*p.Rows/p.Total, 99))
			filled := barWidth * percent / 100
			bar = fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), percent)
		}
		lines[i] = fmt.Sprintf("%-*.*s %s %11s %9s rows/s  %s", nameWidth, nameWidth, visible(p.Table),
			bar, humanize.Comma(p.Rows), humanize.Comma(rate(p)), timeLeft(p))
	}
	return lines
}

func rate(p replicate.Progress) int64 {
	if p.Elapsed <= 0 {
		return 0
	}
	return int64(float64(p.Rows) / p.Elapsed.Seconds())
}

// timeLeft is empty when there is nothing to estimate it from.
func timeLeft(p replicate.Progress) string {
	if rate(p) == 0 || p.Rows >= p.Total {
		return ""
	}
	return fmt.Sprintf("%s left", time.Duration(1+(p.Total-p.Rows)/rate(p))*time.Second)
}
