package salesforce

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

const (
	// catalogLife spares the org's daily allowance of requests.
	catalogLife = 10 * time.Minute
	// mostUnnamed is how many objects a sync may take without choosing any.
	mostUnnamed = 100
)

// cursorFields are in order of preference.
var cursorFields = []string{"SystemModstamp", "LastModifiedDate", "CreatedDate"}

type listing struct {
	Objects []struct {
		Name      string `json:"name"`
		Queryable bool   `json:"queryable"`
	} `json:"sobjects"`
	at time.Time
}

type object struct {
	Name   string  `json:"name"`
	Fields []field `json:"fields"`
	at     time.Time
}

type field struct {
	Name         string   `json:"name"`
	Type         string   `json:"type"`
	Precision    int      `json:"precision"`
	Scale        int      `json:"scale"`
	Nillable     bool     `json:"nillable"`
	Relationship string   `json:"relationshipName"`
	ReferenceTo  []string `json:"referenceTo"`
}

// field ignores case, as Salesforce does. It is nil if there is none.
func (d *object) field(name string) *field {
	if i := slices.IndexFunc(d.Fields, func(f field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return &d.Fields[i]
	}
	return nil
}

// cursor is nil if the object has none, or the named field is no time.
func (d *object) cursor(named string) *field {
	candidates := cursorFields
	if named != "" {
		candidates = []string{named}
	}
	for _, name := range candidates {
		if f := d.field(name); f != nil && (f.Type == "datetime" || f.Type == "date") {
			return f
		}
	}
	return nil
}

func (o *org) objectNames(ctx context.Context) (names []string, _ error) {
	o.catalogMu.Lock()
	defer o.catalogMu.Unlock()
	if o.listing == nil || time.Since(o.listing.at) > catalogLife {
		fresh := &listing{at: time.Now()}
		if reply, err := o.call(ctx, http.MethodGet, o.path("sobjects"), nil, fresh); err != nil {
			return nil, passing(err)
		} else if fresh.Objects == nil {
			return nil, o.unexpected(reply)
		}
		o.listing = fresh
	}
	for _, listed := range o.listing.Objects {
		if listed.Queryable {
			names = append(names, listed.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (o *org) describe(ctx context.Context, name string) (*object, error) {
	o.catalogMu.Lock()
	defer o.catalogMu.Unlock()
	if d := o.described[strings.ToLower(name)]; d != nil && time.Since(d.at) <= catalogLife {
		return d, nil
	}
	d := &object{at: time.Now()}
	if reply, err := o.call(ctx, http.MethodGet, o.path("sobjects", name, "describe"), nil, d); err != nil {
		return nil, fmt.Errorf("describe %s: %w", name, passing(err))
	} else if len(d.Fields) == 0 {
		return nil, o.unexpected(reply)
	}
	o.described[strings.ToLower(name)] = d
	return d, nil
}

// explain tells a query that has failed for a field removed since it was described.
func (o *org) explain(ctx context.Context, table change.Table, err error) error {
	if !hasCode(err, "INVALID_FIELD") {
		return err
	}
	o.catalogMu.Lock()
	delete(o.described, strings.ToLower(table.Name.Table))
	o.catalogMu.Unlock()
	if d, _ := o.describe(ctx, table.Name.Table); d != nil && o.tableOf(d).Stamp != table.Stamp { // else the first error says more
		return source.ErrOvertaken
	}
	return err
}

func (o *org) Recall(known []change.Table, ask func(change.Name) source.Ask) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.known, o.ask = known, ask
}

func (o *org) recalled(name change.Name) (known []change.Table, ask source.Ask) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ask != nil {
		ask = o.ask(name)
	}
	return o.known, ask
}

func (o *org) Discover(ctx context.Context, want func(change.Name) bool) ([]change.Table, error) {
	all, err := o.objectNames(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !want(change.Name{Table: name}) })
	if len(names) > mostUnnamed && len(names) == len(all) {
		return nil, fault.Usagef("the org has %d objects, most of them Salesforce's own; %w, such as Account,Contact,*__c", len(all), source.ErrTooMany)
	}
	var tables []change.Table
	for _, name := range names {
		d, err := o.describe(ctx, name)
		if err != nil {
			return nil, err
		}
		tables = append(tables, o.tableOf(d))
	}
	return tables, nil
}

func (o *org) tableOf(d *object) change.Table {
	t := change.Table{Name: change.Name{Table: d.Name}}
	known, _ := o.recalled(t.Name)
	var recalled []change.Column
	if i := slices.IndexFunc(known, func(k change.Table) bool { return k.Name == t.Name }); i >= 0 {
		recalled = known[i].Columns
	}
	for _, f := range d.Fields {
		if !f.isColumn() {
			continue
		}
		c := change.Column{Name: f.Name, Type: f.columnType()}
		if c.Type.Kind == change.Decimal {
			c.Type = widest(widest(c.Type, recalled, c.Name), o.wideningOf(d.Name).all(), c.Name)
		}
		t.Columns = append(t.Columns, c)
	}
	if d.field("Id") != nil {
		t.Key = []string{"Id"}
	}
	if d.field("IsDeleted") != nil {
		t.DeletedFlag = "IsDeleted"
	}
	t.Stamp = strconv.FormatUint(xxh3.HashString(fmt.Sprint(t.Columns)), 16)
	return t
}

func (o *org) FindsNewBy(table change.Table) string {
	_, ask := o.recalled(table.Name)
	o.catalogMu.Lock()
	defer o.catalogMu.Unlock()
	if f := cmp.Or(o.described[strings.ToLower(table.Name.Table)], new(object)).cursor(ask.Cursor); f != nil {
		return f.Name
	}
	return ""
}

// Check has little to find: describe lists only the fields that the user may read.
func (o *org) Check(ctx context.Context, tables []change.Table) (problems []source.Problem, _ error) {
	for _, t := range tables {
		d, err := o.describe(ctx, t.Name.Table)
		if err != nil {
			return nil, err
		}
		_, ask := o.recalled(t.Name)
		for _, named := range []struct{ field, use string }{{ask.Cursor, "a cursor"}, {ask.DeletedFlag, "deletedFlag"}} {
			if named.field != "" && d.field(named.field) == nil {
				problems = append(problems, source.Problem{Table: t.Name, Warning: true,
					Message: fmt.Sprintf("%s has no field %s for %s%s", t.Name, named.field, named.use, fault.Suggest(named.field, change.Names(t.Columns)))})
			}
		}
		if ask.Mode == "incremental" && o.FindsNewBy(t) == "CreatedDate" {
			problems = append(problems, source.Problem{Table: t.Name, Warning: true,
				Message: fmt.Sprintf("%s is read by CreatedDate, which finds no updates; if its records change, use mode hash", t.Name)})
		}
	}
	return problems, nil
}
