package change

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func decimal(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

func of(k Kind) Type { return Type{Kind: k} }

// allTypes has every kind, and decimals on both sides of each boundary.
var allTypes = []Type{
	of(Text), of(JSON), of(Bytes), of(Bool), of(Int16), of(Int32), of(Int64), of(Float32), of(Float64),
	decimal(4, 0), decimal(5, 0), decimal(5, 5), decimal(18, 2), decimal(19, 0), decimal(19, 2), decimal(38, 0), decimal(38, 38),
	of(Date), of(Time), of(Timestamp), of(TimestampTZ), of(Interval), of(UUID),
}

func parsed(t Type, texts ...string) *Vector {
	v := &Vector{Type: t}
	for _, text := range texts {
		v.AddText([]byte(text))
	}
	return v
}

// known has values with their stored words, and their one form if it differs.
var known = []struct {
	typ        Type
	text, form string
	word       int64
	wide       Wide
}{
	{typ: of(Bool), text: "t", form: "true", word: 1},
	{typ: of(Bool), text: "0", form: "false"},
	{typ: of(Int16), text: "-32768", word: -32768},
	{typ: of(Int32), text: "2147483647", word: 1<<31 - 1},
	{typ: of(Int64), text: "-9223372036854775808", word: -1 << 63},
	{typ: of(Float64), text: "-0", word: -1 << 63},
	{typ: of(Float64), text: "5e-324", word: 1},
	{typ: of(Float64), text: "Infinity", word: 0x7ff0000000000000},
	{typ: of(Float32), text: "0.1", word: 0x3fb99999a0000000},
	{typ: decimal(5, 2), text: "-001.500", form: "-1.50", word: -150},
	{typ: decimal(5, 5), text: ".00001", form: "0.00001", word: 1},
	{typ: decimal(5, 2), text: "-0", form: "0.00"},
	{typ: decimal(20, 0), text: "18446744073709551616", wide: Wide{Hi: 1}},
	{typ: decimal(20, 0), text: "-1", wide: Wide{Lo: math.MaxUint64, Hi: math.MaxUint64}},
	{typ: of(Date), text: "2000-01-01", word: 10957},
	{typ: of(Date), text: "0001-12-31 BC", word: -719163},
	{typ: of(Date), text: "4714-11-24 BC", word: -2440588}, // Julian day 0
	{typ: of(Date), text: "-infinity", word: -InfiniteDate},
	{typ: of(Time), text: "24:00:00", word: 86400e6},
	{typ: of(Time), text: "00:00:01.50000000", form: "00:00:01.5", word: 1500000},
	{typ: of(Timestamp), text: "1969-12-31 23:59:59.999999", word: -1},
	{typ: of(Timestamp), text: "1970-01-02", form: "1970-01-02 00:00:00", word: 86400e6},
	{typ: of(Timestamp), text: "294246-12-31 23:59:59.999999", word: MaxTimestamp},
	{typ: of(Timestamp), text: "infinity", word: InfiniteTimestamp},
	{typ: of(TimestampTZ), text: "2001-09-09T01:46:40Z", form: "2001-09-09 01:46:40+00", word: 1e15},
	{typ: of(TimestampTZ), text: "1970-01-01 00:00:00-05:30:01", form: "1970-01-01 05:30:01+00", word: 19801e6},
	{typ: of(TimestampTZ), text: "294247-01-01 00:00:00+01", form: "294246-12-31 23:00:00+00", word: MaxTimestamp + 1 - 3600e6},
	{typ: of(Interval), text: "00:00:00"},
	{typ: of(Interval), text: "1 year 2 mons -3 days +04:05:06", wide: NewInterval(14, -3, 14706e6)},
	{typ: of(Interval), text: "-2562047788:00:54.775808", wide: NewInterval(0, 0, math.MinInt64)},
	{typ: of(Interval), text: "-178956970 years -8 mons", wide: NewInterval(math.MinInt32, 0, 0)},
	{typ: of(UUID), text: "00112233-4455-6677-8899-AABBCCDDEEFF", form: "00112233-4455-6677-8899-aabbccddeeff", wide: Wide{Hi: 0x0011223344556677, Lo: 0x8899aabbccddeeff}},
	{typ: of(Bytes), text: `\x00FF`, form: `\x00ff`},
	{typ: of(JSON), text: `{"n": 9007199254740993}`},
	{typ: of(Text), text: ""},
}

func TestKnownValues(t *testing.T) {
	for _, c := range known {
		v := parsed(c.typ, c.text)
		if v.States[0] != Value || v.Text(0) != cmp.Or(c.form, c.text) ||
			c.typ.Layout() == InWords && v.Words[0] != c.word || c.typ.Layout() == InWides && v.Wides[0] != c.wide {
			t.Errorf("%s %q gives %+v, printed %q", c.typ, c.text, v, v.Text(0))
		}
	}
}

func TestOutliersKeepTheirText(t *testing.T) {
	for typ, texts := range map[Type][]string{
		of(Bool):        {"", "4"},
		of(Int16):       {"32768", "1.0", ""},
		of(Int64):       {"9223372036854775808"},
		of(Float32):     {"1e39", "1e-50", "x", "0x1p4", "1_0"},
		of(Float64):     {"1e-400"},
		decimal(5, 2):   {"NaN", "1000", "0.001", "1e2", "-", ".", "1.2.3"},
		of(Date):        {"0000-00-00", "2020-05-00", "2023-02-29", "2020-13-01", "2020-01-366", "2020-01-367", "9999999-01-01", "2020-01-01 00:00:00"},
		of(Time):        {"24:00:00.000001", "-01:00:00", "00:60:00", "00:00:00.0000001"},
		of(Timestamp):   {"294247-01-01 00:00:00", "294276-12-31 23:59:59", "2020-01-01 00:00:00+02", "2020-01-01 24:00:00"},
		of(TimestampTZ): {"2020-01-01 00:00:00+24", "2020-01-01 00:00:00+0005", "2020-01-01 00:00:00+01:60"},
		of(Interval):    {"", "infinity", "1 week", "178956971 years", "2562047788:00:54.775808"},
		of(UUID):        {"00112233445566778899aabbccddeeff", "0011223g-4455-6677-8899-aabbccddeeff"},
		of(Bytes):       {"00", `\x0`, `\x00zz`},
	} {
		v := parsed(typ, texts...)
		for i, text := range texts {
			if v.States[i] != Outlier || v.Text(i) != text {
				t.Errorf("%s %q is read as %q in state %d", typ, text, v.Text(i), v.States[i])
			}
		}
	}
}

func randomDecimal(r *rand.Rand, t Type) (unscaled *big.Int, text string) {
	digits := make([]byte, 1+r.IntN(t.Precision))
	for i := range digits {
		digits[i] = "0123456789990"[r.IntN(13)]
	}
	unscaled, _ = new(big.Int).SetString(string(digits), 10)
	if r.IntN(2) == 0 {
		unscaled.Neg(unscaled)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)
	return unscaled, new(big.Rat).SetFrac(unscaled, unit).FloatString(t.Scale)
}

func TestDecimalsAgreeWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		precision := 1 + r.IntN(MaxPrecision)
		typ := decimal(precision, r.IntN(precision+1))
		want, text := randomDecimal(r, typ)
		v := parsed(typ, text)
		w := v.Decimal(0)
		got := new(big.Int).Lsh(big.NewInt(int64(w.Hi)), 64)
		if got.Add(got, new(big.Int).SetUint64(w.Lo)).Cmp(want) != 0 || v.Text(0) != text {
			t.Fatalf("%s %s is stored as %s and printed as %s", typ, text, got, v.Text(0))
		}
	}
}

