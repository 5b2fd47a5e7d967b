package change

import (
	"bytes"
	"math/bits"
	"strconv"
)

// MulAdd returns w*m + a, for a w that is not negative. The caller keeps the
// result within 38 digits.
func (w Wide) MulAdd(m, a uint64) Wide {
	hi, lo := bits.Mul64(w.Lo, m)
	lo, carry := bits.Add64(lo, a, 0)
	return Wide{Lo: lo, Hi: w.Hi*m + hi + carry}
}

// Neg returns -w.
func (w Wide) Neg() Wide {
	lo, borrow := bits.Sub64(0, w.Lo, 0)
	return Wide{Lo: lo, Hi: -w.Hi - borrow}
}

func appendDecimal(dst []byte, w Wide, scale int) []byte {
	if int64(w.Hi) < 0 {
		dst, w = append(dst, '-'), w.Neg()
	}
	const groupSize, groupDigits = 1e19, 19
	var buffer [40]byte
	digits := buffer[:0]
	if high, low := bits.Div64(w.Hi, w.Lo, groupSize); high > 0 {
		digits = appendPadded(strconv.AppendUint(digits, high, 10), low, groupDigits)
	} else {
		digits = strconv.AppendUint(digits, low, 10)
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst = append(dst, digits[:whole]...)
	} else {
		dst = append(dst, '0')
	}
	if scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits[max(whole, 0):]...)
}

// parseDecimal reads plain decimal notation, and refuses what it would round.
func parseDecimal(text []byte, t Type) (w Wide, ok bool) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if len(whole)+len(fraction) == 0 {
		return w, false
	}
	for len(whole) > 0 && whole[0] == '0' {
		whole = whole[1:]
	}
	for len(fraction) > t.Scale && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	if len(whole) > t.Precision-t.Scale || len(fraction) > t.Scale {
		return w, false
	}
	for _, digits := range [2][]byte{whole, fraction} {
		for _, c := range digits {
			if !isDigit(c) {
				return w, false
			}
			w = w.MulAdd(10, uint64(c-'0'))
		}
	}
	for range t.Scale - len(fraction) {
		w = w.MulAdd(10, 0)
	}
	if negative {
		w = w.Neg()
	}
	return w, true
}

func isDigit(c byte) bool { return c-'0' < 10 }

func appendPadded(dst []byte, n uint64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
