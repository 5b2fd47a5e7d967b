package translate

import (
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/lists"
)

var textFunctions = map[string]function{
	"LOWER REVERSE": sameName(text, "t"),
	"UPPER":         form(text, "t", "sf_upper($1)"),
	"LEN LENGTH CHAR_LENGTH CHARACTER_LENGTH": custom(1, 1, func(_ *parser, c *call) node {
		if c.args[0].kind == binary {
			return fill(whole, "octet_length($1)", c.args...)
		}
		return fill(whole, "length($1)", asText(c.args[0]))
	}),
	"OCTET_LENGTH": form(whole, "a", "octet_length(sf_bytes($1))"),
	"BIT_LENGTH":   form(whole, "a", "(8 * octet_length(sf_bytes($1)))"),
	"CONCAT": custom(1, many, func(_ *parser, c *call) node {
		return node{sql: "(" + joined(lists.Map(c.args, asText), " || ") + ")", kind: text}
	}),
	"CONCAT_WS": custom(2, many, func(_ *parser, c *call) node {
		return fill(text, "sf_join($*)", fill(unknown, "sf_complete([$*])", lists.Map(c.args[1:], asText)...), asText(c.args[0]))
	}),
	"TRIM":                 form(text, "tt", "trim($1, ' ')", "trim($*)"),
	"LTRIM":                form(text, "tt", "ltrim($1, ' ')", "ltrim($*)"),
	"RTRIM":                form(text, "tt", "rtrim($1, ' ')", "rtrim($*)"),
	"LPAD":                 form(text, "tit", "lpad($1, $2, ' ')", "lpad($*)"),
	"RPAD":                 form(text, "tit", "rpad($1, $2, ' ')", "rpad($*)"),
	"LEFT RIGHT":           custom(2, 2, endOfText),
	"SUBSTR SUBSTRING":     custom(2, 3, substring),
	"REPLACE":              form(text, "ttt", "replace($1, $2, '')", "replace($*)"),
	"TRANSLATE":            sameName(text, "ttt"),
	"REPEAT":               sameName(text, "ti"),
	"SPACE":                form(text, "i", "repeat(' ', $1)"),
	"INSERT":               form(text, "tiit", "sf_insert($*)"),
	"INITCAP":              form(text, "tt", `sf_initcap($1, concat(chr(9), chr(10), chr(13), ' !?@"^#$&~_,.:;+-*%/|\[](){}<>'))`, "sf_initcap($*)"),
	"CONTAINS":             sameName(boolean, "tt"),
	"STARTSWITH":           form(boolean, "tt", "starts_with($*)"),
	"ENDSWITH":             form(boolean, "tt", "ends_with($*)"),
	"LIKE":                 form(boolean, "tt", "(($1) LIKE ($2))"),
	"ILIKE":                form(boolean, "tt", "(($1) ILIKE ($2))"),
	"POSITION CHARINDEX":   form(whole, "tti", "strpos($2, $1)", "sf_position($*)"),
	"SPLIT":                form(variant, "tt", "to_json(sf_split($*))"),
	"SPLIT_PART":           form(text, "tti", "sf_split_part($*)"),
	"STRTOK":               form(text, "tti", "sf_tokens($1, ' ')[1]", "sf_tokens($*)[1]", "sf_tokens($1, $2)[$3]"),
	"STRTOK_TO_ARRAY":      form(variant, "tt", "to_json(sf_tokens($1, ' '))", "to_json(sf_tokens($*))"),
	"ASCII":                sameName(whole, "t"),
	"UNICODE":              form(whole, "t", "ascii($1)"),
	"CHR CHAR":             form(text, "i", "chr($1)"),
	"EDITDISTANCE":         form(whole, "tti", "sf_edits($*)", "sf_least(sf_edits($1, $2), $3)"),
	"MD5 MD5_HEX":          custom(1, 1, digest(text, "md5($1)")),
	"MD5_BINARY":           custom(1, 1, digest(binary, "unhex(md5($1))")),
	"SHA1 SHA1_HEX":        custom(1, 1, digest(text, "sha1($1)")),
	"SHA1_BINARY":          custom(1, 1, digest(binary, "unhex(sha1($1))")),
	"SHA2 SHA2_HEX":        custom(1, 2, digest(text, "sha256($1)")),
	"SHA2_BINARY":          custom(1, 2, digest(binary, "unhex(sha256($1))")),
	"HEX_ENCODE":           form(text, "a", "hex(sf_bytes($1))"),
	"HEX_DECODE_STRING":    form(text, "t", "decode(unhex($1))"),
	"HEX_DECODE_BINARY":    form(binary, "t", "unhex($1)"),
	"BASE64_ENCODE":        form(text, "a", "to_base64(sf_bytes($1))"),
	"BASE64_DECODE_STRING": form(text, "t", "decode(from_base64($1))"),
	"BASE64_DECODE_BINARY": form(binary, "t", "from_base64($1)"),
}

