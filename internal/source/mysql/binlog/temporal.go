package binlog

import "time"

// Moment is a date and time as the server has it, which may be in no calendar:
// any part may be zero, and any month may have 31 days.
type Moment struct{ Year, Month, Day, Hour, Minute, Second, Micros int }

// ReadDate reads a Date.
func ReadDate(data []byte) Moment {
	n := int(LittleEndian(data))
	return Moment{Year: n >> 9, Month: n >> 5 & 15, Day: n & 31}
}

// ReadDateTime reads a DateTime.
func ReadDateTime(data []byte) Moment {
	const size, signBit = 5, 1 << 39
	return unpackMoment(int64(BigEndian(data[:size])&^signBit)<<24 | readFraction(data[size:]))
}

// ReadTimestamp reads a Timestamp as microseconds since 1970. Zero stands for
// the zero date.
func ReadTimestamp(data []byte) int64 {
	return int64(BigEndian(data[:4]))*1e6 + readFraction(data[4:])
}

// ReadTime reads a Time as signed microseconds.
func ReadTime(data []byte) int64 {
	// Clock and fraction are one number, offset by half of its range.
	fractionSize := len(data) - 3
	n, sign := int64(BigEndian(data))-1<<(8*len(data)-1), int64(1)
	if n < 0 {
		n, sign = -n, -1
	}
	clock, fraction := n>>(8*fractionSize), n&(1<<(8*fractionSize)-1)
	return sign * ((clock>>12*3600+clock>>6&63*60+clock&63)*1e6 + fraction*fractionUnits[fractionSize])
}

// fractionUnits has the microseconds that a fraction of so many bytes counts in.
var fractionUnits = [...]int64{0, 10_000, 100, 1}

func readFraction(data []byte) int64 { return int64(BigEndian(data)) * fractionUnits[len(data)] }

func unpackMoment(packed int64) Moment {
	n := int(packed >> 24)
	months := n >> 22
	return Moment{
		Year: months / 13, Month: months % 13, Day: n >> 17 & 31,
		Hour: n >> 12 & 31, Minute: n >> 6 & 63, Second: n & 63, Micros: int(packed & 0xffffff),
	}
}

// UnixMicro returns the moment as microseconds since 1970, if it is in the calendar.
func (m Moment) UnixMicro() (_ int64, ok bool) {
	t := time.Date(m.Year, time.Month(m.Month), m.Day, m.Hour, m.Minute, m.Second, 0, time.UTC)
	return t.UnixMicro() + int64(m.Micros), m.Year > 0 && m.Month > 0 && m.Day > 0 && (m.Day <= 28 || t.Day() == m.Day)
}

// AppendDate appends the date as the server prints it.
func (m Moment) AppendDate(dst []byte) []byte {
	dst = append(appendDigits(dst, m.Year, 4), '-')
	dst = append(appendDigits(dst, m.Month, 2), '-')
	return appendDigits(dst, m.Day, 2)
}

// Append appends date and time as the server prints them, with so many digits
// after the point.
func (m Moment) Append(dst []byte, scale int) []byte {
	return m.appendClock(append(m.AppendDate(dst), ' '), scale)
}

func (m Moment) appendClock(dst []byte, scale int) []byte {
	if m.Hour >= 100 {
		dst = appendDigits(dst, m.Hour/100, 1)
	}
	dst = append(appendDigits(dst, m.Hour, 2), ':')
	dst = append(appendDigits(dst, m.Minute, 2), ':')
	dst = appendDigits(dst, m.Second, 2)
	if scale == 0 {
		return dst
	}
	dst = appendDigits(append(dst, '.'), m.Micros, 6)
	return dst[:len(dst)-6+scale]
}
