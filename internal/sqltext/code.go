package sqltext

import "strings"

// InCode reports whether a value written next could be read as SQL, though
// WriteValue escapes it: outside quotes and comments, or in a string that the
// statement plainly runs.
func (b *Builder) InCode() bool {
	last := b.last()
	if !last.Open {
		return true
	}
	switch last.Kind {
	case BlockComment: // MySQL and MariaDB run these
		return strings.HasPrefix(last.Text, "/*!") || strings.HasPrefix(last.Text, "/*M!")
	case Name, LineComment:
		return false
	default:
	}
	before := append(make([]Token, 2), b.Lexicon.Code(strings.TrimSuffix(b.text.String(), last.Text))...)
	second, first := before[len(before)-2], before[len(before)-1]
	if last.Kind == Body && isAny(first, "DO", "IMMEDIATE") {
		code := Builder{Lexicon: b.Lexicon}
		code.WriteSQL(last.Text[len(bodyTag.FindString(last.Text)):])
		return code.InCode()
	}
	// A function's body may be in a language with other escapes.
	return isAny(first, "DO", "AS", "IMMEDIATE", "EXECUTE") || second.Is("LANGUAGE") || first.Is("(") && second.Is("QUERY")
}