// endOfText gives nothing for a negative count, where DuckDB counts from the other end.
func endOfText(_ *parser, c *call) node {
	args := convert(c.args, "ti")
	if count, isConstant := args[1].integer(); !isConstant || count < 0 {
		args[1] = args[1].wrap(whole, "sf_greatest($1, 0)")
	}
	return fill(text, strings.ToLower(c.name)+"($*)", args...)
}

func substring(_ *parser, c *call) node {
	args := convert(c.args, "tii")
	start, _ := args[1].integer()
	if length, isConstant := c.or(2, integerNode(0)).integer(); start > 0 && isConstant && length >= 0 {
		return fill(text, "substr($*)", args...)
	}
	if len(args) == 2 {
		return fill(text, "sf_text_from($*)", args...)
	}
	return fill(text, "left(sf_text_from($1, $2), sf_greatest($3, 0))", args...)
}

func digest(result kind, template string) func(*parser, *call) node {
	return func(p *parser, c *call) node {
		if len(c.args) == 2 && p.constantInteger(c, 1, "size") != 256 {
			p.refuse("%s of a size other than 256", c.name)
		}
		if n := c.args[0]; n.kind == text || n.kind == binary {
			return fill(result, template, n)
		}
		return fill(result, template, c.args[0].wrap(binary, "sf_bytes($1)"))
	}
}

var patternFunctions = map[string]function{
	"REGEXP_LIKE RLIKE": custom(2, 3, func(p *parser, c *call) node {
		return fill(boolean, "regexp_full_match($*)", asText(c.args[0]), p.pattern(c, 2))
	}),
	"REGEXP_COUNT": custom(2, 4, func(p *parser, c *call) node {
		return fill(whole, "len(regexp_extract_all($*))", subjectFrom(c, 2), p.pattern(c, 3))
	}),
	"REGEXP_SUBSTR": custom(2, 6, func(p *parser, c *call) node {
		return fill(text, "$1[$2]", p.matches(c), asInteger(c.or(3, integerNode(1))))
	}),
	"REGEXP_SUBSTR_ALL REGEXP_EXTRACT_ALL": custom(2, 6, func(p *parser, c *call) node {
		return fill(variant, "to_json(list_slice($1, $2, -1))", p.matches(c), asInteger(c.or(3, integerNode(1))))
	}),
	"REGEXP_INSTR": custom(2, 7, func(p *parser, c *call) node {
		if p.captureGroup(c, 5) != 0 {
			p.refuse("REGEXP_INSTR of a group")
		}
		return fill(whole, "sf_regexp_instr($*)", asText(c.args[0]), p.pattern(c, 5),
			asInteger(c.or(2, integerNode(1))), asInteger(c.or(3, integerNode(1))), asInteger(c.or(4, integerNode(0))))
	}),
	"REGEXP_REPLACE": custom(2, 6, func(p *parser, c *call) node {
		subject, pattern, replacement := asText(c.args[0]), p.pattern(c, 5), asText(c.or(2, stringNode("")))
		position, occurrence := asInteger(c.or(3, integerNode(1))), asInteger(c.or(4, integerNode(0)))
		if position.value == "1" && occurrence.value == "0" {
			return fill(text, "regexp_replace($*, 'g')", subject, pattern, replacement)
		}
		return fill(text, "sf_regexp_replace($*)", subject, pattern, replacement, position, occurrence)
	}),
}

func subjectFrom(c *call, position int) node {
	if start := c.or(position, integerNode(1)); start.value != "1" {
		return fill(text, "substr($*)", asText(c.args[0]), asInteger(start))
	}
	return asText(c.args[0])
}

func (p *parser) matches(c *call) node {
	return fill(unknown, "regexp_extract_all($*)", subjectFrom(c, 2), p.pattern(c, 4), integerNode(p.captureGroup(c, 4)))
}

// pattern puts the call's parameters into its pattern. Of c and i, the last one counts.
func (p *parser) pattern(c *call, parameters int) node {
	pattern, flags := asText(c.args[1]), ""
	if parameters >= len(c.args) {
		return pattern
	}
	for _, flag := range p.constantText(c, parameters, "parameter string") {
		switch flag {
		case 'c':
			flags = strings.ReplaceAll(flags, "i", "")
		case 'i', 'm', 's':
			flags += string(flag)
		case 'e':
		default:
			p.fail("%s has no parameter %q: use c, i, m, e or s", c.name, flag)
		}
	}
	switch {
	case flags == "":
		return pattern
	case pattern.isString():
		return stringNode("(?" + flags + ")" + pattern.value)
	}
	return pattern.wrap(text, "'(?"+flags+")' || $1")
}

// captureGroup is the group that a call asks for, by its number or by the parameter e.
func (p *parser) captureGroup(c *call, parameters int) int {
	switch {
	case len(c.args) > parameters+1:
		return p.constantInteger(c, parameters+1, "group")
	case len(c.args) <= parameters || !strings.Contains(p.constantText(c, parameters, "parameter string"), "e"):
		return 0
	}
	if compiled, err := regexp.Compile(c.args[1].value); c.args[1].isString() && err == nil {
		return min(compiled.NumSubexp(), 1)
	}
	return 1
}
