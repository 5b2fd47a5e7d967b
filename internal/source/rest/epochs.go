package rest

import (
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/webapi"
)

// A whole number without a format may count time since 1970. Then one value in
// the future, or in a finer unit, must not carry the bookmark beyond the present.
// Holding it back is right for any other number too, only slower.

// earliestEpoch is in 2001. Lesser numbers are more likely counters.
const earliestEpoch = 1e9

var perSecond = [...]int64{1, 1e3, 1e6, 1e9}

// epochs has, for each unit, the greatest cursor that would be a time in the past.
type epochs struct {
	now      time.Time
	greatest [len(perSecond)]int64
}

func (e *epochs) see(at *position) {
	if at == nil || at.isTime() || !at.Number.IsInt64() {
		return
	}
	for i, unit := range perSecond {
		if n := at.Number.Int64(); n/unit >= earliestEpoch && n/unit <= e.now.Unix() {
			e.greatest[i] = max(e.greatest[i], n)
		}
	}
}

// capNumber goes by the coarsest unit that was seen.
func (f *fetch) capNumber(e epochs) {
	if f.reached == nil || f.reached.isTime() || f.cursorFor(f.ask).Format == webapi.PlainNumber || slices.Equal(f.key, []string{f.cursor}) {
		return
	}
	if f.from != nil {
		e.see(&f.from.position)
	}
	i := slices.IndexFunc(e.greatest[:], func(n int64) bool { return n > 0 })
	if i < 0 {
		return
	}
	// The margin spares a warning for what has changed during the fetch.
	const margin = 24 * time.Hour
	if f.future = big.NewInt(e.now.Add(margin).Unix() * perSecond[i]); f.reached.Number.Cmp(f.future) > 0 {
		f.warnings = append(f.warnings, fmt.Sprintf("the cursor %s looks like a time since 1970, and some values lie in the future or have another unit, "+
			"so each run reads those again; set its format to unix or unixMillis, or to number if it is no time", f.cursor))
	}
	f.reached = &position{Number: big.NewInt(e.greatest[i])}
}

// distrusts reports whether a bookmark has turned out to lie in the future.
func (f *fetch) distrusts(b *bookmark) bool {
	return b != nil && f.future != nil && !b.isTime() && b.Number.Cmp(f.future) > 0
}
