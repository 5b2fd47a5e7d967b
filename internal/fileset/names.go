package fileset

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/datafile"
)

const separators = "_-. ()"

var (
	// serial is a part of a name that tells one delivery from the next: an id,
	// a date, a time or a number that stands apart, or a date that does not.
	serial = regexp.MustCompile(`(?i)[_. (-]*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(-c?\d+)?|` +
		`(^|[_. (-]+)(part[_-]?)?\d+([_.: -]\d+|t\d+)*z?(\)|$|[_. -])|\d{6,}([_.: -]\d+|t\d+)*z?$`)
	// chunk is how Spark, Snowflake, Redshift and others name the pieces of a table.
	chunk = regexp.MustCompile(`(?i)^(part-\d+|(part|data|chunk|file)[_-]?\d[\d_-]*$|\d+_part_\d+$)`)
)

// withoutSerials is what the names of a series have in common.
func withoutSerials(stem string) string {
	for {
		shorter := strings.Trim(serial.ReplaceAllStringFunc(stem, func(part string) string {
			if end := part[len(part)-1:]; strings.ContainsAny(end, "_-. ") {
				return end
			}
			return ""
		}), separators)
		if shorter == stem {
			return stem
		}
		stem = shorter
	}
}

// tableOf names the table of a file in a folder or a glob. The name depends on
// no other file, so it stays the same as more of them arrive.
func tableOf(location, pattern string) string {
	stem, _ := datafile.SplitName(location)
	glob := path.Base(pattern)
	if start := literalStart(glob, true); start != glob && strings.Trim(start, separators) != "" {
		stem = strings.TrimRight(start, separators) + "-0" // as if it were a file of the series
	}
	if name := withoutSerials(stem); name != "" && !chunk.MatchString(stem) {
		return name
	}
	folders := strings.Split(path.Dir(location), "/")
	for _, name := range slices.Backward(folders) {
		if name = withoutSerials(name); name != "" && !strings.ContainsAny(name, "=:") {
			return name
		}
	}
	return "files"
}

// Partitions gives the columns that folders such as year=2026 stand for.
func Partitions(name string) (columns, values []string) {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		column, value, found := strings.Cut(folder, "=")
		if !found || column == "" {
			continue
		}
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		columns, values = append(columns, column), append(values, value)
	}
	return columns, values
}

// Continues reports whether a path may be a new one for the file at an old one, as after
// it was packed, archived or rotated: it keeps the old name, and all its folders' numbers.
func Continues(old, name string) bool {
	oldStem, _ := datafile.SplitName(old)
	stem, _ := datafile.SplitName(name)
	rest := digits.FindAllString(withoutExtensions(name), -1)
	for _, number := range digits.FindAllString(withoutExtensions(old), -1) {
		i := slices.Index(rest, number)
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return strings.Contains(stem, oldStem)
}

func withoutExtensions(name string) string {
	stem, _ := datafile.SplitName(name)
	return path.Join(path.Dir(name), stem)
}
