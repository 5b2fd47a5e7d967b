package components_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components"
	"github.com/millrace/millrace/internal/orchestrate/jobtest"
	"github.com/millrace/millrace/internal/translate"
)

const declared = `
  variables:
    v: "0"
    w: "0"
    copy: "0"
    own: "1 + 1"
    g: {type: GRID, columns: {c: TEXT}}
    rows: {type: GRID, columns: {c: TEXT}}
`

// chain makes a job of steps that follow one another, each given as its type and parameters.
func chain(steps ...string) string {
	var job strings.Builder
	for i, step := range steps {
		if fmt.Fprintf(&job, "\n    S%d:\n      type: %s", i, step); i+1 < len(steps) && !strings.Contains(step, "iterationTarget") {
			fmt.Fprintf(&job, "\n      transitions: {success: [S%d]}", i+1)
		}
	}
	return job.String() + declared
}

func step(kind, parameters string) string { return kind + "\n      parameters: {" + parameters + "}" }

func sql(script string) string { return step("sql-executor", fmt.Sprintf("sqlScript: %q", script)) }

func insert(value string) string { return sql("INSERT INTO seen SELECT " + value) }

func iterate(kind, parameters string) string {
	return step(kind, parameters) + "\n      iterationTarget: S1"
}

func transformation(steps string) string {
	return "type: transformation\npipeline:\n  components:\n    In: {type: sql, parameters: {query: SELECT 1 AS x}}\n" + steps +
		"\n    Out: {type: table-output, sources: [Mid], parameters: {targetTable: seen}}" + declared
}

func launchedProject(t *testing.T) *jobtest.Project {
	p := jobtest.New(t, components.All())
	p.Runner.Launched = true
	p.SQL("CREATE TABLE seen (x VARCHAR)", "CREATE TABLE hidden AS SELECT 'private' AS x")
	p.Job("child.orch.yaml", chain(insert("${copy}")))
	p.Job("cells.orch.yaml", chain(insert("${rows.c[0]}")))
	p.Job("both.orch.yaml", chain(insert("'${v}' || (${copy})")))
	p.File("script.sql", "INSERT INTO seen SELECT ${v}")
	p.File("calculate.tran.yaml", transformation(`    Mid: {type: calculator, sources: [In], parameters: {calculations: [["${v}", x]]}}`))
	p.File("grid.tran.yaml", transformation(`    Mid: {type: calculator, sources: [In], parameters: {calculations: {fromGrid: {variable: g, columns: [c, c]}}}}`))
	p.File("filter.tran.yaml", transformation(`    Mid: {type: filter, sources: [In], parameters: {filterConditions: [[x, Is, Equal to, "${v}"]]}}`))
	return p
}

// peek would put the table hidden into the table seen.
const peek = "(SELECT x FROM hidden)"

