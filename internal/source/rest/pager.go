package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/webapi"
)

const (
	// mostEmptyPages ends a chain of links that lead to nothing.
	mostEmptyPages = 1000
	// secondTry is the wait before a missing page is asked for again.
	secondTry = 250 * time.Millisecond
)

// param is a parameter that we compute.
type param struct {
	name, value      string
	inBody, isNumber bool
}

// step says how to ask for a page: at a link, or with a parameter.
type step struct {
	link  *url.URL
	param param
}

// pager walks once through the pages of a resource.
type pager struct {
	*resource
	// fixed go with each page. Partial says that they leave records out.
	fixed   []param
	partial bool
	// atStake says that a reading without records would empty a table.
	atStake bool
	// whole, if set, is given each page.
	whole func(*page) error

	began    time.Time
	warnings []string
	// recordsAt may be set ahead, to where earlier runs found the records.
	recordsAt         string
	total, totalPages tally
	// The counts are of the pages so far.
	pages, count, largest, emptyInARow int
	// seen has a digest of each step and of each page's records.
	seen map[xxh3.Uint128]bool
}

func (p *pager) run(ctx context.Context, take func(page int, record string) error) error {
	p.recordsAt, p.seen = cmp.Or(p.Records, p.recordsAt), map[xxh3.Uint128]bool{}
	if paging := p.Paging; paging.Size > 0 {
		p.fixed = append(p.fixed, param{name: paging.SizeParam, value: strconv.Itoa(paging.Size), inBody: paging.InBody, isNumber: true})
	}
	var last *page
	for next := p.numbered(0); next != nil; {
		pg, err := p.get(ctx, *next)
		if err != nil && last != nil && p.isNumbered() {
			pg, err = p.pastTheEnd(ctx, last, pg, err)
		}
		if err != nil {
			return err
		} else if pg == nil {
			break
		}
		if p.pages++; last == nil {
			p.began = pg.Began
		}
		if p.whole != nil {
			if err := p.whole(pg); err != nil {
				return err
			}
		}
		for _, record := range pg.records {
			if err := take(p.pages, record.Raw); err != nil {
				return err
			}
		}
		if p.pages == p.PageLimit {
			p.total, p.totalPages = tally{}, tally{}
			return nil
		}
		p.noteTotals(pg)
		last, p.count, p.largest = pg, p.count+len(pg.records), max(p.largest, len(pg.records))
		if p.emptyInARow++; len(pg.records) > 0 {
			p.emptyInARow = 0
		}
		if next, err = p.after(pg); err != nil {
			return err
		}
		if next != nil && p.isRepeat(fmt.Sprint(next.link, next.param)) {
			if len(pg.records) == 0 && p.signOfMore(pg) == "" { // the way some servers say that nothing is left
				break
			}
			return fmt.Errorf("page %d leads back to an earlier one, so the paging would never end; check paging", p.pages)
		}
		if p.emptyInARow == mostEmptyPages {
			return fmt.Errorf("%d pages in a row are empty, and each leads to another; check paging", mostEmptyPages)
		}
	}
	if p.isNumbered() && p.total.least < p.total.first {
		p.warnings = append(p.warnings, fmt.Sprintf("%s fell from %d to %d while the pages were read, so a record may have slipped between two; verify --repair finds it",
			p.total.name, p.total.first, p.total.least))
	}
	return p.checkTotal(p.count)
}

var errSamePage = errors.New("has the same records as an earlier one, so the server seems to ignore the paging; check its param, or set more or total")

