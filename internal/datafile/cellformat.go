package datafile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// A workbook stores a date as a number of days, and only the cell's format says
// what it is. The library's stream of rows applies formats but does not tell
// them. So each is replaced by one that prints the number and then a mark.
const (
	markOfDate     = "\ue000d"
	markOfMoment   = "\ue000m"
	markOfClock    = "\ue000c"
	markOfDuration = "\ue000e"
)

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`)
	elapsedFormat  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	// paddedFormat shows leading zeros, as for postal codes. It is kept.
	paddedFormat = regexp.MustCompile(`^00+$`)
)

func (w *Workbook) markMoments() error {
	styles := w.file.Styles
	if styles == nil || styles.CellXfs == nil {
		return nil
	}
	marked := map[string]*int{"": new(math.MaxInt32)} // an unknown format prints the bare number
	for i := range len(styles.CellXfs.Xf) {
		style, err := w.file.GetStyle(i)
		if err != nil {
			return err
		}
		if style.CustomNumFmt != nil && paddedFormat.MatchString(*style.CustomNumFmt) {
			continue
		}
		mark := markOf(style)
		if marked[mark] == nil {
			if _, err := w.file.NewStyle(&excelize.Style{CustomNumFmt: new(`0.0000000000"` + mark + `"`)}); err != nil {
				return err
			}
			formats := styles.NumFmts.NumFmt
			marked[mark] = &formats[len(formats)-1].NumFmtID
		}
		styles.CellXfs.Xf[i].NumFmtID = marked[mark]
	}
	return nil
}

func markOf(style *excelize.Style) string {
	if style.CustomNumFmt == nil { // the numbers are those of ECMA-376, 18.8.30
		switch id := style.NumFmt; {
		case id == 22:
			return markOfMoment
		case id == 46:
			return markOfDuration
		case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
			return markOfClock
		case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
			return markOfDate
		}
		return ""
	}
	code := strings.ToLower(*style.CustomNumFmt)
	letters := formatLiterals.ReplaceAllString(code, "")
	switch hasClock := strings.ContainsAny(letters, "hs"); {
	case elapsedFormat.MatchString(code):
		return markOfDuration
	case hasClock && strings.ContainsAny(letters, "yd"):
		return markOfMoment
	case hasClock:
		return markOfClock
	case strings.ContainsAny(letters, "ymd"):
		return markOfDate
	}
	return ""
}

// cellText writes a marked number as the moment that it is. A format may hide a
// date or a time of day, which is kept all the same.
func (w *Workbook) cellText(cell string) []byte {
	number, _, _ := strings.Cut(cell, "\ue000")
	mark := cell[len(number):]
	if mark != markOfDate && mark != markOfMoment && mark != markOfClock && mark != markOfDuration {
		return []byte(cell)
	}
	const lastDay = 2958465 // 9999-12-31
	days, err := strconv.ParseFloat(number, 64)
	if err != nil || days < 0 || days >= lastDay+1 {
		return []byte(number)
	}
	millis := int64(math.Round(days * secondsPerDay * 1000))
	start := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		start = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 { // Excel counts a 29 February 1900
		start = start.AddDate(0, 0, 1)
	}
	t := time.UnixMilli(start.UnixMilli() + millis).UTC()
	switch {
	case mark == markOfDuration:
		return t.AppendFormat(fmt.Appendf(nil, "%02d", millis/time.Hour.Milliseconds()), ":04:05.999")
	case mark == markOfClock && days < 1:
		return t.AppendFormat(nil, isoTime)
	case mark == markOfDate && millis%(secondsPerDay*1000) == 0:
		return t.AppendFormat(nil, time.DateOnly)
	}
	return t.AppendFormat(nil, isoTimestamp)
}
