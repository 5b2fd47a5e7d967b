package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func testScope() Scope {
	return Scope{
		Variables: Values{
			"name": {Text: "O'Brien"}, "day": {Text: "2026-01-02"}, "quote": {Text: `a"b`}, "nested": {Text: "${day}"},
			"n": {Text: "4", Type: Number}, "big": {Text: "12345678901234567890", Type: Number},
		},
		Secret: func(name string) (string, error) {
			if name != "key" {
				return "", fmt.Errorf("no secret %s", name)
			}
			return "p@ss w/d", nil
		},
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"${ name } $T{x} $":                  "O'Brien $T{x} $",
		"${n + 1} ${n / 8} ${big}":           "5 0.5 12345678901234567890",
		"${day.replace(/[-'}/]/g, '_')}":     "2026_01_02",
		`${n > 3 ? "}" : '{'}${({a: 1}).a}`:  "}1",
		"${n /* it's } */ / 2}":              "2",
		"${'a'.localeCompare('b')}":          "-1",
		"${nested}":                          "${day}",
		`${"$"}{x}${null}`:                   "${x}",
		"${secret.key} x://u:${secret.key}@": "p@ss w/d x://u:p%40ss%20w%2Fd@",
	} {
		x := Expansion{Scope: testScope()}
		if got, err := x.Text(text); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"${namx}":       `did you mean "name"?`,
		"${dya.trim()}": `unknown variable "dya"`,
		"${name":        "no closing",
		"${}":           "is empty",
		"${1 +}":        "not a JavaScript expression",
		"${new Date(0).toLocaleDateString('en-CA')}":             "takes no locale",
		"${n.toLocaleString('en-US')}":                           "takes no locale",
		"${name.localeCompare('a', undefined, {numeric: true})}": "takes no locale",
		"${name.nope}":                "is undefined",
		"${name.nope()}":              "TypeError",
		"${'' + secret.other}":        "no secret other",
		"${(function f() { f() })()}": "calls itself",
	} {
		x := Expansion{Scope: testScope()}
		if _, err := x.Text(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestSizesAreBounded(t *testing.T) {
	for source, want := range map[string]string{
		"'" + strings.Repeat("x", longestSource-9) + "'.length": "16375",
		strings.Repeat("1+", longestSource/2) + "1":             "longer than 16 KiB",
		"'ab'.repeat(2).padStart(5, 0).padEnd(6) + 1":           "0abab 1",
		"'ab'.repeat(n * 1e9)":                                  "more than 64 MiB",
		"day.padEnd(3e9)":                                       "more than 64 MiB",
		"[[1, [2]], 3].flat().length":                           "3",
		"(a => (a.push(a), a.flat(Infinity).length))([])":       "1",
	} {
		got, err := testScope().Eval(source)
		if got != want && (err == nil || len(want) < 10 || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.40s = %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestRunawayValuesAreRefused(t *testing.T) {
	scope := testScope()
	scope.TimeLimit = time.Minute // so that a busy machine meets the same limit
	for source, want := range map[string]error{
		"(s => { for (;;) s += s })(day)":                           errLongText,
		"Array(99).fill().reduce(s => s + '' + s, 'é')":             errLongText,
		"[]?.concat(Array(99).fill())?.reduce(s => s + s, day)":     errLongText,
		"Array(1e3).join('x'.repeat(1e5))":                          errLongText,
		"Array(1e3).fill('x'.repeat(1e5))":                          errLongText,
		"Array(1e9).fill(0)":                                        errLongArray,
		"[...new Array(n * 1e8).keys()]":                            errLongArray,
		"Array.from({length: 1e9})":                                 errLongArray,
		"(a => (a[1e9] = 1, a.fill(0)))([])":                        errLongArray,
		"new Float64Array(1e10)":                                    errLongArray,
		"Array(2e3).fill().reduce(inner => [inner], []).toString()": errDeepValue,
		"(s => s.replaceAll('x', s))('x'.repeat(1e5))":              errLongText,
		"'x'.repeat(1e5).replace(/x/g, \"$'\")":                     errLongText,
		"(s => s.replace(/x/g, () => s))('x'.repeat(1e5))":          errLongText,
		"'x'.repeat(6e7).split('')":                                 errLongArray,
		"''.concat(...Array(1e4).fill('x'.repeat(1e7)))":            errLongText,
		"[].concat(...Array(1e5).fill(Array(1e5).fill(0)))":         errLongArray,
		"Array(1e5).fill(Array(1e5).fill(0)).flat()":                errLongArray,
		"Array(1e5).fill().flatMap(() => Array(3e6))":               errLongArray,
		"JSON.stringify(Array(1e5).fill('x'.repeat(1e6)))":          errLongText,
		"JSON.stringify(Array(2e3).fill().reduce(a => ({a}), 1))":   errDeepValue,
		"JSON.parse('['.repeat(5e7))":                               errDeepValue,
	} {
		if _, err := scope.Eval(source); err == nil || !strings.HasSuffix(err.Error(), ": "+want.Error()) {
			t.Errorf("%s: got %v, want %v", source, err, want)
		}
	}
}

func TestChecksOfSizeChangeNoResult(t *testing.T) {
	for source, want := range map[string]string{
		"[null?.a().b.c(), day?.trim().slice(0, 2 + 2), (day?.at)?.call(day, 0)]":                           ",2026,2",
		"(([a, b = a + 1], ...c) => { var d = `${a}${b}`; d += c; return d })([1], 3, 4)":                   "123,4",
		"new (class extends Array { f() { return super.join('-') + this.length } })(1, 2).f()":              "1-22",
		"String.raw`a${n + 1}\\n` + (x => x + 1)":                                                           `a5\nx => x + 1`,
		"[Array.from('ab'), Array.from({length: 2}, (_, i) => i), Array.isArray([])].join(';')":             "a,b;0,1;true",
		"(a => [a, a instanceof Uint8Array, Uint8Array.from([3])])(new Uint8Array(2))":                      "0,0,true,3",
		"(a => (a.push(a), a.join()))([1])":                                                                 "1,",
		"['a-b'.replace(/(a)-(b)/, '$2$1'), 'aa'.replaceAll('a', (m, at) => m + at), 'a'.replace('a')]":     "ba,a0a1,undefined",
		"'ab'.repeat(1e4).replace(/(a)/y, '<$1>').slice(0, 5)":                                              "<a>ba",
		"[[1].concat([2], 3), 'a'.concat(1), 'a b c'.split(' ', 2), [1, 2].flatMap(x => [x, x])].join(';')": "1,2,3;a1;a,b;1,1,2,2",
		"JSON.stringify([{a: 1, b: undefined, c: new Date(0)}, NaN]) + JSON.stringify({a: 1, b: 2}, ['b'])": `[{"a":1,"c":"1970-01-01T00:00:00.000Z"},null]{"b":2}`,
		"JSON.stringify({a: 1}, function (k, v) { return k ? this[k] + v : v }, 1)":                         "{\n \"a\": 2\n}",
		"JSON.parse(JSON.stringify(Array(2e3).fill(['[']))).length":                                         "2000",
		"(() => { try { 'a'.replace('a', () => { throw 7 }) } catch (e) { return e } })()":                  "7",
	} {
		if got, err := testScope().Eval(source); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestGridsAreBounded(t *testing.T) {
	for want, c := range map[string]struct {
		columns int
		rows    [][]string
	}{
		"1000000 rows":    {1, make([][]string, MaxGridRows+1)},
		"512 MiB":         {1, slices.Repeat([][]string{{strings.Repeat("x", 1<<20)}}, 512)},
		"larger than the": {4000, make([][]string, 10_000)},
	} {
		if _, err := (Value{Type: Grid, Columns: make([]Column, c.columns)}).WithRows(c.rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEndlessExpressionsAreStopped(t *testing.T) {
	for _, source := range []string{"(() => { for (;;); })()", "{toString() { for (;;); }}"} {
		if _, err := (Scope{TimeLimit: time.Millisecond}).Eval(source); err == nil || !strings.Contains(err.Error(), "did not finish") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestSQLEscapesOnlyInsideQuotes(t *testing.T) {
	const text = `SELECT '${name}', "${quote}", '${quote}', ${n} -- it's ${day}`
	x := Expansion{Scope: testScope()}
	got, err := x.SQL(text)
	if want := `SELECT 'O''Brien', "a""b", 'a"b', 4 -- it's 2026-01-02`; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if notes := x.Notes(); len(notes) != 2 || !strings.Contains(notes[0], "${name}") {
		t.Errorf("notes: %q", notes)
	}

	if got, _ := x.SQL("1-${-n}"); got != "1- -4" {
		t.Errorf("got %q", got)
	}

	raw := Expansion{Scope: testScope()}
	raw.Scope.Raw = true
	if got, _ := raw.SQL("'${name}'"); got != "'O'Brien'" || len(raw.Notes()) > 0 {
		t.Errorf("raw: got %q, notes %q", got, raw.Notes())
	}
}

func FuzzCutLosesNothing(f *testing.F) {
	f.Add(`a ${b.replace(/[}]/, '\'}')} c`)
	f.Add(`${'\`)
	f.Fuzz(func(t *testing.T, text string) {
		before, source, after, found, _ := Cut(text)
		if found && before+"${"+source+"}"+after != text {
			t.Fatalf("got %q, %q, %q", before, source, after)
		}
	})
}

func TestGridsDatesAndSystemVariables(t *testing.T) {
	scope := Scope{Variables: Values{
		"dt": {Type: DateTime, Text: "2024-01-31 15:04:05.678901"}, "blank": {Type: DateTime}, "big": {Type: Number, Text: "9007199254740993"},
		"g":                {Type: Grid, Columns: []Column{{"code", Text}, {"n", Number}}, Rows: [][]string{{"a", "1"}, {"b", ""}}},
		"sysvar.step.rows": {Type: Number, Text: "3"},
	}}
	for source, want := range map[string]string{
		"dt":                                    "2024-01-31 15:04:05.678901",
		"'' + dt.add('months', 1)":              "2024-02-29 15:04:05.678901",
		"dt.add('minutes', -5).add('years', 1)": "2025-01-31 14:59:05.678901",
		"dt.add('weeks', 1).format('yyyy/MM/dd HH:mm:ss.SSS')":                            "2024/02/07 15:04:05.678",
		`dt.format("EEE, d MMMM yy 'at' h a, ''D'' u X")`:                                 "Wed, 31 January 24 at 3 PM, '31' 3 Z",
		"blank.parse('yyyyMMddHHmm', '202603041201')":                                     "2026-03-04 12:01:00.000",
		"blank.parse('d MMM yyyy h:mm:ss.SSS a XXX', '4 mar 2026 1:02:03.040 PM +02:00')": "2026-03-04 11:02:03.040",
		"blank.now() > dt && dt.getUTCFullYear()":                                         "2024",
		"[g.code.length, g.n[g.code.indexOf('a')] + 1, g.n[1] === null]":                  "2,2,true",
		"sysvar.step.rows + 1":                                                            "4",
		"big > 0":                                                                         "true",
		"big + 1":                                                                         "calculate with it in SQL",
		"sysvar.step.row + 1":                                                             `did you mean "sysvar.step.rows"`,
		"g":                                                                               "is a GRID",
		"g.code[0] * 2":                                                                   "not a number",
		"blank.add('days', 1)":                                                            "the DATETIME is blank",
		"dt.add('fortnights', 1)":                                                         "unknown unit",
		"dt.format('qq')":                                                                 "not a part of a date pattern",
		"dt.parse('yyyy-MM-dd', '2026-02-30')":                                            "is not a date of the pattern",
	} {
		got, err := scope.Eval(source)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestADateTimesPartsAreInUTC(t *testing.T) {
	local := time.Local
	time.Local = time.FixedZone("west", -5*3600)
	t.Cleanup(func() { time.Local = local })
	scope := Scope{Variables: Values{"d": {Type: DateTime, Text: "2026-01-01"}}}
	got, err := scope.Eval("[d.getFullYear(), d.getMonth(), d.getDate(), d.getDay(), d.getHours(), new Date(0).getHours()]")
	if want := "2026,0,1,4,0,19"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestValuesKeepTheirMeaningInSQL(t *testing.T) {
	x := Expansion{Scope: Scope{Variables: Values{"who": {Text: "O'Brien"}, "none": {Type: Number}}}}
	for text, want := range map[string]string{
		"DO $$ BEGIN PERFORM '${who}'; END $$": "DO $$ BEGIN PERFORM 'O''Brien'; END $$",
		"SELECT $$it's ${who}$$":               "SELECT $$it's O'Brien$$",
		"10 - ${none} + t${none} + '${none}'":  "10 - NULL + t + ''",
	} {
		if got, err := x.SQL(text); got != want || err != nil {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
	if _, err := x.Scope.Test("who = 'x'"); err == nil {
		t.Error("an assignment passed for a comparison")
	}
}
