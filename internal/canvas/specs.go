package canvas

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/job"
)

// ComponentSpec is a type of component.
type ComponentSpec struct {
	Type     string      `json:"type"`
	Aliases  []string    `json:"aliases,omitempty"`
	Kind     job.Kind    `json:"kind" enum:"orchestration,transformation"`
	Group    string      `json:"group"`
	Title    string      `json:"title"`
	Help     string      `json:"help" doc:"Markdown"`
	Inputs   string      `json:"inputs" enum:"none,one,several,any" doc:"How many sources it takes in a transformation"`
	Writes   bool        `json:"writes,omitempty"`
	Wraps    bool        `json:"wraps,omitempty" doc:"Whether it has an iterationTarget"`
	Branches bool        `json:"branches,omitempty" doc:"Whether its links are true and false"`
	Calls    bool        `json:"calls,omitempty" doc:"Whether it runs another job"`
	Results  []string    `json:"results,omitempty" doc:"The names that postProcessing can use in ${...}"`
	Fields   []FieldSpec `json:"fields"`
}

// FieldSpec is a parameter, or a cell of one.
type FieldSpec struct {
	Key      string          `json:"key"`
	Aliases  []string        `json:"aliases,omitempty"`
	Type     string          `json:"type" enum:"text,sql,expression,operand,flag,integer,script,template,secret,scalarName,gridName,variableName,list,rows,children,matrix,block,ignored,unsupported"`
	Help     string          `json:"help"`
	Required bool            `json:"required,omitempty"`
	Default  string          `json:"default,omitempty"`
	Choices  [][]string      `json:"choices,omitempty" doc:"Each is a value followed by its synonyms. Case, spaces, _ and - are not compared"`
	Picks    string          `json:"picks,omitempty" enum:"schema,table,column,source,connection,orchestration,transformation,sync,shared,file" doc:"What to suggest. Other text is valid too"`
	Cells    []FieldSpec     `json:"cells,omitempty" doc:"Of a block, or of each row in order"`
	Unless   *FieldCondition `json:"unless,omitempty"`
	Requires string          `json:"requires,omitempty" doc:"The flag that must be on for it to count"`
}

// FieldCondition makes a field count for nothing while another has a value.
type FieldCondition struct {
	Key string `json:"key"`
	Is  string `json:"is"`
}

var (
	arities    = [...]string{job.NoInput: "none", job.OneInput: "one", job.SeveralInputs: "several", job.AnyInputs: "any"}
	fieldTypes = [...]string{
		job.Text: "text", job.SQL: "sql", job.Expression: "expression", job.Operand: "operand", job.Flag: "flag", job.Integer: "integer",
		job.Script: "script", job.Template: "template", job.Secret: "secret", job.ScalarName: "scalarName", job.GridName: "gridName",
		job.VariableName: "variableName", job.List: "list", job.Rows: "rows", job.Children: "children", job.Matrix: "matrix",
		job.Block: "block", job.Ignored: "ignored", job.Unsupported: "unsupported",
	}
)

// picks goes by the keys, which the vendor uses alike in all components.
var picks = map[string]string{
	"schema":         "schema target_schema",
	"table":          "table targetTable tableName viewName",
	"source":         "mainTable masterTable primaryTable joins.source",
	"connection":     "connectionUrl connectionReferenceId",
	"orchestration":  "orchestrationJob",
	"transformation": "transformationJob",
	"sync":           "sync",
	"shared":         "pipelineName",
	"file":           "scriptFile",
	"column": "column columns columnNames tableColumns loadColumns dropColumns orderBy inputColumn groupings groupingColumns partitionData pivotColumn " +
		"valueColumn columnsToNarrow ordinaryColumns matchKeys compareColumns keyColumns trackedColumns effectiveColumn",
}

// otherFields are those that a step has beside its parameters.
var otherFields = []job.Field{
	{Key: "timeout", Help: "How long the step may take, such as `30m`."},
	{Key: "postProcessing", Type: job.Block, Cells: job.PostProcessing, Help: "What is done once the step has ended."},
}

// OtherFields describes the keys of an orchestration's Component.Other.
func OtherFields() []FieldSpec { return describeFields(otherFields, "") }

// Describe gives a spec as a form needs it.
func Describe(s job.Spec) ComponentSpec {
	spec := ComponentSpec{
		Type: s.Type, Aliases: s.Aliases, Kind: s.Kind, Group: s.Group, Title: s.Title, Help: s.Help, Inputs: arities[s.Inputs],
		Writes: s.Writes, Wraps: s.Wraps, Branches: s.Branches, Calls: s.Calls, Fields: describeFields(s.Fields, ""),
	}
	if s.Kind == job.Orchestration {
		for _, result := range s.Results() {
			spec.Results = append(spec.Results, job.ResultPrefix+result)
		}
	}
	return spec
}

func describeFields(fields []job.Field, within string) []FieldSpec {
	specs := make([]FieldSpec, len(fields))
	for i, f := range fields {
		spec := FieldSpec{
			Key: f.Key, Aliases: f.Aliases, Type: fieldTypes[f.Type], Help: f.Help, Required: f.Required, Default: f.Default,
			Cells: describeFields(f.Cells, f.Key), Requires: f.Requires,
		}
		for _, choice := range f.Choices {
			spec.Choices = append(spec.Choices, choice)
		}
		if f.Unless.Key != "" {
			spec.Unless = &FieldCondition{f.Unless.Key, f.Unless.Is}
		}
		for pick, keys := range picks {
			if keys := strings.Fields(keys); (f.Type == job.Text || f.Type == job.List) && (slices.Contains(keys, f.Key) || slices.Contains(keys, within+"."+f.Key)) {
				spec.Picks = pick
			}
		}
		specs[i] = spec
	}
	return specs
}
