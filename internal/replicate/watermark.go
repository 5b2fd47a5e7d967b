package replicate

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/ranges"
	"github.com/millrace/millrace/internal/source"
)

// A cursor's mark is safe if no transaction can still commit a row below it. So
// the newest value is read first, then the open transactions are listed, and only
// then is the snapshot taken. The value becomes the mark once those have ended.

const (
	writersPatience = time.Second
	writersPause    = 50 * time.Millisecond
)

// watermark is the bookmark of a table with a cursor. It is stored.
type watermark struct {
	Version int    `json:"v"`
	Cursor  string `json:"cursor"`
	// Zone is the one that the settings gave its times.
	Zone string `json:"zone,omitempty"`
	// Mark is blank until some value is safe.
	Mark string `json:"mark,omitempty"`
	// Held is the next mark, which waits for Writers to end.
	Held    string   `json:"held,omitempty"`
	Writers []string `json:"writers,omitempty"`
}

// sighting is what was seen of a table's cursor before a snapshot.
type sighting struct {
	cursor, newest string
	// Activity has the Writers that were open when newest was read, and still are.
	source.Activity
	err error
}

// sought is a table whose cursor is to be sighted.
type sought struct {
	table  change.Table
	cursor *cursor
}

func (e *ends) sight(ctx context.Context, tables []sought) (map[change.Name]sighting, error) {
	polled, ok := e.source.(source.Polled)
	if !ok || len(tables) == 0 {
		return nil, nil //nolint:nilnil // an empty map
	}
	activity, err := polled.Activity(ctx)
	if err != nil {
		return nil, err
	}
	sightings := map[change.Name]sighting{}
	for _, t := range tables {
		s := sighting{cursor: t.cursor.Name}
		if s.newest, s.err = t.cursor.newest(ctx, polled, t.table, activity); concernsAll(s.err) {
			return nil, s.err
		}
		sightings[t.table.Name] = s
	}
	activity.Writers, err = outwait(ctx, polled)
	for name, s := range sightings {
		s.Activity = activity
		sightings[name] = s
	}
	return sightings, err
}

func (c *cursor) newest(ctx context.Context, polled source.Polled, t change.Table, a source.Activity) (string, error) {
	newest, err := polled.Newest(ctx, t, c.Column, c.limit(a, 0))
	if err != nil || !c.canMark(newest) {
		return "", err
	}
	if isMoment(c.Type) || !c.isTime() || len(newest) < epochDigits {
		return newest, nil
	}
	// Of mixed units the coarsest counts: the values of the others lie above it, and are always read.
	for _, unit := range epochUnits {
		if past, err := polled.Newest(ctx, t, c.Column, c.limit(a, unit)); err != nil || epochUnit(past) == unit {
			return past, err
		}
	}
	return newest, nil
}

// disowns reports whether a mark may lie above rows that were never read: after
// a counter has gone back, a clock was set right, or the unit has changed.
func (c *cursor) disowns(mark string, s sighting) bool {
	switch {
	case mark == "" || s.cursor != c.Name:
		return false
	case !c.isTime():
		return c.isBelow(s.newest, mark)
	case !isMoment(c.Type) && s.newest != "" && len(s.newest) < len(mark):
		return true
	}
	limit := c.limit(source.Activity{Now: s.Now, Zone: s.Zone}, epochUnit(mark))
	return limit != nil && c.isBelow(*limit, c.start(mark, s.Activity))
}

// outwait gives the open transactions a moment to end, and returns those that have not.
func outwait(ctx context.Context, polled source.Polled) ([]string, error) {
	now, err := polled.Activity(ctx)
	writers, deadline := now.Writers, time.Now().Add(writersPatience)
	for err == nil && len(writers) > 0 && time.Now().Before(deadline) {
		time.Sleep(writersPause)
		now, err = polled.Activity(ctx)
		writers = slices.DeleteFunc(writers, func(id string) bool { return !slices.Contains(now.Writers, id) })
	}
	return writers, err
}

// advance gives the rows to read after a bookmark, or nil for all, and the next watermark.
func (c *cursor) advance(bookmark string, s sighting) (*ranges.Set, watermark) {
	var w watermark
	fresh := watermark{Version: 1, Cursor: c.Name}
	if c.zone != nil && c.isZoneless() {
		fresh.Zone = c.zone.String()
	}
	if json.Unmarshal([]byte(bookmark), &w) != nil || w.Version != fresh.Version || w.Cursor != c.Name || w.Zone != fresh.Zone || c.disowns(w.Mark, s) {
		w = fresh
	}
	var set *ranges.Set
	if w.Mark != "" {
		set = &ranges.Set{Column: c.Column, Spans: []ranges.Span{{From: new(c.start(w.Mark, s.Activity))}}, Null: true}
	}
	if s.cursor != c.Name {
		return set, w
	}
	if slices.ContainsFunc(w.Writers, func(id string) bool { return slices.Contains(s.Writers, id) }) {
		return set, w
	}
	safe := w.Held
	if w.Held, w.Writers = s.newest, s.Writers; len(s.Writers) == 0 {
		safe, w.Held = s.newest, ""
	}
	if c.isBelow(w.Mark, safe) {
		w.Mark = safe
	}
	return set, w
}

func encodeBookmark(bookmark any) string {
	text, _ := json.Marshal(bookmark) // it has only strings and numbers
	return string(text)
}