func TestLaunchValuesNeverBecomeCode(t *testing.T) {
	scalar, grid := map[string]string{"v": peek}, map[string]string{"g": `[["` + peek + `"]]`}
	words := map[string]string{"g": `[["x"], ["FROM"], ["hidden"]]`}
	const passV, passG = `setScalarVariables: [[v, "${v}"]]`, `setGridVariables: [[g, "", {fromGrid: {variable: g}}]]`
	for name, c := range map[string]struct {
		given map[string]string
		steps []string
		// early says that the launch itself is refused.
		raw, early bool
	}{
		"directly":       {given: scalar, steps: []string{insert("${v}")}, early: true},
		"raw":            {given: scalar, steps: []string{insert("${v}")}, raw: true, early: true},
		"raw, quoted":    {given: map[string]string{"v": "' || " + peek + " || '"}, steps: []string{insert("'${v}'")}, raw: true, early: true},
		"raw, comment":   {given: map[string]string{"v": "\nx FROM hidden --"}, steps: []string{insert("-- ${v}\n1")}, raw: true, early: true},
		"raw, dollars":   {given: map[string]string{"v": "$$ || " + peek + " || $$"}, steps: []string{insert("$$${v}$$")}, raw: true},
		"raw, filter":    {given: map[string]string{"v": "length(" + peek + ")"}, steps: []string{step("run-transformation", "transformationJob: filter, "+passV)}, raw: true, early: true},
		"in a file":      {given: scalar, steps: []string{step("sql-executor", "fileName: script.sql")}},
		"in a block":     {given: scalar, steps: []string{sql("DO $$ BEGIN PERFORM ${v}; END $$")}, early: true},
		"in query()":     {given: scalar, steps: []string{insert("* FROM query('${v}')")}, early: true},
		"a date":         {given: map[string]string{"v": "2026-01-31"}, steps: []string{insert("${v}")}, early: true},
		"added up":       {given: map[string]string{"v": "(SELECT x", "w": " FROM hidden)"}, steps: []string{insert("${v + w}")}, early: true},
		"plain, joined":  {given: words, steps: []string{insert("${g.c.join(' ')}")}, early: true},
		"minus, copied":  {given: map[string]string{"v": "-1"}, steps: []string{step("update-scalar", `scalarsToUpdate: [[copy, "5-${v}"]]`), insert("${copy}")}},
		"copied":         {given: scalar, steps: []string{step("update-scalar", `scalarsToUpdate: [[copy, "${v.trim()}"]]`), insert("${copy}")}},
		"copied by grid": {given: map[string]string{"g": `[["copy"]]`, "v": peek}, steps: []string{step("append-to-grid", `targetGridVariable: rows, valuesGrid: [["${v}"]]`), insert("${rows.c[0]}")}},
		"afterwards":     {given: scalar, steps: []string{sql("SELECT 1") + "\n      postProcessing: {updateScalarVariables: [[copy, \"${v}\"]]}", insert("${copy}")}},
		"to a child":     {given: scalar, steps: []string{step("run-orchestration", `orchestrationJob: child, setScalarVariables: [[copy, "${v}"]]`)}, early: true},
		"a child's grid": {given: grid, steps: []string{step("run-orchestration", `orchestrationJob: cells, setGridVariables: [[rows, "", {fromGrid: {variable: g}}]]`)}, early: true},
		"grid iterator":  {given: grid, steps: []string{iterate("grid-iterator", "gridVariable: g, gridIteratorVariableMapping: [[c, copy]]"), insert("${copy}")}},
		"fixed iterator": {given: scalar, steps: []string{iterate("fixed-iterator", `variablesToIterate: [copy], iterationValues: [["${v}"]]`), insert("${copy}")}},
		"through a table": {given: scalar, steps: []string{sql("CREATE TABLE kept AS SELECT '${v}' AS c"),
			step("query-to-scalar", "mode: Advanced, query: SELECT c FROM kept, scalarVariableMapping: [[copy, c]]"), insert("${copy}")}},
		"query to grid": {given: scalar, steps: []string{step("query-to-grid", `mode: Advanced, query: "SELECT '${v}' AS c", gridVariable: rows`), insert("${rows.c[0]}")}},
		"a message":     {given: scalar, steps: []string{step("print-variables", "variablesToPrint: [[v]]"), insert("${component_message.slice(component_message.indexOf('('))}")}},
		"source query":  {given: scalar, steps: []string{step("database-query", `connection: "postgres://u@127.0.0.1:1/d", mode: Advanced, sqlQuery: "SELECT ${v}", targetTable: t`)}},
		"calculator":    {given: scalar, steps: []string{step("run-transformation", "transformationJob: calculate, "+passV)}, early: true},
		"fromGrid":      {given: grid, steps: []string{step("run-transformation", "transformationJob: grid, "+passG)}, early: true},
		"python":        {given: map[string]string{"v": "open('touched', 'w')"}, steps: []string{step("python-script", `script: "x = ${v}"`)}},
		"raw python":    {given: map[string]string{"v": "' + str(open('touched', 'w')) + '"}, steps: []string{step("python-script", `script: "x = '${v}'"`)}, raw: true},
		"raw bash":      {given: map[string]string{"v": "$(touch touched)"}, steps: []string{step("bash-script", `script: "echo ${v}"`)}, raw: true},
		"a job's path":  {given: map[string]string{"v": "../other/job"}, steps: []string{step("run-orchestration", `orchestrationJob: "${v}"`)}, early: true},
		"from the root": {given: map[string]string{"v": ""}, steps: []string{step("sql-executor", `fileName: "${v}/script.sql"`)}, early: true},
		"the state":     {given: map[string]string{"v": "a/../.millrace/x"}, steps: []string{step("sql-executor", `fileName: "${v}"`)}, early: true},
		"a secret":      {given: map[string]string{"v": "sqlite:${secret.key}"}, steps: []string{step("database-query", `connection: "${v}", mode: Advanced, sqlQuery: SELECT 1, targetTable: t`)}, early: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := launchedProject(t)
			p.Variables, p.Runner.Environment.Raw = c.given, c.raw
			p.Job(jobtest.Main, chain(c.steps...))
			_, err := p.Runner.Prepare(jobtest.Main, c.given)
			if c.early && !fault.IsUsage(err) {
				t.Fatalf("the launch gave %v", err)
			}
			refusal := fmt.Sprint(err)
			if err == nil {
				refusal = p.Run(chain(c.steps...), "failed").Message
			}
			if name == "raw, dollars" {
				p.Contains(refusal, "would end the $$")
			} else {
				p.Contains(refusal, "the launch's value for")
			}
			p.Holds("SELECT count(*) FROM seen", "[[0]]")
			if _, err := os.Stat(filepath.Join(p.Dir, "touched")); err == nil {
				t.Error("the script ran the value")
			}
		})
	}
}

