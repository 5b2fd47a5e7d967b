package replicate

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
)

func TestMostSpecificRuleWins(t *testing.T) {
	config := Config{ExcludeTables: []string{"*_tmp", "sales.old"}}
	for _, pattern := range []string{"sales.*", "sales.ord*", "orders", "sales.orders", "a*b*c", "keep_tmp", "old", "odd[1]?"} {
		config.Tables = append(config.Tables, Rule{Pattern: pattern})
	}
	for name, want := range map[string]string{
		"sales.orders": "sales.orders", "hr.orders": "orders", "sales.ordinals": "sales.ord*", "sales.x": "sales.*", "hr.x": "",
		"hr.abc": "a*b*c", "hr.acbcc": "a*b*c", "hr.acb": "", "hr.Orders": "", "hr.odd[1]?": "odd[1]?", "hr.odd1x": "",
		"sales.x_tmp": "", "sales.keep_tmp": "keep_tmp", "sales.old": "", "hr.old": "old",
	} {
		schema, table, _ := strings.Cut(name, ".")
		got := ""
		if rule := config.rule(change.Name{Schema: schema, Table: table}); rule != nil {
			got = rule.Pattern
		}
		if got != want {
			t.Errorf("%s has the rule %q, want %q", name, got, want)
		}
	}
}

func TestNoRuleShowsWhatABroaderOneHides(t *testing.T) {
	config := Config{Defaults: Options{Exclude: []string{"a"}}, Tables: []Rule{
		{Pattern: "s.*", Options: Options{Exclude: []string{"b"}, Mode: CDC}},
		{Pattern: "s.t", Options: Options{Exclude: []string{"c"}}},
	}}
	if o := config.options(change.Name{Schema: "s", Table: "t"}); !slices.Equal(o.Exclude, []string{"a", "b", "c"}) || o.Mode != Full {
		t.Errorf("got %+v", o)
	}
}
