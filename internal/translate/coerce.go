package translate

import (
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/lists"
)

// These conversions are those that Snowflake makes without being asked.

func asText(n node) node {
	switch n.kind {
	case text:
		return n
	case null, boolean, whole, decimal, date:
		return n.wrap(text, "CAST($1 AS VARCHAR)")
	default:
		return n.wrap(text, "sf_text($1)")
	}
}

// asNumber leaves a column to DuckDB, which refuses one that is not a number.
func asNumber(n node) node {
	if written := strings.TrimSpace(n.value); n.isString() && written != "" && numberLength(written) == len(written) {
		converted := numberNode(written)
		converted.lead = n.lead + " "
		return converted
	}
	if n.kind == text || n.kind == variant {
		return n.wrap(float, "CAST($1 AS DOUBLE)")
	}
	return n
}

// asInteger serves DuckDB's functions, which take no DECIMAL for a count.
func asInteger(n node) node {
	if n.constant && n.kind == whole {
		return n
	}
	return n.wrap(whole, "CAST($1 AS INTEGER)")
}

func asBigInteger(n node) node {
	switch n.kind {
	case unknown, variant, float, number, text:
		return n.wrap(whole, "sf_integer($1)")
	default:
		return n.wrap(whole, "CAST($1 AS BIGINT)")
	}
}

func asMoment(n node) node {
	switch {
	case n.kind.isMoment():
		return n
	case n.kind == text || n.kind == null:
		return toMoment(n, timestamp, false)
	}
	return n.wrap(moment, "sf_moment($1)")
}

func asDate(n node) node { return toMoment(n, date, false) }

func asVariant(n node) node {
	switch {
	case n.kind == variant && n.column == nil:
		return n
	case n.kind == null:
		return n.wrap(variant, "CAST($1 AS JSON)")
	case n.kind == text || n.kind == whole || n.kind == boolean:
		return n.wrap(variant, "to_json($1)")
	}
	return n.wrap(variant, "sf_variant($1)")
}

var momentTypes = map[kind]string{date: "DATE", clock: "TIME", timestamp: "TIMESTAMP", zoned: "TIMESTAMPTZ"}

// toMoment converts as a cast does, which reads text in any of the AUTO formats.
func toMoment(n node, to kind, try bool) node {
	switch name := momentTypes[to]; {
	case n.kind == to:
		return n
	case to == zoned && n.instant != "":
		return asInstant(n)
	case n.kind == zoned && to == clock:
		return n.wrap(to, "CAST(CAST($1 AS TIMESTAMP) AS TIME)")
	case n.kind.isMoment() && to != clock, n.kind == null, n.isString() && to != clock && isISO(n.value):
		return n.wrap(to, "CAST($1 AS "+name+")")
	case try:
		return n.wrap(to, "sf_try_"+strings.ToLower(name)+"($1)")
	default:
		return n.wrap(to, "sf_"+strings.ToLower(name)+"($1)")
	}
}

// asInstant undoes a CONVERT_TIMEZONE, for a use that its wall clock would mislead.
func asInstant(n node) node {
	if n.instant == "" {
		return n
	}
	return node{lead: n.lead, sql: n.instant, kind: zoned}
}

// inOrder is what a value sorts by. DuckDB would sort a variant by its JSON text.
func inOrder(n node) node {
	if n.kind != variant {
		return n
	}
	return asVariant(n).wrap(unknown, "sf_rank($1)")
}

func isISO(value string) bool {
	return slices.ContainsFunc([]string{time.DateOnly, time.DateTime}, func(layout string) bool {
		_, err := time.Parse(layout, value)
		return err == nil
	})
}

// toward converts a variant or text to the kind of what it is set beside.
func toward(n node, other kind) node {
	switch {
	case n.kind != variant && n.kind != text:
		return n
	case other == text:
		return asText(n)
	case other == boolean:
		return n.wrap(boolean, "sf_boolean($1)")
	case other.isNumber() && n.constant:
		return asNumber(n)
	case other.isNumber():
		return n.wrap(float, "CAST($1 AS DOUBLE)")
	case other == moment:
		return toMoment(n, timestamp, false)
	case other.isMoment():
		return toMoment(n, other, false)
	}
	return n
}

// longestModel bounds the text that is written a second time for its type, which nesting would multiply.
const longestModel = 300

// unrounded keeps the fraction of text that is compared with a number. DuckDB
// would cast the text to the number's type, and so find '0.4' equal to 0.
func unrounded(n, other node) node {
	if n.kind == unknown && other.kind.isNumber() {
		return n.wrap(unknown, "sf_number($1)")
	}
	if n.kind == unknown && other.kind == unknown && n.isValue() && other.isValue() && len(other.sql) <= longestModel {
		return n.wrap(unknown, "sf_beside($1, "+other.sql+")")
	}
	if n.kind == unknown && other.kind == text && !other.constant {
		return n.wrap(unknown, "sf_beside($1, '')")
	}
	if n.isString() && other.kind == unknown && other.column != nil {
		if written := asNumber(n); written.constant && written.kind != whole {
			return node{lead: n.lead, sql: "sf_text_or_number(" + n.sql + ", " + written.sql + ", " + other.sql + ")", kind: unknown}
		}
	}
	return n
}

// commonKind is the kind that values take when they meet. Text gives way to all but a variant.
func commonKind(nodes []node) kind {
	rank := func(k kind) int { return slices.Index([]kind{text, variant, unknown, null}, k) }
	common := null
	for _, n := range nodes {
		switch {
		case n.kind == common:
		case n.kind.isNumber() && common.isNumber():
			common = number
		case n.kind.isMoment() && common.isMoment():
			common = moment
		case rank(n.kind) < rank(common):
			common = n.kind
		}
	}
	return common
}

// unite prepares the values of which an expression gives one, and returns its kind.
func unite(branches []node) kind {
	common, open, fractional := commonKind(branches), 0, 0
	for i := range branches {
		branches[i] = toward(branches[i], common)
		if k := branches[i].kind; k == unknown {
			open++
		}
		if mayBeDecimal(branches[i]) {
			fractional++
		}
	}
	if fractional > 1 && (common == unknown || common.isNumber()) {
		copy(branches, lists.Map(branches, withRoom))
	}
	switch {
	case open == 0:
		return common
	case common.isNumber():
		return number
	}
	return unknown
}

func mayBeDecimal(n node) bool { return n.kind == unknown || n.kind == decimal || n.kind == number }

// withRoom keeps DuckDB from rounding away the fractions of the values that
// this one meets, as it does beside a DECIMAL of full width.
func withRoom(n node) node {
	if n.constant || !mayBeDecimal(n) {
		return n
	}
	return n.wrap(n.kind, "sf_mix($1)")
}
