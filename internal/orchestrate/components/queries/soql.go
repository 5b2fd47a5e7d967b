package queries

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/sqltext"
)

var soql = syntax{isNull: "= null", name: func(name string) string { return name }, constant: soqlConstant}

var (
	soqlName = regexp.MustCompile(`^\w+$`)
	// relativeDate is a word such as YESTERDAY or LAST_N_DAYS:7.
	relativeDate = regexp.MustCompile(`^[A-Z][A-Z_90]+(:\d+)?$`)
)

// soqlConstant leaves all but text without quotes, as Salesforce demands.
func soqlConstant(column change.Column, value string) (string, error) {
	if !isMoment(column.Type.Kind) {
		return sqlOf(sqltext.MySQL).constant(column, value)
	}
	if value = strings.TrimSpace(value); relativeDate.MatchString(value) {
		return value, nil
	}
	switch at, ok := parseMoment(value); {
	case !ok:
		return "", fmt.Errorf("%.80q is no time for %s: write it as 2026-01-31 23:59:00", value, column.Name)
	case column.Type.Kind == change.Date:
		return at.Format(time.DateOnly), nil
	default:
		return at.UTC().Format("2006-01-02T15:04:05.000Z"), nil
	}
}

// objectQuery is the vendor's SQL of one object, which is nearly SOQL.
type objectQuery struct {
	tokens
	object string
	// aliases are by a column's name in lower case. SOQL has them only for aggregates.
	aliases map[string]string
}

func parseObjectQuery(text string) (*objectQuery, error) {
	q := &objectQuery{tokens: tokenize(text), aliases: map[string]string{}}
	depth := 0
	for i, token := range q.tokens {
		switch {
		case token.Is("JOIN"), token.Is("UNION"), token.Is("DISTINCT"), token.Is("TOP"), token.Is("CASE"), token.Is("CAST"), token.Is("BETWEEN"):
			return nil, fmt.Errorf("%s is not supported, as SOQL lacks it: load the object, and do that in a transformation", strings.ToUpper(token.Text))
		case token.Kind == sqltext.Name && !soqlName.MatchString(unquoted(token.Token)):
			return nil, fmt.Errorf("%s is no name that Salesforce could have", token.Text)
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case token.Is("FROM") && depth == 0 && q.object == "":
			q.object = unquoted(q.at(i + 1))
		}
	}
	if !q.at(0).Is("SELECT") || q.object == "" {
		return nil, errors.New("write the query as SELECT FIELD, FIELD FROM OBJECT")
	}
	return q, nil
}

// soql spells the query for Salesforce, and notes the aliases that it takes out.
func (q *objectQuery) soql(fields []change.Column) (string, error) {
	var (
		out strings.Builder
		// named is the latest field, with its path, and compared is its column.
		named    string
		compared change.Column
	)
	for i := 0; i < len(q.tokens); i++ {
		token, text := q.tokens[i], unquoted(q.at(i))
		switch {
		case token.Kind == sqltext.String:
			var err error
			if text, err = soqlConstant(compared, text); err != nil {
				return "", err
			}
		case token.Is("AS") && (q.at(i-1).Is(")") || q.at(i-2).Is("FROM")):
			continue
		case token.Is("AS"):
			i++
			q.aliases[strings.ToLower(named)] = unquoted(q.at(i))
			continue
		case token.Is("IS") && q.at(i+1).Is("NOT"):
			text, i = "!=", i+1
		case token.Is("IS"):
			text = "="
		case token.Is("*") && q.at(i-2).Is("COUNT"):
			text = "Id"
		case token.Is("IN"), token.Is("NOT"), token.Is("LIKE"):
		case token.Kind == sqltext.Word || token.Kind == sqltext.Name:
			if named = text; q.at(i - 1).Is(".") {
				named = q.path(i)
			}
			compared = change.Column{Name: text}
			if f := expr.IndexName(change.Names(fields), text); f >= 0 {
				compared = fields[f]
			}
		}
		if token.spaced {
			out.WriteString(" ")
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// path names the column of the dotted field that ends at a token, as the connector does.
func (q *objectQuery) path(end int) string {
	steps := []string{unquoted(q.at(end))}
	for i := end - 2; q.at(i + 1).Is("."); i -= 2 {
		steps = slices.Insert(steps, 0, unquoted(q.at(i)))
	}
	from := slices.IndexFunc(q.tokens, func(t spacedToken) bool { return t.Is("FROM") })
	for i := from + 1; i <= from+3; i++ { // the object, and its alias with or without AS
		if strings.EqualFold(steps[0], unquoted(q.at(i))) && (i < from+3 || q.at(i-1).Is("AS")) {
			return strings.Join(steps[1:], "_")
		}
	}
	return strings.Join(steps, "_")
}
