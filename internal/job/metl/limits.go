package metl

import "fmt"

const (
	// largestExport has room for some thousands of jobs.
	largestExport = 512 << 20
	// An object or a list's item takes far more memory than its text, so their count
	// is tied to the file's size. An export with the shortest of values has one in 25 bytes.
	freeItems, bytesPerItem = 100_000, 8
	// deepestExport matters because each level is decoded anew.
	deepestExport = 200
)

// longestList is lower for what is converted by comparing each with all others.
func longestList(of any) (most int, what string) {
	switch of.(type) {
	case *oldComponent:
		return 5_000, "components in a job"
	case *parameter:
		return 1_000, "parameters in a component"
	}
	return 100_000, "jobs, rows or other entries in one list"
}

// checkShape refuses JSON that would cost far more to decode than an export of its size.
func checkShape(data []byte) error {
	var open []byte
	items, most, inString := 0, freeItems+len(data)/bytesPerItem, false
	var last byte // outside strings and space
	for i := 0; i < len(data); i++ {
		c := data[i]
		if inString {
			if inString = c != '"'; c == '\\' {
				i++
			}
			continue
		}
		if c <= ' ' {
			continue
		}
		if c == '{' || c != ']' && (last == '[' || last == ',' && len(open) > 0 && open[len(open)-1] == '[') {
			items++
		}
		switch last = c; c {
		case '"':
			inString = true
		case '{', '[':
			open = append(open, c)
		case '}', ']':
			open = open[:max(len(open)-1, 0)]
		}
		if items > most {
			return fmt.Errorf("it has more than %d objects and items of lists, the most for a file of its size; export it again, without long default values of grids", most)
		}
		if len(open) > deepestExport {
			return fmt.Errorf("it is nested more than %d levels deep, as no Matillion ETL export is; export it again", deepestExport)
		}
	}
	return nil
}
