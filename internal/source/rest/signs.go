package rest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/webapi"
)

// This file tells whether a page that leads nowhere is really the last.

// These match folded names.
var (
	nextName  = regexp.MustCompile(`^next(page|records|results)?(url|uri|link|href|path|token|cursor|offset|marker|key|number|id|start)?$`)
	tokenName = regexp.MustCompile(`^((end|last|after|page|paging|pagination|continuation)?cursor|(page|paging|pagination|continuation|scroll)(token|key)|` +
		`continuation|continue|(starting|search)?after|scrollid|lastevaluatedkey)$`)
	// tokenWord is looser, for when the settings say that there is a token.
	tokenWord = regexp.MustCompile(`next|cursor|token|continu|marker|bookmark`)
	otherWord = regexp.MustCompile(`prev|before|start|first|current|sync|delta|csrf|access|refresh`)
	moreName  = regexp.MustCompile(`^(has)?(more|next)(page|pages|results|records|items|data)?(available)?$|^(is)?truncated$`)
	doneName  = regexp.MustCompile(`^(done|islast|islastpage|last|lastpage|endofstream)$`)

	headerPrefix = regexp.MustCompile(`(?i)^(x-)?(wp-|ms-)?(pagination-|paging-)?`)
)

// around visits the envelope, of which a reply that is one record has none.
func (p *pager) around(pg *page, visit func(path, name string, value gjson.Result)) {
	envelope(pg.body, "", func(path, name string, value gjson.Result) {
		if p.recordsAt != "." && !strings.HasPrefix(path+".", p.recordsAt+".") {
			visit(path, name, value)
		}
	})
}

// headers visits them as if they were fields.
func (pg *page) headers(visit func(path, name string, value gjson.Result)) {
	for _, header := range slices.Sorted(maps.Keys(pg.Header)) {
		name, text := folded(headerPrefix.ReplaceAllString(header, "")), pg.Header.Get(header)
		if name == "contentrange" && !strings.HasPrefix(text, "bytes") {
			name, text = "total", text[strings.LastIndex(text, "/")+1:]
		}
		visit(header, name, gjson.Result{Type: gjson.String, Str: text, Raw: text})
	}
}

// isUnproven reports whether nothing has yet shown that the settings can find a second page.
func (p *pager) isUnproven(pg *page) bool {
	return p.pages == 1 && (p.isAuto() || p.Paging.Type == webapi.ByLink || p.lacksNext(pg))
}

func (p *pager) lacksNext(pg *page) bool {
	return p.pages == 1 && p.Paging.Next != "" && !lookUp(pg.body, p.Paging.Next).Exists()
}

// signOfMore quotes what in a page says that others follow. A flag is the only
// sure sign: a token may be left over, and a count may be of something else.
func (p *pager) signOfMore(pg *page) string {
	if more := p.Paging.More; more != "" && lookUp(pg.body, more).Bool() {
		return more + " is true"
	}
	var flag, hint string
	denied, unproven, lacksNext := false, p.isUnproven(pg), p.lacksNext(pg)
	note := func(path, name string, value gjson.Result) {
		switch more, isFlag := flagOfMore(name, value); {
		case path == p.Paging.Next:
		case isFlag && more:
			flag = path + " is " + value.Raw
		case isFlag:
			denied = true
		case hint != "" || value.IsBool() || !hasContent(value):
		case p.isOverlooked(name), unproven && p.hintsAtMore(name, value), lacksNext && p.mayBeNext(name, value):
			hint = path + " is " + p.client.Excerpt(value.Raw)
		}
	}
	p.around(pg, note)
	pg.headers(note)
	switch {
	case denied || !lacksNext:
	case linkHeader(pg) != "":
		hint = cmp.Or(hint, "the Link header has a next page")
	case p.Paging.Size > 0 && len(pg.records) >= p.Paging.Size && p.total.name == "":
		hint = cmp.Or(hint, fmt.Sprintf("it is full; if there are just %d records, set another size", len(pg.records)))
	}
	if denied {
		return flag
	}
	return cmp.Or(flag, hint)
}

// flagOfMore also reads a flag that is written as text or as a number.
func flagOfMore(name string, value gjson.Result) (more, isFlag bool) {
	if value.Type == gjson.JSON {
		return false, false
	}
	text := strings.ToLower(value.String())
	if isCount := name == "more" || strings.HasPrefix(name, "has"); isCount && numeral.MatchString(text) {
		return text != "0", moreName.MatchString(name)
	}
	if text != "true" && text != "false" {
		return false, false
	}
	isMore := moreName.MatchString(name)
	return isMore == (text == "true"), isMore || doneName.MatchString(name)
}

func hasContent(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return !isBlank(value)
	}
	for _, inner := range value.ForEach {
		if hasContent(inner) {
			return true
		}
	}
	return false
}

// isOverlooked tells a pointer to a next page that the settings have not used.
func (p *pager) isOverlooked(name string) bool {
	isRead := strings.Contains("."+folded(p.Paging.Next), "."+name+".") // as next is, on the way to next.after
	return nextName.MatchString(name) && !isRead && (p.isAuto() || p.pages == 1 && !p.isNumbered() && p.Paging.After == "")
}

func (p *pager) hintsAtMore(name string, value gjson.Result) bool {
	switch {
	case tokenName.MatchString(name):
		return !value.IsObject() || name != "cursor" // whose fields speak for themselves
	case name == "offset":
		return value.Type == gjson.String && value.Int() == 0
	case p.total.name != "" || p.Paging.Total != "": // checkTotal is the better judge
		return false
	}
	return totalName.MatchString(name) && value.Int() > int64(p.count) || pagesName.MatchString(name) && value.Int() > int64(p.pages)
}

// mayBeNext tells a field that a wrong path to the token may have meant.
func (p *pager) mayBeNext(name string, value gjson.Result) bool {
	last := p.Paging.Next[strings.LastIndex(p.Paging.Next, ".")+1:]
	return value.Type != gjson.JSON && (name == folded(last) || tokenWord.MatchString(name) && !otherWord.MatchString(name))
}

// pointsOn reports whether a numbered page names another after it.
func (p *pager) pointsOn(pg *page) bool {
	points := linkHeader(pg) != ""
	note := func(_, name string, value gjson.Result) {
		points = points || nextName.MatchString(name) && hasContent(value)
	}
	p.around(pg, note)
	pg.headers(note)
	return points
}
