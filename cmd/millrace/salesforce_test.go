package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sf "github.com/millrace/millrace/internal/source/salesforce/salesforcetest"
)

// orgSync is a shell with a sync file for an org that has seven accounts.
type orgSync struct {
	*shell
	org      *sf.Server
	accounts *sf.Object
	ids      []string
}

func newOrgSync(t *testing.T, settings string) *orgSync {
	s := &orgSync{shell: newShell(t), org: sf.New(t)}
	s.accounts = s.org.Define("Account", sf.Field{Name: "Name", Type: "string"}, sf.Field{Name: "AnnualRevenue", Type: "currency", Precision: 18, Scale: 2})
	s.org.Define("Contact")
	for i := range 7 {
		s.org.Advance(time.Hour)
		s.ids = append(s.ids, s.accounts.Insert(sf.Record{"Name": fmt.Sprint("Account ", i), "AnnualRevenue": fmt.Sprint(i, "234567890123456.78")}))
	}
	s.accounts.Update(s.ids[0], sf.Record{"AnnualRevenue": "0.10"})
	s.org.Advance(time.Hour)
	s.variables["MILLRACE_SECRET_APP"] = sf.ClientSecret
	s.configure(settings)
	return s
}

func (s *orgSync) configure(settings string) {
	s.write("crm.sync.yaml", "type: sync\nfrom: salesforce://"+sf.ClientID+":${secret.app}@"+s.org.Host()+"\nschema: crm\ntables: [Account]\n"+settings)
}

func (s *orgSync) sync() string {
	s.Helper()
	var result report
	s.runJSON(0, &result, "sync", "crm.sync.yaml")
	return fmt.Sprint(result.Tables)
}

func (s *orgSync) expectMirror(fields ...string) {
	s.Helper()
	var lines []string
	for _, record := range s.accounts.Records() {
		line := record["Id"]
		for _, field := range fields {
			line += "," + record[field]
		}
		lines = append(lines, line)
	}
	s.expectRows(strings.Join(lines, "\n"), "SELECT Id, "+strings.Join(fields, ", ")+" FROM crm.Account ORDER BY Id")
	s.run(0, "verify", "crm.sync.yaml")
}

func (s *orgSync) changeAccounts() {
	s.accounts.Update(s.ids[1], sf.Record{"Name": "Renamed"})
	s.accounts.Delete(s.ids[2])
	s.accounts.Insert(sf.Record{"Name": "New"})
	s.org.Advance(time.Hour)
}

func TestSalesforceInEachMode(t *testing.T) {
	t.Parallel()
	for mode, c := range map[string]struct {
		second string
		jobs   int
	}{
		"full":        {"[{Account full live 7 7 0}]", 1},
		"hash":        {"[{Account hash live 8 3 0}]", 1},
		"incremental": {"[{Account incremental live 5 3 0}]", 0},
	} {
		t.Run(mode, func(t *testing.T) {
			s := newOrgSync(t, "mode: "+mode)
			if got := s.sync(); got != "[{Account "+mode+" live 7 7 0}]" || s.org.Requests("POST /services/data") != 1 || s.org.Requests("describe") != 1 {
				t.Errorf("%s, by %d jobs and %d describes", got, s.org.Requests("POST /services/data"), s.org.Requests("describe"))
			}
			s.changeAccounts()
			if got := s.sync(); got != c.second || s.org.Requests("POST /services/data") != 1+c.jobs {
				t.Errorf("%s, by %d jobs in all", got, s.org.Requests("POST /services/data"))
			}
			s.expectMirror("Name", "AnnualRevenue")

			// A new field has values in records that nothing has stamped.
			s.accounts.AddFields(sf.Field{Name: "Score__c", Type: "percent", Precision: 5, Scale: 1})
			s.accounts.Update(s.ids[3], sf.Record{"Score__c": "33.333", "SystemModstamp": "2026-01-01T00:00:00Z"})
			s.sync()
			s.expectMirror("Name", "Score__c")
			s.accounts.DropFields("Name")
			s.accounts.Update(s.ids[3], sf.Record{"Score__c": "0.00001"})
			s.sync()
			s.expectMirror("AnnualRevenue", "Score__c")
		})
	}
}

func TestSalesforceAppends(t *testing.T) {
	s := newOrgSync(t, "mode: append")
	s.sync()
	s.changeAccounts()
	s.sync()
	s.sync()
	s.expectRows("8,0", "SELECT count(*), count(*) FILTER (Name = 'Renamed' OR IsDeleted) FROM crm.Account")
}

func TestSalesforceReconcilesPurgedRecords(t *testing.T) {
	s := newOrgSync(t, "mode: incremental\nreconcile: 1ms")
	s.sync()
	s.accounts.Purge(s.ids[4])
	s.accounts.Delete(s.ids[5])
	s.sync()
	s.expectMirror("Name")
}

func TestSalesforceRefusals(t *testing.T) {
	s := newOrgSync(t, "")
	s.expectText(s.run(2, "sync", "--from", s.org.URL(), "--tables", "Acount").stderr, `did you mean "Account"`)
	s.expectText(s.run(2, "sync", "--from", "salesforce://"+s.org.Host()).stderr, "CLIENT_ID")
	s.variables["MILLRACE_SECRET_APP"] = "not-the-secret"
	out := s.run(1, "sync", "crm.sync.yaml")
	if s.expectText(out.stderr, "login failed", "invalid_grant"); strings.Contains(out.stderr, "not-the-secret") {
		t.Error(out.stderr)
	}
}