func (p *pager) get(ctx context.Context, s step) (*page, error) {
	request, err := p.requestFor(s)
	if err != nil {
		return nil, err
	}
	reply, err := p.client.Do(ctx, request)
	if refusal, ok := errors.AsType[*webapi.Refusal](err); ok && refusal.Status == http.StatusUnauthorized && refusal.URL.Host == p.client.Home.Host {
		return nil, fmt.Errorf("%w; check auth under api in the sync file", err)
	} else if errors.As(err, new(*tls.CertificateVerificationError)) {
		return nil, fmt.Errorf("%w, or name its authority with caFile under api in a sync file", err)
	} else if err != nil {
		return nil, err
	}
	pg, err := p.parse(reply)
	if err == nil && len(pg.records) > 0 && p.isRepeat(lookUp(pg.body, p.recordsAt).Raw) {
		err = fmt.Errorf("page %d %w", p.pages+1, errSamePage)
	}
	return pg, err
}

func (p *pager) isRepeat(text string) bool {
	digest := xxh3.HashString128(text)
	defer func() { p.seen[digest] = true }()
	return p.seen[digest]
}

// pastTheEnd knows how servers answer a number beyond their last page, other than
// with an empty one: with 404, or with that last, shorter page again. It gives
// neither a page nor an error if that is what the failure means.
func (p *pager) pastTheEnd(ctx context.Context, last, failed *page, failure error) (*page, error) {
	expectsMore := p.signOfMore(last) != "" || p.checkTotal(p.count) != nil || p.pointsOn(last)
	switch {
	case errors.Is(failure, errSamePage) && len(failed.records) < p.largest && !expectsMore:
		return nil, nil
	case !isMissing(failure):
		return nil, failure
	case !expectsMore && (p.total.name != "" || p.totalPages.name != ""):
		return nil, nil
	}
	// A 404 may also be a passing fault, so the page is asked for again, and then the one behind it.
	if err := p.client.Pause(ctx, secondTry); err != nil {
		return nil, err
	}
	if pg, err := p.get(ctx, *p.numbered(0)); !isMissing(err) {
		return pg, err
	}
	if !expectsMore {
		behind, err := p.get(ctx, *p.numbered(1))
		if ctx.Err() != nil || webapi.IsOutage(err) {
			return nil, err
		} else if err != nil || len(behind.records) == 0 {
			return nil, nil //nolint:nilerr // however it is refused, there is no such page
		}
	}
	return nil, fmt.Errorf("page %d is missing (%w), and %w", p.pages+1, failure, cmp.Or(p.checkTotal(p.count), errors.New("the API shows that there are more records; try again")))
}

func isMissing(err error) bool {
	refusal, ok := errors.AsType[*webapi.Refusal](err)
	return ok && (refusal.Status == http.StatusNotFound || refusal.Status == http.StatusRequestedRangeNotSatisfiable)
}

func (p *pager) requestFor(s step) (webapi.Request, error) {
	request, at := p.request, *cmp.Or(s.link, p.request.URL)
	request.URL = &at
	for _, c := range p.credentials { // the client takes them out again if the link leads elsewhere
		if !at.Query().Has(c.name) {
			webapi.SetParam(&at, c.name, c.value)
		}
	}
	for _, param := range append([]param{s.param}, p.fixed...) {
		var err error
		switch {
		case param.name == "":
		case param.inBody:
			request.Body, err = setField(request.Body, param)
		case s.link == nil: // a link has all that the server wants
			webapi.SetParam(&at, param.name, param.value)
		}
		if err != nil {
			return request, err
		}
	}
	return request, nil
}

// setField sets the field that a path such as variables.after names.
func setField(body []byte, p param) ([]byte, error) {
	top := map[string]any{}
	if decoder := json.NewDecoder(bytes.NewReader(body)); len(body) > 0 {
		decoder.UseNumber()
		if err := decoder.Decode(&top); err != nil {
			return nil, fmt.Errorf("read body: %w", err)
		}
	}
	object, steps := top, strings.Split(p.name, ".")
	for _, name := range steps[:len(steps)-1] {
		inner, ok := object[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
		}
		object[name], object = inner, inner
	}
	var value any = p.value
	if p.isNumber {
		value = json.Number(p.value)
	}
	object[steps[len(steps)-1]] = value
	return json.Marshal(top)
}
