package binlog

import "slices"

// A decimal is stored in groups of nine digits, counted outwards from the point.
const groupDigits = 9

// groupSizes has the bytes that a group of so many digits takes.
var groupSizes = [groupDigits + 1]int{0, 1, 1, 2, 2, 3, 3, 4, 4, 4}

func digitsSize(digits int) int { return digits/groupDigits*4 + groupSizes[digits%groupDigits] }

func decimalSize(precision, scale int) int { return digitsSize(precision-scale) + digitsSize(scale) }

// AppendDecimal appends a Decimal as the server prints it. The data has the
// size that its precision and scale call for.
func AppendDecimal(dst, data []byte, precision, scale int) []byte {
	// The top bit is set for a positive number; a negative one is inverted.
	var invert byte
	if data[0]&0x80 == 0 {
		dst, invert = append(dst, '-'), 0xff
	}
	signBit := byte(0x80)
	group := func(digits int) {
		var n uint32
		for range groupSizes[digits] {
			n, data, signBit = n<<8|uint32(data[0]^invert^signBit), data[1:], 0
		}
		dst = appendDigits(dst, int(n), digits)
	}
	start, whole := len(dst), precision-scale
	dst = append(dst, '0')
	group(whole % groupDigits)
	for range whole / groupDigits {
		group(groupDigits)
	}
	first := start
	for first < len(dst)-1 && dst[first] == '0' {
		first++
	}
	dst = slices.Delete(dst, start, first)
	if scale > 0 {
		dst = append(dst, '.')
	}
	for left := scale; left > 0; left -= groupDigits {
		group(min(left, groupDigits))
	}
	return dst
}

// appendDigits appends the last digits of n, with leading zeros.
func appendDigits(dst []byte, n, digits int) []byte {
	dst = append(dst, make([]byte, digits)...)
	for i := 1; i <= digits; i, n = i+1, n/10 {
		dst[len(dst)-i] = '0' + byte(n%10)
	}
	return dst
}
