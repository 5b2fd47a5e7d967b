package replicate

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// method is how a table's changes are found, given what it and its source allow.
type method struct {
	mode Mode
	// tracked says that the source tells what is new. Else a cursor may, and findsBy names either.
	tracked bool
	cursor  *cursor
	findsBy string
	// passing says that the source's rows go away once they are loaded, as files do.
	// With again, its next poll repeats those that it still can.
	passing, again bool
	// note tells of a choice that the settings left open, or with fellBack, did not allow.
	note     string
	fellBack bool
}

// keepsRows reports whether the replica has rows that a new copy might not bring back.
func (m method) keepsRows() bool { return m.mode == Append || m.tracked && m.mode == Incremental }

// isSoleCopy reports whether the replica is meant to keep rows that its source has lost.
func (m method) isSoleCopy() bool { return m.mode == Append || m.passing && m.mode == Incremental }

func (e *ends) isPassing() bool {
	_, is := e.source.(source.Unrepeating)
	return is
}

func (e *ends) methodOf(t change.Table, o Options) method {
	tracked, isTracked := e.source.(source.Tracked)
	m, hasKey := method{mode: o.Mode, tracked: isTracked, passing: e.isPassing()}, len(t.Key)+len(o.Key) > 0
	var lacking string
	switch {
	case o.Mode == Hash && !hasKey && o.Write == sink.Log:
		lacking = "it has no key by which a log could be compared; give it key:"
	case o.Mode != Incremental && o.Mode != Append:
	case o.Mode == Incremental && !hasKey:
		lacking = "it has no key to merge by; give it key:, or use mode append or hash"
	case !isTracked:
		if lacking = e.chooseCursor(&m, t, o); m.cursor != nil && !e.comparesBy(t, o, m.findsBy) {
			lacking = "it has no key, and the replica lacks values of its cursor " + m.findsBy + "; give it key:, or another cursor:"
			m.cursor, m.findsBy = nil, ""
		}
	default:
		if m.findsBy = tracked.FindsNewBy(t); m.findsBy == "" {
			lacking = "it has no cursor; give it cursor:, or use mode hash"
		}
	}
	switch m.fellBack = lacking != ""; {
	case m.fellBack && o.Mode == Append:
		m.note = "is read whole at each run, since " + strings.TrimSuffix(lacking, ", or use mode hash")
	case m.fellBack:
		m.mode, m.note = Full, "falls back to mode full, since "+lacking
	}
	return m
}

// The names of columns that date a row's last change and its making, without case and underscores.
var (
	changedName = regexp.MustCompile(`^(row|record|sys|date|dt|time)?(last)?(updated?|modified|changed|modification|mod)(at|on|date|dt|time|datetime|timestamp|ts)?(utc)?$|^systemmodstamp$|^mtime$`)
	createdName = regexp.MustCompile(`^(row|record|sys|date|dt|time)?(created?|creation|inserted|logged|recorded|received)(at|on|date|dt|time|datetime|timestamp|ts)?(utc)?$`)
)

func plainName(column string) string {
	return strings.NewReplacer("_", "", " ", "").Replace(strings.ToLower(column))
}

