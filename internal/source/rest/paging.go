package rest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/webapi"
)

// This file tells from a page where the next one is.

func (p *pager) isNumbered() bool {
	return p.Paging.Type == webapi.ByPage || p.Paging.Type == webapi.ByOffset
}

func (p *pager) isAuto() bool { return cmp.Or(p.Paging.Type, webapi.Auto) == webapi.Auto }

// numbered counts the records that came, not those asked for, which a server may cap.
func (p *pager) numbered() *step {
	if !p.isNumbered() {
		return new(step)
	}
	start, done := 1, p.pages
	if p.Paging.Type == webapi.ByOffset {
		start, done = 0, p.count
	}
	start = *cmp.Or(p.Paging.Start, &start)
	return &step{param: param{name: cmp.Or(p.Paging.Param, p.Paging.Type), value: strconv.Itoa(start + done), inBody: p.Paging.InBody, isNumber: true}}
}

// after returns nil for the last page. A short page is no sign of that.
func (p *pager) after(pg *page) (*step, error) {
	paging := p.Paging
	for _, path := range []string{paging.More, paging.Total} {
		if path != "" && len(pg.records) > 0 && !lookUp(pg.body, path).Exists() {
			return nil, fmt.Errorf("the reply has nothing at %q; check paging", path)
		}
	}
	if paging.Type == webapi.NoPaging || paging.More != "" && !lookUp(pg.body, paging.More).Bool() {
		return nil, nil
	}
	next, err := p.pointedTo(pg)
	if next != nil || err != nil {
		return next, err
	}
	switch sign := p.signOfMore(pg, p.isAuto()); {
	case sign == "" || paging.More == "" && len(pg.records) == 0 && (p.pages > 1 || p.partial):
		return nil, nil
	case p.isAuto():
		return nil, fault.Usagef("%s has more records than the %d read (%s), and no link to them; describe its paging under api in a sync file", p.client.Show(pg.URL), p.count, sign)
	case paging.Total != "" && paging.More == "":
		return nil, nil // checkTotal is the better judge
	default:
		return nil, fmt.Errorf("page %d says that there is more (%s), but not where; check paging", p.pages, sign)
	}
}

func (p *pager) pointedTo(pg *page) (*step, error) {
	paging := p.Paging
	var token gjson.Result
	switch {
	case p.isNumbered():
		if len(pg.records) == 0 && p.signOfMore(pg, false) == "" || paging.Total != "" && int64(p.count) >= lookUp(pg.body, paging.Total).Int() {
			return nil, nil
		}
		return p.numbered(), nil
	case paging.Type != webapi.ByCursor:
		return p.linkTo(pg, cmp.Or(linkHeader(pg), p.linkInBody(pg)))
	case paging.Next != "":
		token = lookUp(pg.body, paging.Next)
	case len(pg.records) > 0:
		if token = lookUp(pg.records[len(pg.records)-1], paging.After); token.Type == gjson.Null {
			return nil, fmt.Errorf("the last record of page %d has no %s; check after under paging", p.pages, paging.After)
		}
	}
	if isBlank(token) && (paging.After == "" || !token.Exists()) {
		return nil, nil
	}
	if paging.Param == "" {
		if !isLink(token.Str) {
			return nil, fault.Usagef("%s in the reply is no URL; under paging, set param to the parameter that carries it", paging.Next)
		}
		return p.linkTo(pg, token.Str)
	}
	return &step{param: param{name: paging.Param, value: flatten.Text(token), inBody: paging.InBody, isNumber: token.Type == gjson.Number}}, nil
}

func (p *pager) linkTo(pg *page, link string) (*step, error) {
	if link == "" {
		return nil, nil
	}
	at, err := pg.URL.Parse(strings.ReplaceAll(link, " ", "%20"))
	if err != nil {
		return nil, fmt.Errorf("the link from page %d to the next is no URL", p.pages)
	}
	return &step{link: at}, nil
}

var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^<"])*)`)
	relation  = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))`)
	linkStart = regexp.MustCompile(`^(https?://|/|\?|[\w./-]+\?\w)`)
)

func isLink(text string) bool { return linkStart.MatchString(text) }

func linkHeader(pg *page) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(pg.Header.Values("Link"), ","), -1) {
		if rel := relation.FindStringSubmatch(link[2]); rel != nil && slices.Contains(strings.Fields(strings.ToLower(rel[1]+rel[2])), "next") {
			return link[1]
		}
	}
	return ""
}

