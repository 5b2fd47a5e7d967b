package dialect

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/change"
)

// PostgreSQL's calendar runs from 4714-11-24 BC to 5874897-12-31.
const (
	postgresFirstDay = -2_440_588
	postgresLastDay  = 2_145_042_905
	microsPerDay     = 86_400_000_000
	// infiniteIntervalsSince is a major version.
	infiniteIntervalsSince = 17
)

func (s PostgresServer) unfit(v *change.Vector, report func(row int, reason string)) {
	native := v.Type.Vendor == postgresName
	for _, row := range slices.Sorted(maps.Keys(v.Outliers)) {
		switch kind := v.Type.Kind; {
		case kind == change.Decimal && v.Outliers[row] == "NaN":
		case !native:
			report(row, s.typeName(v.Type)+" cannot hold this value")
		case kind == change.Interval && s.Major < infiniteIntervalsSince:
			report(row, "an infinite interval needs PostgreSQL 17 or later")
		}
	}
	within := func(first, last, infinite int64) {
		for row, word := range v.Words {
			if (word < first || word > last) && word != infinite && word != -infinite && v.States[row] == change.Value {
				report(row, "the value is outside the range of "+s.typeName(v.Type))
			}
		}
	}
	switch v.Type.Kind {
	case change.Date:
		within(postgresFirstDay, postgresLastDay, change.InfiniteDate)
	case change.Timestamp, change.TimestampTZ:
		within(postgresFirstDay*microsPerDay, change.InfiniteTimestamp, change.InfiniteTimestamp)
	case change.Text, change.JSON:
		reportUnfitText(v, v.Type.Kind == change.JSON && !native, report)
	default:
	}
}

func reportUnfitText(v *change.Vector, checkJSON bool, report func(row int, reason string)) {
	reportInvalidUTF8(v, report)
	if !checkJSON && bytes.IndexByte(v.Data, 0) < 0 {
		return
	}
	for row, state := range v.States {
		switch text := v.Bytes(row); {
		case state != change.Value, !utf8.Valid(text): // reported above
		case bytes.IndexByte(text, 0) >= 0:
			report(row, "PostgreSQL's text cannot hold a zero byte")
		case checkJSON && !json.Valid(text):
			report(row, "the text is not valid JSON")
		}
	}
}