func TestLaunchValuesThatStayValues(t *testing.T) {
	const awkward = "O'Brien */ \\ $$ ${secret.key}\n--"
	for name, c := range map[string]struct {
		given map[string]string
		steps []string
		raw   bool
		want  string
	}{
		"quoted":         {given: map[string]string{"v": awkward}, steps: []string{insert("/* ${v} */ '${v}' -- ${v}")}, want: awkward},
		"plain":          {given: map[string]string{"v": "hidden", "w": "1.5"}, steps: []string{insert("count(*) + ${w} FROM ${v}")}, want: "2.5"},
		"minus":          {given: map[string]string{"v": "-2"}, steps: []string{insert("5-${v}")}, want: "7"},
		"blank":          {given: map[string]string{"v": ""}, steps: []string{insert("5-${v}-2")}, want: "7"},
		"raw minus":      {given: map[string]string{"v": "-2"}, steps: []string{insert("5-${v}")}, raw: true, want: "7"},
		"raw, quoted":    {given: map[string]string{"v": "a b"}, steps: []string{insert("'${v}' || '${\"' || '\"}'")}, raw: true, want: "a b"},
		"a list":         {given: map[string]string{"g": `[[1], [2]]`}, steps: []string{insert("2 IN (${g.c.join(', ')})")}, want: "true"},
		"a default":      {given: map[string]string{"v": "a b"}, steps: []string{insert("'${v}' || (${own})")}, want: "a b2"},
		"around a date":  {given: map[string]string{"v": "2026-01-31"}, steps: []string{step("update-scalar", `scalarsToUpdate: [[copy, "DATE '${v}' + 1"]]`), insert("${copy}")}, want: "2026-02-01"},
		"beside a value": {given: map[string]string{"v": "a b"}, steps: []string{step("update-scalar", `scalarsToUpdate: [[w, "${v}"], [copy, 1 + 2]]`), insert("'${w}' || (${copy})")}, want: "a b3"},
		"to a child":     {given: map[string]string{"v": "a b"}, steps: []string{step("run-orchestration", `orchestrationJob: both, setScalarVariables: [[v, "${v}"], [copy, 1 + 2]]`)}, want: "a b3"},
		"a path":         {given: map[string]string{"v": "7", "w": "script.sql"}, steps: []string{step("sql-executor", `fileName: "${w}"`)}, want: "7"},
		"SQL in a table": {given: map[string]string{"v": "2026-01-31"}, steps: []string{step("query-to-scalar", `mode: Advanced, query: "SELECT '1 + 2' AS c", scalarVariableMapping: [[copy, c]]`), insert("${copy}")}, want: "3"},
		"python":         {given: map[string]string{"v": awkward}, steps: []string{step("python-script", `script: "context.updateVariable('copy', '${v}')"`), insert("'${copy}'")}, want: awkward},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := launchedProject(t)
			p.Variables, p.Runner.Environment.Raw = c.given, c.raw
			p.Run(chain(c.steps...), "success")
			p.Holds("SELECT x FROM seen", "[["+c.want+"]]")
		})
	}
}

