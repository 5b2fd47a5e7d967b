package rest

import (
	"cmp"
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
func (p *pager) numbered(pagesAhead int) *step {
	if !p.isNumbered() {
		return new(step)
	}
	start, done := 1, p.pages+pagesAhead
	if p.Paging.Type == webapi.ByOffset {
		start, done = 0, p.count+pagesAhead*p.largest
	}
	start = *cmp.Or(p.Paging.Start, &start)
	return &step{param: param{name: cmp.Or(p.Paging.Param, p.Paging.Type), value: strconv.Itoa(start + done), inBody: p.Paging.InBody, isNumber: true}}
}

// after returns nil for the last page. A short page is no sign of that.
func (p *pager) after(pg *page) (*step, error) {
	paging := p.Paging
	for _, path := range []string{paging.More, p.namedTotal()} {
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
	switch sign := p.signOfMore(pg); {
	case sign == "" && p.lacksNext(pg) && len(pg.records) > 0 && !p.partial && p.total.name == "":
		p.warnings = append(p.warnings, fmt.Sprintf("no reply has %q, so one page is taken for all; if the API has more than %d records, check next under paging", paging.Next, p.count))
		return nil, nil
	case sign == "" || paging.More == "" && len(pg.records) == 0 && (p.pages > 1 || p.partial):
		return nil, nil
	case p.isAuto():
		return nil, fault.Usagef("%s has more records than the %d read (%s), and no link to them; describe its paging under api in a sync file", p.client.Show(pg.URL), p.count, sign)
	case p.lacksNext(pg):
		return nil, fmt.Errorf("page 1 says that there is more (%s), but not where: it has nothing at %q; check next under paging", sign, paging.Next)
	case p.namedTotal() != "" && paging.More == "":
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
		if len(pg.records) == 0 && p.signOfMore(pg) == "" || p.namedTotal() != "" && int64(p.count) >= lookUp(pg.body, paging.Total).Int() {
			return nil, nil
		}
		return p.numbered(0), nil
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
		if value.IsArray() && name == "links" {
			name, value = "next", value.Get(`#(rel=="next")`)
		}
		if !nextName.MatchString(name) {
			return
		}
		for _, at := range []string{".", "href", "url", "uri", "link"} {
			if text := lookUp(value, at).Str; isLink(text) {
				link = cmp.Or(link, text)
			}
		}
	})
	return link
}
