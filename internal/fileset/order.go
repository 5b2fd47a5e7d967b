package fileset

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Order is what tells which of some files is the latest.
type Order uint8

// The orders. Names tell it best, since copying changes times.
const (
	ByTime Order = iota
	// ByTimeInDoubt is for names with dates whose readings give different orders.
	ByTimeInDoubt
	ByName
)

var digits = regexp.MustCompile(`\d+`)

// dateSpellings are those of names, the surest first. Layouts read a pattern's groups, joined.
var dateSpellings = []struct {
	pattern *regexp.Regexp
	layouts []string
}{
	{apart(`(\d{4})~(\d\d?)~(\d\d?)|(\d\d?)~(\d\d?)~(\d{4})`), []string{"2006 1 2", "2 1 2006", "1 2 2006"}},
	{apart(`(\d{8})(?:\d{4}|\d{6})?`), []string{"20060102", "02012006", "01022006"}},
	{apart(`(\d{4})~(\d\d?)`), []string{"2006 1"}},
	{apart(`(\d\d?)~(\d\d?)~(\d\d)`), []string{"06 1 2", "2 1 06", "1 2 06"}},
	{apart(`(\d{6})`), []string{"060102", "020106", "010206", "200601", "012006"}},
	// A month, quarter or week sorts as that day of its year would.
	{apart(`(\d\d?)~(\d{4})`), []string{"__2 2006"}},
}

// apart matches a pattern with no digit beside it. In that, ~ is any separator.
func apart(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\D)(?:` + strings.ReplaceAll(pattern, "~", `[._/ -]`) + `)(?:\D|$)`)
}

// datesIn gives the names' dates under each reading that suits them all.
func datesIn(names []string) (readings []map[string]time.Time) {
	const firstYear, lastYear = 1969, 2099
	for _, spelling := range dateSpellings {
		for _, layout := range spelling.layouts {
			dates := map[string]time.Time{}
			suits := !slices.ContainsFunc(names, func(name string) bool {
				groups := spelling.pattern.FindStringSubmatch(name)
				if groups == nil {
					return true
				}
				date, err := time.Parse(layout, strings.TrimSpace(strings.Join(groups[1:], " ")))
				dates[name] = date
				return err != nil || date.Year() < firstYear || date.Year() > lastYear
			})
			if suits {
				readings = append(readings, dates)
			}
		}
		if readings != nil {
			break
		}
	}
	return readings
}

// SortByAge puts the latest file last. Names that differ only in their numbers go by
// their dates, and then by those numbers.
func SortByAge[T any](items []T, fileOf func(T) File) Order {
	const longestNumber = 24
	var names []string
	padded, skeletons := map[string]string{}, map[string]bool{}
	for _, item := range items {
		name := fileOf(item).Path
		padded[name] = digits.ReplaceAllStringFunc(name, func(n string) string { return strings.Repeat("0", max(longestNumber-len(n), 0)) + n })
		names, skeletons[skeleton(name)] = append(names, name), true
	}
	by := func(dates map[string]time.Time) func(a, b string) int {
		return func(a, b string) int {
			return cmp.Or(dates[a].Compare(dates[b]), strings.Compare(padded[a], padded[b]))
		}
	}
	order, byName := ByTime, by(nil)
	if len(skeletons) == 1 {
		order = ByName
		for i, dates := range datesIn(names) {
			if i == 0 {
				byName = by(dates)
				slices.SortFunc(names, byName)
			} else if !slices.IsSortedFunc(names, by(dates)) {
				order = ByTimeInDoubt
			}
		}
	}
	slices.SortStableFunc(items, func(x, y T) int {
		a, b := fileOf(x), fileOf(y)
		if order == ByName {
			return byName(a.Path, b.Path)
		}
		return cmp.Or(a.Modified.Compare(b.Modified), byName(a.Path, b.Path))
	})
	return order
}

// Precedes reports whether a's name puts it before b, and whether it does so by an earlier date.
func Precedes(a, b string) (byName, byDate bool) {
	pair := []string{b, a}
	order := SortByAge(pair, func(name string) (f File) { f.Path = name; return f })
	if order != ByName || pair[0] == b {
		return false, false
	}
	readings := datesIn(pair)
	return true, readings != nil && readings[0][a].Before(readings[0][b])
}

func skeleton(name string) string { return digits.ReplaceAllString(withoutExtensions(name), "0") }
