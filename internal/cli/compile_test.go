package cli

import "testing"

func TestCompilePrintsAScriptThatRuns(t *testing.T) {
	p := newJobProject(t)
	offline := p.millrace(exitDone, "compile", "revenue.tran.yaml", "--env", "prod", "--dialect", "duckdb")
	p.wantNoState()

	p.millrace(exitDone, "sync", "shop.sync.yaml")
	p.millrace(exitDone, "sql", offline)
	p.wantRevenue("30")

	checked := p.millrace(exitDone, "compile", "revenue.tran.yaml")
	p.wantRevenue("30")
	p.millrace(exitDone, "sql", checked)
	p.wantRevenue("12")
}

func TestCompileRefusals(t *testing.T) {
	p := newJobProject(t)
	p.millrace(exitUsage, "compile", "load.orch.yaml")
	p.millrace(exitUsage, "compile", "revenue.tran.yaml", "--dialect", "cobol")

	p.millrace(exitDone, "sql", "SELECT 1") // makes a warehouse without the table
	if sql := p.millrace(exitUsage, "compile", "revenue.tran.yaml"); sql != "" {
		t.Errorf("got %s", sql)
	}
	p.millrace(exitDone, "compile", "revenue.tran.yaml", "--offline")
}