// chooseCursor says what is lacking if there is no cursor to be had. For a merge
// it never picks an id or a time of making, which would miss each update.
func (e *ends) chooseCursor(m *method, t change.Table, o Options) (lacking string) {
	if _, polled := e.source.(source.Polled); !polled {
		return "its source cannot be read by a cursor"
	}
	take := func(c change.Column) bool {
		if m.cursor = e.cursorOf(c, o); m.cursor != nil {
			m.findsBy = c.Name
		}
		return m.cursor != nil
	}
	if named := findColumn(t, o.Cursor); named != nil && take(*named) {
		return ""
	} else if named != nil {
		return fmt.Sprintf("its cursor %s is of type %s, and not a timestamp, a date or an integer; choose another, or use mode hash", named.Name, typeName(named.Type))
	}
	obvious := []func(change.Column) bool{func(c change.Column) bool { return changedName.MatchString(plainName(c.Name)) }}
	if o.Mode == Append {
		isKey := func(c change.Column) bool { return c.Type.Kind.IsNumber() && slices.Equal(t.Key, []string{c.Name}) }
		obvious = slices.Insert(obvious, 0,
			func(c change.Column) bool { return isKey(c) && plainName(c.Name) == "id" },
			func(c change.Column) bool { return createdName.MatchString(plainName(c.Name)) },
			isKey)
	}
	for _, isObvious := range obvious {
		for _, c := range t.Columns {
			// A bare "updated" may as well be a count or a flag, and "modified" some text.
			isVague := o.Mode != Append && !isMoment(c.Type) && !datingName.MatchString(plainName(c.Name))
			if isObvious(c) && !isVague && take(c) {
				m.note = "picked " + c.Name + " as its cursor"
				return ""
			}
		}
	}
	if o.Cursor != "" {
		return "it has no column " + o.Cursor + " and no other obvious cursor; give it cursor:, or use mode hash"
	}
	return "it has no obvious cursor; give it cursor:, or use mode hash"
}