func TestInstantsAgreeWithTime(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20000 {
		micros := (r.Int64N(MaxTimestamp) - r.Int64N(MaxTimestamp)) >> r.IntN(20)
		at := time.UnixMicro(micros).In(time.FixedZone("", 900*(r.IntN(97)-48)))
		year, era := at.Year(), ""
		if year < 1 {
			year, era = 1-year, " BC"
		}
		text := fmt.Sprintf("%04d", year) + at.Format("-01-02 15:04:05.999999-07:00") + era
		if v := parsed(of(TimestampTZ), text); v.States[0] != Value || v.Words[0] != micros {
			t.Fatalf("%s gives %+v, want %d", text, v, micros)
		}
	}
}

// randomValues draws from the whole range of a type, without going by its text.
func randomValues(r *rand.Rand, t Type, count int) *Vector {
	v := &Vector{Type: t}
	for range count {
		n := int64(r.Uint64()) >> (r.IntN(2) * r.IntN(64))
		switch t.Kind {
		case Text, JSON, Bytes:
			v.AddString(strings.Repeat(string([]byte{byte(n)}), r.IntN(4)))
		case Bool:
			v.AddBool(n < 0)
		case Int16, Int32, Int64:
			v.AddWord(n >> map[Kind]int{Int16: 48, Int32: 32}[t.Kind])
		case Float32:
			v.AddFloat(float64(math.Float32frombits(uint32(n))))
		case Float64:
			v.AddFloat(math.Float64frombits(uint64(n)))
		case Decimal:
			_, text := randomDecimal(r, t)
			v.AddText([]byte(text))
		case Date:
			v.AddWord(n % InfiniteDate)
		case Time:
			v.AddWord(r.Int64N(microsPerDay + 1))
		case Timestamp, TimestampTZ:
			v.AddWord(n % MaxTimestamp)
		case Interval, UUID:
			v.AddWide(NewInterval(int32(r.Uint32())>>r.IntN(33), int32(r.Uint32())>>r.IntN(33), n))
		}
	}
	return v
}

func sameField(a *Vector, i int, b *Vector, j int) bool {
	return string(a.AppendKey(nil, i)) == string(b.AppendKey(nil, j))
}

func TestTextRoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, typ := range allTypes {
		v := randomValues(r, typ, 3000)
		for i := range v.Len() {
			if back := parsed(typ, v.Text(i)); !sameField(v, i, back, 0) {
				t.Fatalf("%s %q comes back as %+v", typ, v.Text(i), back)
			}
		}
	}
}

func FuzzText(f *testing.F) {
	for _, c := range known {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, typ := range allTypes {
			v := parsed(typ, text)
			if back := parsed(typ, v.Text(0)); !sameField(v, 0, back, 0) {
				t.Errorf("%s %q is printed as %q, and then as %q", typ, text, v.Text(0), back.Text(0))
			}
		}
	})
}

func TestAddTextDoesNotAllocate(t *testing.T) {
	for _, c := range known {
		v, text := parsed(c.typ, c.text), []byte(c.text)
		if n := testing.AllocsPerRun(20, func() { v.Reset(); v.AddText(text) }); n > 0 {
			t.Errorf("%s %q takes %v allocations", c.typ, c.text, n)
		}
	}
}
