package rest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/webapi"
)

// This file holds the paging to the server's own count.

// These match folded names.
var (
	totalName = regexp.MustCompile(`^(total(count|size|results|records|items|entries|elements|rows|hits)?|count)$`)
	pagesName = regexp.MustCompile(`^(totalpages|pages|pagecount|numpages|lastpage)$`)
	// pagingName is that of an object whose counts are of the records.
	pagingName = regexp.MustCompile(`meta|pag(e|in)|info|cursor`)
)

// tally follows a count through the pages. Records come and go meanwhile, so
// only its least value binds. It has no name if the server gives none.
type tally struct {
	name         string
	first, least int64
}

func (t *tally) see(name string, value gjson.Result, pg *page) {
	switch count, err := strconv.ParseInt(value.String(), 10, 64); {
	case err != nil || count < 0:
	case t.name == "":
		*t = tally{name: name, first: count, least: count}
	case name == t.name && (count > 0 || len(pg.records) > 0): // beyond the end, some servers count nothing
		t.least = min(t.least, count)
	}
}

// namedTotal is the path to the total, if the settings give one.
func (p *pager) namedTotal() string {
	if p.Paging.Total == webapi.NoTotal {
		return ""
	}
	return p.Paging.Total
}

func (p *pager) noteTotals(pg *page) {
	if p.Paging.Total == webapi.NoTotal || p.Paging.Type == webapi.NoPaging {
		return
	}
	if named := p.namedTotal(); named != "" {
		p.total.see(named, lookUp(pg.body, named), pg)
		return
	}
	var (
		bestAt, bestName string
		best             gjson.Result
	)
	note := func(at, name string, value gjson.Result) {
		switch {
		case !numeral.MatchString(value.String()):
		case pagesName.MatchString(name):
			p.totalPages.see(at, value, pg)
		case name == "count" && value.Int() == int64(len(pg.records)): // it may be the page's own
		// The more telling name wins: a plain total may be a sum of money.
		case totalName.MatchString(name) && (bestName == "" || bestName == "count" || bestName == "total" && name != "count"):
			bestAt, bestName, best = at, name, value
		}
	}
	p.around(pg, func(at, name string, value gjson.Result) {
		within := at[:strings.LastIndex(at, ".")+1]
		if strings.HasPrefix(p.recordsAt, within) || pagingName.MatchString(folded(within)) {
			note(at, name, value)
		}
	})
	pg.headers(note)
	p.total.see(bestAt, best, pg)
}

// shortfall says that the server has counted more than came.
type shortfall struct{ error }

func (s shortfall) Unwrap() error { return s.error }

// checkTotal is given how many different records came.
func (p *pager) checkTotal(count int) error {
	var said string
	pages := p.pages
	if p.isNumbered() {
		pages = max(pages-p.emptyInARow, 1)
	}
	switch {
	case p.total.least > int64(count):
		said = fmt.Sprintf("the pages had %d records, but %s is %d", count, p.total.name, p.total.least)
	case p.totalPages.least > int64(pages) && p.total.name == "":
		said = fmt.Sprintf("the records ended on page %d, but %s is %d", pages, p.totalPages.name, p.totalPages.least)
	default:
		return nil
	}
	advice := "check paging"
	switch {
	case count < p.count:
		advice = "some came twice, so try again, or ask for a fixed order in params"
	case p.isAuto() && p.pages == 1 && count > 0:
		return shortfall{fault.Usagef("%s, and no link leads to the rest; describe its paging under api in a sync file", said)}
	case p.Paging.Type == webapi.ByPage && p.Paging.Start == nil:
		advice = "if pages count from 0, set start: 0 under paging"
	}
	if p.namedTotal() == "" {
		advice += "; if that counts something else, set total: none under paging"
	}
	return shortfall{fmt.Errorf("%s; %s", said, advice)}
}
