package salesforce_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/source"
	sf "github.com/millrace/millrace/internal/source/salesforce/salesforcetest"
	"github.com/millrace/millrace/internal/source/sourcetest"
)

// query prints the columns and the rows, or the error.
func query(t *testing.T, src source.Source, soql string) string {
	columns, part, err := src.(source.Querier).Query(t.Context(), soql)
	if err != nil {
		return err.Error()
	}
	rows, err := sourcetest.ReadParts(t, []source.Part{part}, 1)
	must(t, err)
	var names []string
	for _, c := range columns {
		names = append(names, c.Name+"/"+c.Type.String())
	}
	return fmt.Sprint(names, rows)
}

func newDeals(t *testing.T) *sf.Server {
	org := sf.New(t)
	_, accounts := named(org, "Account", `O'Brien \ Co`)
	deals := org.Define("Deal", sf.Field{Name: "Amount__c", Type: "currency", Precision: 18, Scale: 2},
		sf.Field{Name: "AccountId", Type: "reference", Relationship: "Account", ReferenceTo: []string{"Account"}})
	deals.Insert(sf.Record{"Amount__c": "1.005", "AccountId": accounts[0]})
	for _, amount := range []string{"2.0", "3.0E0", "4"} {
		deals.Insert(sf.Record{"Amount__c": amount})
	}
	deals.Delete(deals.Insert(sf.Record{"Amount__c": "5"}))
	return org
}

func TestQuery(t *testing.T) {
	src := open(t, newDeals(t).URL())
	for soql, want := range map[string]string{
		"select amount__c, account.name from deal -- all":                   `[Amount__c/decimal(19,3) Account_Name/text] [1.005|O'Brien \ Co 2.000|NULL 3.000|NULL 4.000|NULL]`,
		`SELECT IsDeleted FROM Deal WHERE Account.Name = 'O''Brien \\ Co';`: "[IsDeleted/bool] [false]",
		"SELECT Id, Account.CreatedDate FROM Deal WHERE Amount__c > 9":      "[Id/text Account_CreatedDate/timestamptz] []",
		"SELECT FIELDS(CUSTOM) FROM Deal WHERE Amount__c > 3 ALL ROWS":      "[Amount__c/decimal(18,2)] [4.00 5.00]",
		"SELECT Amount__c FROM Deal WHERE IsDeleted = true":                 "[Amount__c/decimal(18,2)] [5.00]",
		"SELECT * FROM Account LIMIT 0":                                     "SystemModstamp/timestamptz Name/text] []",
		"SELECT COUNT() FROM Deal":                                          "[expr0/int64] [4]",
		"SELECT Nope FROM Deal":                                             "INVALID_FIELD: ERROR at Row:1:Column:8 No such column 'Nope'",
		"SELECT Id FROM Nope":                                               "describe Nope",
		"SELECT 1 + 1 FROM Deal":                                            "SOQL cannot select",
		"SELECT Id":                                                         "FROM OBJECT",
		"DELETE FROM Deal":                                                  "starts with SELECT",
	} {
		if got := query(t, src, soql); !strings.Contains(got, want) {
			t.Errorf("%s:\ngot  %s\nwant %s", soql, got, want)
		}
	}
}

// The stand-in cannot work these out, so their records are written as the vendor documents them.
func TestAggregatesAndSubqueries(t *testing.T) {
	for _, c := range []struct{ soql, record, want string }{
		{"SELECT Account.Name, COUNT(Id), AVG(Amount__c) mean, MAX(CreatedDate) FROM Deal GROUP BY Account.Name",
			`"Name":"A","expr0":3,"mean":2.125,"expr1":"2026-03-01T10:00:00.000+0000"`,
			"[Account_Name/text expr0/int64 mean/decimal(19,3) expr1/timestamptz] [A|3|2.125|2026-03-01 10:00:00+00]"},
		{"SELECT toLabel(a.Name), (SELECT Id, Amount__c FROM Deals) FROM Account a",
			`"Name":"A","Deals":{"totalSize":1,"done":true,"records":[{"Id":"x"}]}`, `[Name/text Deals/json] [A|[{"Id":"x"}]]`},
		{"SELECT (SELECT Id FROM Deals) FROM Account", `"Deals":{"totalSize":900,"done":false,"records":[]}`, "more Deals than Salesforce gives at once"},
	} {
		org := newDeals(t)
		org.Before = func(w http.ResponseWriter, r *http.Request) bool {
			if r.FormValue("q") == c.soql {
				_, _ = io.WriteString(w, `{"totalSize":1,"done":true,"records":[{"attributes":{"type":"X"},`+c.record+`}]}`)
			}
			return r.FormValue("q") == c.soql
		}
		if got := query(t, open(t, org.URL()), c.soql); !strings.Contains(got, c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", c.soql, got, c.want)
		}
	}
}
