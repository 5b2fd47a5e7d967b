package mysql

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
	"github.com/millrace/millrace/internal/source/mysql/statement"
)

var errUnknownLabel = errors.New("the catalog does not spell out one of its labels; binlog_row_metadata=FULL would")

// decoder gives one column's values in the log the form that a copy gives them.
type decoder struct {
	column
	columnType
	logged  binlog.Column
	charset *charset
	// labels has nil for one that is not known exactly.
	labels  [][]byte
	scratch []byte
}

// newDecoder takes the labels that the log has for the column, if any.
func (db *database) newDecoder(ctx context.Context, c column, logged binlog.Column, labels [][]byte) (_ decoder, err error) {
	d := decoder{column: c, columnType: typeOf(c.Type), logged: logged, charset: db.charset(c.Charset)}
	if d.stored != binlog.Enum && d.stored != binlog.Set {
		return d, nil
	}
	// The catalog has ? for each character beyond three bytes of UTF-8.
	lossy := slices.Contains([]string{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030", "binary"}, c.Charset)
	for i, declared := range statement.Labels(c.Type) {
		label := append([]byte{}, declared...)
		switch {
		case i < len(labels) && d.charset != nil:
			label, err = d.charset.append(ctx, label[:0], labels[i])
		case i < len(labels):
			label = append(label[:0], labels[i]...)
		case lossy && strings.Contains(declared, "?"):
			label = nil
		}
		if d.labels = append(d.labels, label); err != nil {
			return d, err
		}
	}
	return d, nil
}

// add appends a value that is not NULL. If it fails, it has appended nothing.
func (d *decoder) add(ctx context.Context, v *change.Vector, data []byte) (err error) {
	switch d.stored {
	case binlog.Tiny, binlog.Short, binlog.Int24, binlog.Long, binlog.LongLong:
		if d.unsigned {
			addUnsigned(v, binlog.LittleEndian(data))
		} else {
			v.AddWord(binlog.Signed(data))
		}
	case binlog.Bit:
		addUnsigned(v, binlog.BigEndian(data))
	case binlog.Year:
		v.AddWord(int64(data[0]) + 1900*min(int64(data[0]), 1))
	case binlog.Float:
		v.AddFloat(float64(math.Float32frombits(uint32(binlog.LittleEndian(data)))))
	case binlog.Double:
		v.AddFloat(math.Float64frombits(binlog.LittleEndian(data)))
	case binlog.Decimal:
		d.scratch = binlog.AppendDecimal(d.scratch[:0], data, d.logged.Length, d.logged.Scale)
		v.AddText(d.scratch)
	case binlog.Date, binlog.DateTime, binlog.Timestamp:
		d.addMoment(v, data)
	case binlog.Time:
		v.AddWide(change.NewInterval(0, 0, binlog.ReadTime(data)))
	case binlog.Enum, binlog.Set:
		return d.addLabels(v, binlog.LittleEndian(data))
	case binlog.JSON:
		if d.scratch, err = binlog.AppendJSON(d.scratch[:0], data); err == nil {
			v.AddBytes(d.scratch)
		}
	default:
		return d.addString(ctx, v, data)
	}
	return err
}

// addPatched appends what a partial update makes of a JSON value.
func (d *decoder) addPatched(v *change.Vector, old, patch []byte) (err error) {
	if d.scratch, err = binlog.AppendPatchedJSON(d.scratch[:0], old, patch); err == nil {
		v.AddBytes(d.scratch)
	}
	return err
}

func addUnsigned(v *change.Vector, n uint64) {
	if v.Type.Kind == change.Decimal {
		v.AddDecimal(change.Wide{Lo: n})
	} else {
		v.AddWord(int64(n))
	}
}

// addMoment keeps a date that is in no calendar as the server's text.
func (d *decoder) addMoment(v *change.Vector, data []byte) {
	const microsPerDay = 24 * 3600 * 1_000_000
	var m binlog.Moment
	switch d.stored {
	case binlog.Date:
		m = binlog.ReadDate(data)
	case binlog.DateTime:
		m = binlog.ReadDateTime(data)
	default:
		if micros := binlog.ReadTimestamp(data); micros != 0 {
			v.AddWord(micros)
			return
		}
	}
	switch micros, valid := m.UnixMicro(); {
	case valid && d.stored == binlog.Date:
		v.AddWord(micros / microsPerDay)
	case valid:
		v.AddWord(micros)
	case d.stored == binlog.Date:
		v.AddOutlier(string(m.AppendDate(nil)))
	default:
		v.AddOutlier(string(m.Append(nil, d.logged.Scale)))
	}
}

// addLabels reads an ENUM's number, from one up, or the bits of a SET.
func (d *decoder) addLabels(v *change.Vector, n uint64) error {
	d.scratch = d.scratch[:0]
	for n != 0 {
		i := int(n - 1)
		if d.stored == binlog.Set {
			i = bits.TrailingZeros64(n)
		}
		if i >= len(d.labels) || d.labels[i] == nil {
			return errUnknownLabel
		}
		if len(d.scratch) > 0 {
			d.scratch = append(d.scratch, ',')
		}
		if d.scratch = append(d.scratch, d.labels[i]...); d.stored == binlog.Enum {
			break
		}
		n &= n - 1
	}
	v.AddBytes(d.scratch)
	return nil
}

func (d *decoder) addString(ctx context.Context, v *change.Vector, data []byte) (err error) {
	switch {
	case d.charset != nil:
		if d.scratch, err = d.charset.append(ctx, d.scratch[:0], data); err != nil {
			return err
		}
		data = d.scratch
	case d.stored == binlog.Char && d.name != "char": // the log leaves out the zeros at the end
		d.scratch = append(append(d.scratch[:0], data...), make([]byte, max(d.logged.Length-len(data), 0))...)
		data = d.scratch
	}
	switch d.name {
	case "char":
		v.AddBytes(bytes.TrimRight(data, " "))
	case "uuid":
		v.AddWide(change.NewUUID(data))
	case "inet4":
		v.AddString(netip.AddrFrom4([4]byte(data)).String())
	case "inet6":
		v.AddString(formatInet6([16]byte(data)))
	default:
		v.AddBytes(data)
	}
	return nil
}

// formatInet6 prints as MariaDB does, which unlike the standard also shortens a
// single zero group.
func formatInet6(address [16]byte) string {
	var groups []string
	gap, gapSize, run := 0, 0, 0
	for i := range 8 {
		group := binary.BigEndian.Uint16(address[2*i:])
		groups = append(groups, strconv.FormatUint(uint64(group), 16))
		if run++; group != 0 {
			run = 0
		} else if run > gapSize {
			gap, gapSize = i+1-run, run
		}
	}
	if gap == 0 && (gapSize == 6 || gapSize == 5 && groups[5] == "ffff") {
		groups = append(groups[:6], netip.AddrFrom4([4]byte(address[12:])).String())
	}
	if gapSize == 0 {
		return strings.Join(groups, ":")
	}
	return strings.Join(groups[:gap], ":") + "::" + strings.Join(groups[gap+gapSize:], ":")
}
