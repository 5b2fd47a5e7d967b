package translate

import (
	"slices"
	"strconv"
	"strings"
)

// dateElements are the elements of a format with strftime's codes, longer ones
// first. Those in braces have no code.
var dateElements = [][2]string{
	{"YYYY", "%Y"}, {"YY", "%y"}, {"MMMM", "%B"}, {"MON", "%b"}, {"MM", "%m"}, {"DD", "%d"}, {"DY", "%a"},
	{"HH24", "%H"}, {"HH12", "%I"}, {"HH", "%H"}, {"AM", "%p"}, {"PM", "%p"}, {"MI", "%M"}, {"SS", "%S"},
	{"FF0", "{0}"}, {"FF1", "{1}"}, {"FF2", "{2}"}, {"FF3", "%g"}, {"FF4", "{4}"}, {"FF5", "{5}"}, {"FF6", "%f"},
	{"FF7", "{7}"}, {"FF8", "{8}"}, {"FF9", "%n"}, {"FF", "%n"},
	{"TZH:TZM", "{:}"}, {"TZHTZM", "{z}"}, {"TZH", "{h}"}, {"UUUU", "%Y"},
}

// dateCodes cuts a format into codes and single characters of text.
func dateCodes(format string) (codes []string) {
	for quoted := false; format != ""; {
		code, length := strings.ReplaceAll(format[:1], "%", "%%"), 1
		if code == `"` {
			quoted, code = !quoted, ""
		}
		for _, element := range dateElements {
			if name := element[0]; !quoted && len(format) >= len(name) && strings.EqualFold(format[:len(name)], name) {
				code, length = element[1], len(name)
				break
			}
		}
		codes, format = append(codes, code), format[length:]
	}
	return codes
}

func hasNoCode(code string) bool { return len(code) == 3 }

func (p *parser) printMoment(value node, format string) node {
	switch value.kind {
	case date, timestamp, zoned:
	case text:
		value = asMoment(value)
	default:
		value = value.wrap(timestamp, "sf_printable($1)")
	}
	// Each piece is a template for the value.
	var pieces []string
	plain := ""
	flush := func() {
		if plain != "" {
			pieces, plain = append(pieces, "strftime(\x00, "+literal(plain)+")"), ""
		}
	}
	for _, code := range dateCodes(format) {
		if !hasNoCode(code) {
			plain += code
			continue
		}
		flush()
		pieces = append(pieces, map[string]string{"{:}": "sf_offset(\x00, ':')", "{z}": "sf_offset(\x00, '')", "{h}": "left(sf_offset(\x00, ''), 3)"}[code])
		if count, err := strconv.Atoi(code[1:2]); err == nil {
			pieces[len(pieces)-1] = "left(strftime(\x00, '%n'), " + strconv.Itoa(count) + ")"
		}
	}
	switch flush(); len(pieces) {
	case 0:
		p.refuse("empty format")
	case 1:
		return node{sql: strings.Replace(pieces[0], "\x00", value.argument(), 1), kind: text}
	}
	return once(text, node{sql: value.sql}, func(name string) string { return strings.ReplaceAll(strings.Join(pieces, " || "), "\x00", name) })
}

func (p *parser) parseMoment(value node, format string, to kind, try bool) node {
	codes, hasZone := dateCodes(format), false
	twelveHours := strings.Contains(strings.Join(codes, ""), "%p")
	for i, code := range codes {
		switch {
		case code == "{:}" || code == "{z}" || code == "{h}":
			codes[i], hasZone = "%z", true
		case hasNoCode(code) || code == "%g" || code == "%f":
			codes[i] = "%n" // the number of digits binds only in print
		case code == "%H" && twelveHours:
			codes[i] = "%I"
		}
	}
	pattern := strings.Join(codes, "")
	if pattern == "" {
		p.refuse("empty format")
	}
	if value = asText(value); hasZone && to != zoned {
		// Without a zone of its own, the result is the wall clock as it is written.
		value, pattern = value.wrap(text, "sf_without_offset($1)"), strings.TrimSpace(strings.ReplaceAll(pattern, "%z", ""))
	}
	if hasZone && to == zoned {
		pattern = strings.ReplaceAll(pattern, "%n", "%f")
	}
	patterns := literal(pattern)
	if shorter := strings.NewReplacer(".%n", "", ".%f", "").Replace(pattern); shorter != pattern {
		patterns = "[" + patterns + ", " + literal(shorter) + "]"
	}
	name := "strptime"
	if try {
		name = "try_strptime"
	}
	parsed := node{sql: name + "(sf_dateful(" + value.argument() + "), " + patterns + ")"}
	if !hasZone || to != zoned {
		parsed = parsed.wrap(timestamp, "CAST($1 AS TIMESTAMP)")
	}
	if slices.Contains(codes, "%y") {
		parsed = parsed.wrap(parsed.kind, "sf_century($1)")
	}
	if to == timestamp {
		return parsed
	}
	return parsed.wrap(to, "CAST($1 AS "+momentTypes[to]+")")
}