func (p *pager) linkInBody(pg *page) (link string) {
	if !p.isAuto() {
		return ""
	}
	p.around(pg, func(_, name string, value gjson.Result) {
		if text := cmp.Or(value.Str, lookUp(value, "href").Str); nextName.MatchString(name) && isLink(text) {
			link = cmp.Or(link, text)
		}
	})
	return link
}

// around visits the envelope, of which a reply that is one record has none.
func (p *pager) around(pg *page, visit func(path, name string, value gjson.Result)) {
	envelope(pg.body, "", func(path, name string, value gjson.Result) {
		if p.recordsAt != "." && !strings.HasPrefix(path, p.recordsAt+".") {
			visit(path, name, value)
		}
	})
}

// These match folded names.
var (
	nextName  = regexp.MustCompile(`^(next(page|records)?(url|uri|link|href|token|cursor|offset|marker|key|number)?|continuation(token)?|cursor|after|aftercursor|scrollid)$`)
	moreName  = regexp.MustCompile(`^(has)?(more|next)(page|pages|results|records|items)?(available)?$|^(is)?truncated$`)
	doneName  = regexp.MustCompile(`^(done|islast|islastpage|last|lastpage|endofstream)$`)
	totalName = regexp.MustCompile(`^(total(count|size|results|records|items|entries|elements|rows)?|count)$`)
	pagesName = regexp.MustCompile(`^(totalpages|pages|pagecount|numpages|lastpage)$`)
)

// signOfMore quotes what in a page says that others follow. A flag is the only
// sure sign: a token may be left over, and a count may be of something else.
func (p *pager) signOfMore(pg *page, anySign bool) string {
	if more := p.Paging.More; more != "" && lookUp(pg.body, more).Bool() {
		return more + " is true"
	}
	var flag, hint string
	denied := false
	note := func(path, name string, value gjson.Result) {
		isFlag, said := value.IsBool(), path+" is "+p.client.Excerpt(value.Raw)
		switch {
		case isFlag && moreName.MatchString(name) && value.Bool(), isFlag && doneName.MatchString(name) && !value.Bool():
			flag = said
		case isFlag:
			denied = denied || moreName.MatchString(name) || doneName.MatchString(name)
		case nextName.MatchString(name) && !isBlank(value) && value.Type != gjson.JSON && (anySign || p.isLost(name)),
			anySign && name == "offset" && value.Type == gjson.String && value.Int() == 0 && !isBlank(value),
			anySign && totalName.MatchString(name) && value.Int() > int64(p.count),
			anySign && pagesName.MatchString(name) && value.Int() > int64(p.pages):
			hint = cmp.Or(hint, said)
		}
	}
	p.around(pg, func(path, name string, value gjson.Result) {
		if value.Type != gjson.JSON && path != p.Paging.Next {
			note(path, name, value)
		}
	})
	for _, header := range []string{"X-Total-Count", "X-Total", "X-Total-Pages", "X-Next-Page"} {
		note(header, folded(header[1:]), gjson.Result{Type: gjson.String, Str: pg.Header.Get(header), Raw: pg.Header.Get(header)})
	}
	if denied {
		return flag
	}
	return cmp.Or(flag, hint)
}

// isLost tells a token on the first page that the settings have overlooked, as with a misspelt next.
func (p *pager) isLost(name string) bool {
	return p.pages == 1 && !p.isNumbered() && p.Paging.After == "" && strings.HasPrefix(name, "next")
}

// checkTotal goes by the lesser total, since records come and go meanwhile.
func (p *pager) checkTotal(first, last *page) error {
	path := p.Paging.Total
	if path == "" && p.isNumbered() {
		p.around(first, func(at, name string, _ gjson.Result) {
			if totalName.MatchString(name) && (path == "" || name != "count") {
				path = at
			}
		})
	}
	total := lookUp(first.body, path).Int()
	if later := lookUp(last.body, path); later.Exists() {
		total = min(total, later.Int())
	}
	if path == "" || total <= int64(p.count) {
		return nil
	}
	shortfall := fmt.Sprintf("the pages had %d records, but %s is %d; check paging, and its start above all", p.count, path, total)
	if p.Paging.Total != "" {
		return errors.New(shortfall)
	}
	if !p.partial { // or else the count may be of all records
		p.warnings = append(p.warnings, shortfall)
	}
	return nil
}
