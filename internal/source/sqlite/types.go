package sqlite

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

var (
	// textAffinity matches the types whose columns store numbers as text.
	textAffinity = regexp.MustCompile(`(?i)CHAR|CLOB|TEXT`)
	decimalType  = regexp.MustCompile(`^(?:DECIMAL|DEC|NUMERIC|NUMBER)\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)`)
)

// kinds go by whole words where SQLite goes by substrings: a POINT is no integer.
var kinds = []struct {
	declared *regexp.Regexp
	kind     change.Kind
}{
	{regexp.MustCompile(`\b(TINY|SMALL|MEDIUM|BIG|U)?INT(EGER|\d+)?\b`), change.Int64},
	{textAffinity, change.Text},
	{regexp.MustCompile(`\b(REAL|FLOAT\d*|DOUBLE)\b`), change.Float64},
	{regexp.MustCompile(`\b((TINY|MEDIUM|LONG)?BLOB|(VAR)?BINARY|BYTEA)\b`), change.Bytes},
	{regexp.MustCompile(`^BOOL(EAN)?$`), change.Bool},
	{regexp.MustCompile(`^(TIMESTAMPTZ|DATETIMEOFFSET|TIMESTAMP WITH TIME ZONE)\b`), change.TimestampTZ},
	{regexp.MustCompile(`^(DATETIME2?|TIMESTAMP)\b`), change.Timestamp},
	{regexp.MustCompile(`^DATE$`), change.Date},
	{regexp.MustCompile(`^TIME(\(\d\))?$`), change.Time},
	{regexp.MustCompile(`^JSON$`), change.JSON},
}

// typeOf maps a declared type. Text takes the rest: no type, an unknown one,
// and a NUMERIC that does not say how many digits it has.
func typeOf(declared string) change.Type {
	t := change.Type{Kind: change.Text, Native: declared, Vendor: "sqlite"}
	declared = strings.ToUpper(strings.Join(strings.Fields(declared), " "))
	if m := decimalType.FindStringSubmatch(declared); m != nil {
		precision, _ := strconv.Atoi(m[1])
		scale, _ := strconv.Atoi(m[2]) // zero if left out
		if precision > 0 && precision <= change.MaxPrecision && scale <= precision {
			t.Kind, t.Precision, t.Scale = change.Decimal, precision, scale
		}
		return t
	}
	for _, k := range kinds {
		if k.declared.MatchString(declared) {
			t.Kind = k.kind
			break
		}
	}
	return t
}

// keepsValuesApart reports whether values that differ in SQLite still differ
// here, as a key's must. In a column without a type 1 and '1' do not, nor do
// two spellings of one time.
func keepsValuesApart(t change.Type) bool {
	return t.Kind.IsNumber() || t.Kind == change.Bytes || t.Kind == change.Text && t.Native != "" && t.Native != "ANY"
}