// findColumn takes another letter case, unless the table has that very spelling. It is nil if there is none.
func findColumn(t change.Table, name string) *change.Column {
	i := change.IndexOf(t.Columns, name)
	if i < 0 {
		i = slices.IndexFunc(t.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return &t.Columns[i]
}

// requirePollSettings refuses a setting that no table can use: it is most likely a
// mistake. One whose column has gone since is left to methodOf and to a recopy.
func (e *ends) requirePollSettings(tables []change.Table) error {
	for _, rule := range append([]Rule{{Pattern: "*", Options: e.Defaults}}, e.Tables...) {
		var names []string
		modes, isNew := map[Mode]bool{}, rule.Cursor != ""
		for _, t := range tables {
			if matches(rule.Pattern, t.Name) {
				names, modes[e.options(t.Name).Mode] = append(names, change.Names(t.Columns)...), true
			}
		}
		for _, t := range e.state.Tables {
			if matches(rule.Pattern, t.Source.Name) {
				isNew = isNew && t.Asked.Cursor != rule.Cursor
				names = append(names, change.Names(t.Source.Columns)...)
			}
		}
		lacks := func(name string) bool {
			return name != "" && !slices.ContainsFunc(names, func(column string) bool { return strings.EqualFold(column, name) })
		}
		_, tracked := e.source.(source.Tracked)
		switch polls := modes[Incremental] || modes[Append]; {
		case len(modes) == 0:
		case (rule.Cursor != "" || rule.Overlap != nil) && e.isPassing():
			return fault.Usagef("files are not read by a cursor: the sync remembers what it has loaded, and the order of files and rows decides between equal keys; remove cursor and overlap")
		case (rule.Cursor != "" || rule.Overlap != nil) && !polls:
			return fault.Usagef("a cursor and its overlap serve the modes incremental and append, and no table that matches %s has either; set the mode", rule.Pattern)
		case rule.Reconcile != 0 && !modes[Incremental]:
			return fault.Usagef("reconcile serves mode incremental, and no table that matches %s has that; modes hash and full find deleted rows by themselves", rule.Pattern)
		case rule.DeletedFlag != "" && len(modes) == 1 && modes[Append]:
			return fault.Usagef("mode append never deletes, so %s has no use for deletedFlag; use mode incremental", rule.Pattern)
		case isNew && !tracked && lacks(rule.Cursor):
			return fault.Usagef("no table that matches %s has a column %q for a cursor%s", rule.Pattern, rule.Cursor, fault.Suggest(rule.Cursor, names))
		case !tracked && lacks(rule.DeletedFlag):
			return fault.Usagef("no table that matches %s has a column %q for deletedFlag%s", rule.Pattern, rule.DeletedFlag, fault.Suggest(rule.DeletedFlag, names))
		}
	}
	return nil
}

// checkMethods warns of what makes reading by a cursor slow or unsure.
func (e *ends) checkMethods(ctx context.Context, tables []change.Table) (problems []source.Problem, err error) {
	var activity *source.Activity
	for _, t := range tables {
		m := e.methodOf(t, e.optionsFor(t))
		warn := func(fix, format string, args ...any) {
			problems = append(problems, source.Problem{Table: t.Name, Warning: true, Message: fmt.Sprintf(format, args...), Fix: fix})
		}
		if m.fellBack {
			warn("", "table %s %s", t.Name, m.note)
		}
		polled, isPolled := e.source.(source.Polled)
		if m.cursor == nil || !isPolled {
			continue
		}
		if err := m.cursor.checkOverlap(); err != nil {
			return nil, fault.Usagef("table %s: %w", t.Name, err)
		}
		if activity == nil {
			activity = new(source.Activity)
			if *activity, err = polled.Activity(ctx); err != nil {
				return nil, err
			}
		}
		if fix, err := polled.IndexFor(ctx, t, m.findsBy); err != nil {
			return nil, err
		} else if fix != "" {
			warn(fix, "the cursor %s of table %s has no index, so each run scans the table", m.findsBy, t.Name)
		}
		if c := m.cursor; activity.Blind != "" && c.overlap == nil && !c.isTime() {
			warn(activity.Blind, "this user cannot see open transactions, so table %s reads its last %d values of %s again for those that commit late; or set overlap:",
				t.Name, blindOverlap, m.findsBy)
		} else if c.isZoneless() && c.zone == nil && serverZone(activity.Zone) == nil {
			warn("", "the cursor %s of table %s has no time zone, and the server's, %s, has no known rules; set timeZone:, or an hour of changes may be lost when the clocks go back",
				m.findsBy, t.Name, activity.Zone)
		}
	}
	return problems, nil
}

// recall tells a Tracked source what the replica has. It gets copies, since it may look later.
func (e *ends) recall() {
	tracked, ok := e.source.(source.Tracked)
	if !ok {
		return
	}
	var known []change.Table
	bookmarks := map[change.Name]string{}
	for _, t := range e.state.Tables {
		if t.Published && t.Status != sink.Ignored {
			known, bookmarks[t.Source.Name] = append(known, t.Source), t.Bookmark
		}
	}
	config := e.Config
	tracked.Recall(known, func(name change.Name) source.Ask {
		if !config.selects(name) {
			return source.Ask{}
		}
		o := config.options(name)
		return o.ask(o.Mode, bookmarks[name])
	})
}

func (o Options) ask(mode Mode, bookmark string) source.Ask {
	ask := source.Ask{Mode: string(mode), Bookmark: bookmark, Key: o.Key, Cursor: o.Cursor, DeletedFlag: o.DeletedFlag, TimeZone: o.TimeZone}
	ask.Hidden = slices.Concat(o.Exclude, o.Mask)
	if o.Overlap != nil {
		ask.Overlap, ask.OverlapValues = &o.Overlap.Time, o.Overlap.Values
	}
	return ask
}

// withFlag makes a table's deleted flag a part of its filter, so that copies,
// polls, the log and verify all leave out the same rows.
func (o Options) withFlag(t change.Table) Options {
	flag := findColumn(t, cmp.Or(o.DeletedFlag, t.DeletedFlag))
	if o.filtered = o.Filter != nil; flag != nil && o.Mode != Append {
		o.Filter = o.Filter.WithoutDeleted(flag.Name)
	}
	return o
}

// lostFlag refuses a definition without the flag that the replica was read by.
func (t *table) lostFlag() error {
	flag := t.options.DeletedFlag
	if t.adopting || t.options.Mode == Append || findColumn(t.Source, flag) == nil || findColumn(t.seen, flag) != nil {
		return nil
	}
	return fmt.Errorf("its deletedFlag column %s is gone, and a copy would bring back the deleted rows; "+
		"set deletedFlag to the new name, or run millrace resync --adopt if there is none", flag)
}
