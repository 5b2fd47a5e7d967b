// Package origin says where an event of a lake came from: what its file's path
// tells, and its place in the log as Matillion's loader writes it.
package origin

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
)

// Path is what the path of a data file or a schema tells.
type Path struct {
	// Table has its Database. Folder is the path up to the version.
	Table   change.Name
	Folder  string
	Version int64
	// Hour is zero for a schema.
	Hour time.Time
	Name string
}

// SchemaFile is the name of a version's Avro schema.
const SchemaFile = "schema.avsc"

// Parse counts a path's segments from the right, so its prefix may have any depth.
func Parse(path string) (p Path, ok bool) {
	segments := strings.Split(path, "/")
	p.Name = segments[len(segments)-1]
	count := 9
	if p.Name == SchemaFile {
		count = 5
	}
	first := len(segments) - count
	if first < 0 {
		return p, false
	}
	values, numbers := make([]string, count-1), make([]int, 0, 5)
	for i := range values {
		segment := segments[first+i]
		if values[i] = segment[strings.LastIndexByte(segment, '=')+1:]; i < 3 {
			continue
		}
		n, err := strconv.ParseUint(values[i], 10, 63)
		if err != nil {
			return p, false
		}
		numbers = append(numbers, int(n))
	}
	p.Table = change.Name{Database: unescape(values[0]), Schema: unescape(values[1]), Table: unescape(values[2])}
	p.Folder, p.Version = strings.Join(segments[:first+3], "/"), int64(numbers[0])
	if p.Name == SchemaFile {
		return p, p.Table.Table != ""
	}
	p.Hour = time.Date(numbers[1], time.Month(numbers[2]), numbers[3], numbers[4], 0, 0, 0, time.UTC)
	return p, p.Table.Table != "" && p.Hour.Year() == numbers[1] && int(p.Hour.Month()) == numbers[2] && p.Hour.Day() == numbers[3]
}

// escaped matches what a writer must escape in a folder's name. Any other % is the name's own.
var escaped = regexp.MustCompile(`%([01][0-9A-F]|7F|2F|5C|3D|25)|^%(2E|5F)`)

func unescape(name string) string {
	if !strings.Contains(name, "%") {
		return name
	}
	return escaped.ReplaceAllStringFunc(name, func(code string) string {
		c, _ := strconv.ParseUint(code[1:], 16, 8) // it matched as hex
		return string(rune(c))
	})
}
