package orchestrate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
)

// postProcess copies a step's results into variables. It does so after a
// failure too, since that is how an error's text is caught.
func (s *Step) postProcess(failed error) error {
	s.run.instant.Lock()
	defer s.run.instant.Unlock()
	s.publishResults(failed)
	err := s.assignResults(failed != nil)
	if err != nil {
		err = fmt.Errorf("postProcessing: %w", err)
	}
	return errors.Join(failed, err)
}

func (s *Step) publishResults(failed error) {
	now := time.Now()
	status, message := "SUCCESS", s.outcome.Message
	if failed != nil {
		status, message = "FAILED", causeOf(failed)
	}
	results := expr.Values{
		"status": {Text: status}, "message": {Text: s.run.runner.Redact(message)}, "rowCount": number(s.outcome.Rows),
		"startedAt": expr.Time(s.record.Started.Truncate(time.Millisecond)), "finishedAt": expr.Time(now.Truncate(time.Millisecond)),
		"duration": number(now.Sub(s.record.Started).Milliseconds()),
	}
	for _, title := range s.kind.Exports {
		value := expr.Value{Text: s.outcome.Exports[title]}
		if expr.IsNumber(value.Text) {
			value.Type = expr.Number
		}
		results[job.ResultName(title)] = value
	}
	if s.results == nil {
		s.results = expr.Values{}
	}
	for name, value := range results {
		s.results[job.ResultPrefix+name] = value.Tainted(s.run.launch.outside())
	}
}

// assignResults leaves a variable alone if a failed step has no value for it.
func (s *Step) assignResults(lenient bool) error {
	params, findings := s.branch.frame.BindPostProcessing(s.component, s.kind.Spec, s.Expansion)
	if mistakes := findings.Of(job.Error); len(mistakes) > 0 {
		return mistakes
	}
	for _, row := range params.Rows("updateScalarVariables") {
		if err := s.SetFrom(row); err != nil && !lenient {
			return err
		}
	}
	for _, row := range params.Rows("updateGridVariables") {
		if err := s.takeGrid(row.Text("variable"), row.Text("value")); err != nil && !lenient {
			return err
		}
	}
	addition, err := s.Expansion.Text(params.Text("updateOutputMessage"))
	if err != nil && !lenient {
		return err
	}
	s.outcome.Message = strings.TrimSpace(s.outcome.Message + "\n" + addition)
	return nil
}

// gridReference is a child's grid, by its name or as ${sysvar.childPipeline.vars.NAME}.
var gridReference = regexp.MustCompile(`([\pL\d_]*)[\s}]*$`)

func (s *Step) takeGrid(name, reference string) error {
	grid, err := s.Variable(job.ChildPrefix + gridReference.FindStringSubmatch(reference)[1])
	if err != nil {
		return err
	}
	if grid.Type != expr.Grid {
		return fmt.Errorf("%s is a %s variable, not a GRID", reference, grid.Type)
	}
	return s.setGrid(name, grid.Rows, grid.Taint)
}
