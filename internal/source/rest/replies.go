package rest

import (
	"context"

	"github.com/millrace/millrace/internal/webapi"
)

var _ webapi.Replier = (*api)(nil)

func (a *api) Replies(ctx context.Context, take func(body string) error) (warnings []string, _ error) {
	for _, r := range a.resources {
		p := &pager{resource: r, atStake: true}
		p.whole = func(pg *page) error {
			// An empty page after others only tells that the paging has ended.
			if pg.body.Raw == "" || p.pages > 1 && len(pg.records) == 0 {
				return nil
			}
			return take(pg.body.Raw)
		}
		if err := p.run(ctx, func(int, string) error { return nil }); err != nil {
			return nil, err
		}
		warnings = append(warnings, p.warnings...)
	}
	return warnings, nil
}