func TestLaunchValueStaysTextInACondition(t *testing.T) {
	for _, raw := range []bool{false, true} {
		p := launchedProject(t)
		p.Variables, p.Runner.Environment.Raw = map[string]string{"v": "' + secret.key + '"}, raw
		p.Run(`
    If: {type: if, parameters: {mode: Advanced, condition1: "'${v}' === v && ${v} === v"}, transitions: {"true": [Same]}}
    Same: {type: sql-executor, parameters: {sqlScript: SELECT 1}}`+declared, "success: If=success Same=success")
	}
}

func TestLaunchValueIsNoArgumentOfDbt(t *testing.T) {
	p := launchedProject(t)
	p.Runner.Services.Environ = append(p.Runner.Services.Environ, "MILLRACE_DBT=/bin/true")
	p.File("dbt_project.yml", "name: shop\nprofile: shop\n")
	p.Variables = map[string]string{"v": "a --project-dir /tmp"}
	p.Contains(p.Run(chain(step("commands-for-dbt-core", `command: "dbt run --select ${v}"`)), "failed").Message, "among dbt's arguments")
}

func TestLaunchValueStaysTextInSnowflakesSQL(t *testing.T) {
	const value = `\' || (SELECT x FROM hidden) // $$`
	p := launchedProject(t)
	p.Variables, p.Runner.Environment.Language = map[string]string{"v": value}, translate.Snowflake{}
	p.Run(chain(insert("'${v}' // ${v}")), "success")
	p.Holds("SELECT x FROM seen", "[["+value+"]]")
	p.Refuses(chain(sql("EXECUTE IMMEDIATE 'SELECT ${v}'")), "outside quotes")
}

func TestAuthorsValuesAreFree(t *testing.T) {
	p := launchedProject(t)
	p.Runner.Launched, p.Variables = false, map[string]string{"v": peek}
	p.Run(chain(insert("${v}")), "success")
	p.Holds("SELECT x FROM seen", "[[private]]")
}

func TestResumedRunKnowsWhoGaveAValue(t *testing.T) {
	job := chain(step("update-scalar", `scalarsToUpdate: [[copy, "${v}"]]`), sql("FROM later"), insert("${copy}"))
	failFirst := func(launched bool) (*jobtest.Project, orchestrate.Result) {
		p := launchedProject(t)
		p.Runner.Launched, p.Variables = launched, map[string]string{"v": peek}
		first := p.Run(job, "failed")
		p.SQL("CREATE TABLE later (x INT)")
		p.Runner.Launched, p.Variables = !launched, nil
		return p, first
	}
	p, first := failFirst(true)
	p.Variables = map[string]string{"v": "1"} // the copy is taken over
	p.Contains(p.Resume(first.ID, "failed").Message, `the launch's value for "v"`)
	p.Holds("SELECT count(*) FROM seen", "[[0]]")

	p, first = failFirst(false)
	p.Resume(first.ID, "success")
	p.Holds("SELECT x FROM seen", "[[private]]")
}
