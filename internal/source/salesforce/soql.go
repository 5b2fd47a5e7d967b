package salesforce

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sqltext"
)

// Lexicon is MySQL's, which also has backslashes in its strings.
func (*org) Lexicon() sqltext.Lexicon { return sqltext.MySQL }

// statement is as much of a SOQL query as tells its columns. An answer without
// records would not.
type statement struct {
	items []string
	// rest starts with FROM.
	rest, object, alias string
	// withDeleted asks for the recycle bin too.
	withDeleted, isGrouped bool
}

var (
	fromClause = regexp.MustCompile(`(?is)^from\s+(\w+)(?:\s+(?:as\s+)?(\w+))?`)
	allRows    = regexp.MustCompile(`(?i)\s+all\s+rows$`)
)

func parseSOQL(query string) (*statement, error) {
	var (
		s           statement
		text        strings.Builder
		depth       int
		began, from bool
	)
	for token := range sqltext.MySQL.Tokens(query) {
		switch isTop := depth == 0 && !from; {
		case token.Kind == sqltext.LineComment || token.Kind == sqltext.BlockComment:
			token.Text = " "
		case !began && token.Kind != sqltext.Space:
			if began = true; !token.Is("select") {
				return nil, fault.Usagef("a SOQL query starts with SELECT")
			}
			continue
		case isTop && token.Is("typeof"):
			return nil, fault.Usagef("TYPEOF gives each record other fields; name the fields that they share, such as What.Name")
		case isTop && (token.Is(",") || token.Is("from")):
			s.items = append(s.items, strings.TrimSpace(text.String()))
			text.Reset()
			if from = token.Is("from"); !from {
				continue
			}
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case from && token.Is("IsDeleted"):
			s.withDeleted = true
		case from && depth == 0 && token.Is("group"):
			s.isGrouped = true
		case strings.HasPrefix(token.Text, "'") && !token.Open:
			token.Text = soqlString(token.Text)
		}
		text.WriteString(token.Text)
	}
	s.rest = strings.TrimRight(text.String(), "; \t\r\n")
	s.rest, s.withDeleted = allRows.ReplaceAllString(s.rest, ""), s.withDeleted || allRows.MatchString(s.rest)
	m := fromClause.FindStringSubmatch(s.rest)
	if !from || m == nil || slices.Contains(s.items, "") {
		return nil, fault.Usagef("write the query as SELECT FIELD, FIELD FROM OBJECT")
	}
	s.object, s.alias = m[1], m[2]
	return &s, nil
}

var escapes = regexp.MustCompile(`(?s)\\.|''|\n|\r`)

// soqlString escapes with a backslash what SQL doubles or leaves as it is.
func soqlString(literal string) string {
	return "'" + escapes.ReplaceAllStringFunc(literal[1:len(literal)-1], func(found string) string {
		if respelled, differs := map[string]string{"''": `\'`, "\n": `\n`, "\r": `\r`}[found]; differs {
			return respelled
		}
		return found
	}) + "'"
}

func (s *statement) String() string { return "SELECT " + strings.Join(s.items, ", ") + " " + s.rest }

var everyField = regexp.MustCompile(`(?i)^(?:\*|fields\s*\(\s*(all|standard|custom)\s*\))$`)

// spellOut replaces * and FIELDS(), which Salesforce allows for only 200 records.
func (s *statement) spellOut(d *object) {
	var items []string
	for _, item := range s.items {
		m := everyField.FindStringSubmatch(item)
		if m == nil {
			items = append(items, item)
			continue
		}
		for _, f := range d.Fields {
			unwanted := map[bool]string{true: "standard", false: "custom"}[strings.HasSuffix(f.Name, "__c")]
			isNamed := slices.ContainsFunc(s.items, func(other string) bool { return strings.EqualFold(other, f.Name) })
			if f.isColumn() && !strings.EqualFold(m[1], unwanted) && !isNamed {
				items = append(items, f.Name)
			}
		}
	}
	s.items = items
}

// selected is one item of a SELECT.
type selected struct {
	// function is in lower case, and blank for a plain field.
	function string
	// path names the field, or a subquery's relationship.
	path []string
	// alias is the name that the answer gives it, if not its path.
	alias      string
	isSubquery bool
}

var (
	plainItem    = regexp.MustCompile(`(?i)^([\w.]+)(?:\s+(?:as\s+)?(\w+))?$`)
	functionItem = regexp.MustCompile(`(?is)^(\w+)\s*\(\s*(.*?)\s*\)(?:\s*(?:as\s+)?(\w+))?$`)
	subqueryItem = regexp.MustCompile(`(?is)^\(.*?\sfrom\s+(?:\w+\.)?(\w+)`)
	// These leave a field its name.
	conversions = []string{"tolabel", "format", "convertcurrency"}
)

func (s *statement) selection() (all []selected, _ error) {
	unnamed := 0
	for _, text := range s.items {
		var item selected
		if m := plainItem.FindStringSubmatch(text); m != nil {
			item = selected{path: s.pathOf(m[1]), alias: m[2]}
		} else if m := functionItem.FindStringSubmatch(text); m != nil {
			item = selected{function: strings.ToLower(m[1]), path: s.pathOf(m[2]), alias: m[3]}
			if inner := functionItem.FindStringSubmatch(m[2]); inner != nil && slices.Contains(conversions, strings.ToLower(inner[1])) {
				item.path = s.pathOf(inner[2])
			}
		} else if m := subqueryItem.FindStringSubmatch(text); m != nil {
			item = selected{path: []string{m[1]}, isSubquery: true}
		} else {
			return nil, fault.Usagef("SOQL cannot select %q; name a field, or a function of one", text)
		}
		keepsName := item.function == "" || slices.Contains(conversions, item.function) && !strings.Contains(strings.Join(item.path, ""), "(")
		if item.alias == "" && !keepsName {
			item.alias, unnamed = "expr"+strconv.Itoa(unnamed), unnamed+1
		}
		all = append(all, item)
	}
	return all, nil
}

func (s *statement) pathOf(name string) []string {
	path := strings.Split(name, ".")
	if len(path) > 1 && (strings.EqualFold(path[0], s.object) || strings.EqualFold(path[0], s.alias)) {
		return path[1:]
	}
	return path
}
