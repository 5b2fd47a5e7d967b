package postgres

import (
	"bytes"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/pgwire"
)

// escapes has the letter that stands for a byte after a backslash.
var escapes = [256]byte{'\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

// textFormat takes any type, and any value that the server can read.
func textFormat(fields []pgconn.FieldDescription, moneyPoint string) format {
	point := []byte(moneyPoint)
	return format{name: "text", appendRow: func(dst []byte, rows change.Rows, row int) []byte {
		for i := range rows {
			switch v, start := &rows[i], len(dst); {
			case v.States[row] == change.Null, v.States[row] == change.Unchanged:
				dst = append(dst, `\N`...)
			case v.States[row] == change.Outlier:
				dst = appendEscaped(dst, []byte(v.Outliers[row]))
			case v.Type.Kind == change.Text, v.Type.Kind == change.JSON:
				dst = appendEscaped(dst, v.Bytes(row))
			case v.Type.Kind == change.Bytes:
				dst = v.AppendText(append(dst, '\\'), row)
			case fields[i].DataTypeOID == pgwire.MoneyOID:
				dst = v.AppendText(dst, row)
				if at := start + bytes.IndexByte(dst[start:], '.'); at >= start {
					dst = slices.Replace(dst, at, at+1, point...)
				}
			default:
				dst = v.AppendText(dst, row)
			}
			dst = append(dst, '\t')
		}
		dst[len(dst)-1] = '\n'
		return dst
	}}
}

func appendEscaped(dst, text []byte) []byte {
	from := 0
	for i, b := range text {
		if letter := escapes[b]; letter != 0 {
			dst, from = append(append(dst, text[from:i]...), '\\', letter), i+1
		}
	}
	return append(dst, text[from:]...)
}
