package queries

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/sqltext"
)

var salesforceQuery = orchestrate.Component{
	Spec: job.Spec{
		Type: "salesforce-query", Kind: job.Orchestration, Title: "Salesforce Query", Exports: countTitles,
		Help: "Puts records of a Salesforce object into a table." + seeQueries,
		Fields: slices.Concat([]job.Field{
			{Key: "authentication", Locates: true, Aliases: []string{"connection"}, Required: true, Help: "The name of a `salesforce://` connection."},
			ignored("The connection says where and how to log in.", "authenticationMethod", "useSandbox"),
			{Key: "connectionOptions", Type: job.Unsupported, Help: "Put Millrace's options into the connection's URL. For deleted records, filter on `IsDeleted`."},
		}, selectionFields("basicAdvancedMode", "An object, such as `Account`."), flatTargetFields),
	},
	Outside: true,
	Check: func(s *orchestrate.Step) error {
		_, _, err := checkSalesforce(s)
		return err
	},
	Feed: func(s *orchestrate.Step) (orchestrate.Feed, error) {
		at, _, err := checkSalesforce(s)
		if err != nil {
			return orchestrate.Feed{}, err
		}
		query, err := selection{Params: s.Params, brackets: true}.outline(s, sqltext.Standard, "")
		return orchestrate.Feed{Target: flatTarget(s).name, Connection: nameOf(s.Text("authentication"), at), Query: query}, err
	},
	Run: querySalesforce,
}

// checkSalesforce gives the org, and in Advanced mode the query.
func checkSalesforce(s *orchestrate.Step) (at endpoint.Endpoint, q *objectQuery, err error) {
	sel := selection{Params: s.Params, brackets: true}
	if at, err = s.Services.Connection(s.Text("authentication")); err != nil || at.Scheme != "salesforce" {
		if err == nil {
			err = fmt.Errorf("%s is not Salesforce", at)
		}
		return at, nil, s.Errorf("authentication", "needs a connection whose URL starts with salesforce://: %v", err)
	}
	if err := cmp.Or(flatTarget(s).check(sel), sel.check(s, sqltext.Standard)); err != nil || !sel.isAdvanced() {
		return at, nil, err
	}
	text, err := sel.written(s, sqltext.Standard)
	if err != nil {
		return at, nil, err
	}
	if q, err = parseObjectQuery(text); err != nil {
		return at, nil, s.Errorf("sqlQuery", "%v", err)
	}
	return at, q, nil
}

func querySalesforce(ctx context.Context, s *orchestrate.Step) (outcome orchestrate.Outcome, _ error) {
	at, q, err := checkSalesforce(s)
	if err != nil {
		return outcome, err
	}
	d, err := flatTarget(s).open(ctx, s)
	if err != nil {
		return outcome, err
	}
	from, querier, err := openQuerier(ctx, s, at)
	if err != nil {
		return outcome, err
	}
	defer from.Close()

	name := s.Text("dataSource")
	if q != nil {
		name = q.object
	}
	object, err := orchestrate.FindTable(ctx, from, at, change.Name{Table: name})
	if err != nil {
		return outcome, err
	}
	var query string
	if q == nil {
		query, err = selection{Params: s.Params}.built(soql, object.Name.Table, object.Columns)
	} else {
		query, err = q.soql(object.Columns)
	}
	if err != nil {
		return outcome, err
	}
	columns, read, err := querier.Query(ctx, query)
	if err != nil {
		return outcome, err
	}
	for i := 0; q != nil && i < len(columns); i++ {
		columns[i].Name = cmp.Or(q.aliases[strings.ToLower(columns[i].Name)], columns[i].Name)
	}
	return d.load(ctx, columns, read)
}
