package translate

import (
	"fmt"
	"strconv"
	"strings"
)

// dataType is one of Snowflake's types as DuckDB stores it.
type dataType struct {
	sql  string
	kind kind
	// array tells ARRAY from the other variants.
	array bool
	// length is that of text, or 0 for any.
	length int
}

var dataTypes = byEachName(map[string]dataType{
	"NUMBER DECIMAL DEC NUMERIC":                                           {sql: "DECIMAL(38,0)", kind: decimal},
	"INT INTEGER BIGINT SMALLINT TINYINT BYTEINT":                          {sql: "BIGINT", kind: whole},
	"FLOAT FLOAT4 FLOAT8 DOUBLE REAL":                                      {sql: "DOUBLE", kind: float},
	"VARCHAR VARCHAR2 CHAR CHARACTER NCHAR NVARCHAR NVARCHAR2 STRING TEXT": {sql: "VARCHAR", kind: text},
	"BINARY VARBINARY":                                                     {sql: "BLOB", kind: binary},
	"BOOLEAN":                                                              {sql: "BOOLEAN", kind: boolean},
	"DATE":                                                                 {sql: "DATE", kind: date},
	"TIME":                                                                 {sql: "TIME", kind: clock},
	"TIMESTAMP DATETIME TIMESTAMP_NTZ TIMESTAMPNTZ":                        {sql: "TIMESTAMP", kind: timestamp},
	"TIMESTAMP_LTZ TIMESTAMPLTZ TIMESTAMP_TZ TIMESTAMPTZ": {sql: "TIMESTAMPTZ", kind: zoned},
	"VARIANT OBJECT": {sql: "JSON", kind: variant},
	"ARRAY":          {sql: "JSON", kind: variant, array: true},
})

func (p *parser) dataType() dataType {
	name := p.take(wordToken)
	t, known := dataTypes[name.value]
	switch {
	case name.is("GEOGRAPHY", "GEOMETRY", "VECTOR", "MAP", "FILE", "DECFLOAT"):
		p.refuse("type %s", name.value)
	case t.kind == variant && p.is("("):
		p.refuse("structured type %s(...)", name.value)
	case !known:
		if t.sql = name.sql; p.is("(") {
			t.sql += p.group()
		}
	}
	p.skip("PRECISION", "VARYING")
	if p.skip("(") {
		precision, scale := p.wholeNumber(), 0
		if p.skip(",") {
			scale = p.wholeNumber()
		}
		if p.expect(")"); t.kind == decimal {
			t = p.decimalType(precision, scale)
		} else if t.kind == text {
			t.length = precision
		}
	}
	if p.skip("WITH TIME ZONE", "WITH LOCAL TIME ZONE") {
		t = dataTypes["TIMESTAMP_TZ"]
	}
	p.skip("WITHOUT TIME ZONE")
	for p.skip("[ ]") {
		t = dataType{sql: t.sql + "[]"}
	}
	return t
}

func (p *parser) decimalType(precision, scale int) dataType {
	if precision < 1 || precision > 38 || scale < 0 || scale > precision {
		p.fail("NUMBER(%d,%d) is no type: it has 1 to 38 digits, of which the second number follow the point", precision, scale)
	}
	return dataType{sql: fmt.Sprintf("DECIMAL(%d,%d)", precision, scale), kind: decimal}
}

func (p *parser) wholeNumber() int {
	sign := strings.TrimSpace(p.accept("-"))
	i, err := strconv.Atoi(sign + p.take(numberToken).value)
	if err != nil {
		p.fail("expected a whole number before %s", p.found())
	}
	return i
}

func (p *parser) cast(n node, to dataType, try bool) node {
	n.constant = n.constant && to.kind != text
	switch {
	case to.kind == text:
		converted := asText(n)
		if n.kind == text {
			converted = n.wrap(text, "CAST($1 AS VARCHAR)")
		}
		if to.length > 0 {
			macro := map[bool]string{true: "sf_fitting", false: "sf_sized"}[try]
			return converted.wrap(text, macro+"($1, "+strconv.Itoa(to.length)+")")
		}
		return converted
	case to.kind.isMoment() && n.kind != to.kind:
		return toMoment(n, to.kind, try)
	case to.array:
		return asVariant(n).wrap(variant, "sf_to_array($1)")
	case to.kind == variant:
		return asVariant(n).wrap(variant, "($1)")
	case to.kind == boolean && try:
		return n.wrap(boolean, "sf_try_boolean($1)")
	case to.kind == boolean:
		return n.wrap(boolean, "sf_boolean($1)")
	case to.kind == binary && n.kind != binary:
		return p.toBinary(asText(n), "HEX", try)
	case to.kind == whole && !try:
		return asBigInteger(n)
	case to.kind.isNumber() && (n.kind == unknown || n.kind == text):
		n = n.wrap(n.kind, "sf_numeral($1)")
	}
	if try {
		return n.wrap(to.kind, "TRY_CAST($1 AS "+to.sql+")")
	}
	return n.wrap(to.kind, "CAST($1 AS "+to.sql+")")
}

func (p *parser) toBinary(n node, format string, try bool) node {
	decode := map[string]string{"HEX": "unhex", "BASE64": "from_base64", "UTF-8": "encode", "UTF8": "encode"}[strings.ToUpper(format)]
	if decode == "" {
		p.refuse("binary format %q", format)
	}
	if try {
		return once(binary, n, func(name string) string { return "try(" + decode + "(" + name + "))" })
	}
	return n.wrap(binary, decode+"($1)")
}
