package translate

import (
	"slices"

	"github.com/millrace/millrace/internal/sqltext"
)

// word is a token of DuckDB's SQL with its place. A bracket or a CASE holds all up to its end.
type word struct {
	sqltext.Token
	start, end int
	inside     words
}

type words []word

func topLevel(sql string) words {
	stack, at := []words{nil}, 0
	for token := range sqltext.Tokens(sql) {
		w, top := word{Token: token, start: at, end: at + len(token.Text)}, len(stack)-1
		switch at = w.end; {
		case token.Kind < sqltext.Word:
		case top > 0 && slices.ContainsFunc([]string{")", "]", "}", "END"}, token.Is):
			opening := &stack[top-1][len(stack[top-1])-1]
			opening.inside, opening.end, stack = stack[top], w.end, stack[:top]
		case slices.ContainsFunc([]string{"(", "[", "{", "CASE"}, token.Is):
			stack[top] = append(stack[top], w)
			stack = append(stack, nil)
		default:
			stack[top] = append(stack[top], w)
		}
	}
	return stack[0]
}

func (all words) at(i int) word {
	if i < 0 || i >= len(all) {
		return word{}
	}
	return all[i]
}

func (all words) index(text string) int {
	return slices.IndexFunc(all, func(w word) bool { return w.Is(text) })
}

func (all words) split(separator string) (parts []words) {
	for at := all.index(separator); at >= 0; at = all.index(separator) {
		parts, all = append(parts, all[:at]), all[at+1:]
	}
	return append(parts, all)
}

func (all words) startsQuery() bool {
	first := all.at(0)
	return slices.ContainsFunc([]string{"SELECT", "WITH", "FROM", "VALUES"}, first.Is) || first.Is("(") && first.inside.startsQuery()
}
