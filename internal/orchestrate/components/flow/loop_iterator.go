package flow

import (
	"context"
	"strconv"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var loopIterator = iterator(job.Spec{
	Type: "loop-iterator", Title: "Loop Iterator",
	Help: "Counts from one number to another, both included, and runs the component that it wraps for each. If the start is past the end, there is no pass.",
	Fields: []job.Field{
		{Key: "variableToIterate", Type: job.ScalarName, Assigns: true, Required: true, Help: "The variable to set."},
		{Key: "startingValue", Type: job.Integer, Required: true, Help: "The first value."},
		{Key: "incrementValue", Type: job.Integer, Default: "1", Help: "The step, which may be negative."},
		{Key: "endValue", Type: job.Integer, Required: true, Help: "The last value."},
	},
}, func(_ context.Context, s *orchestrate.Step) (orchestrate.Passes, error) {
	passes := orchestrate.Passes{Variables: []string{s.Text("variableToIterate")}}
	first, step, last := s.Int("startingValue"), s.Int("incrementValue"), s.Int("endValue")
	if step == 0 {
		return passes, s.Errorf("incrementValue", "a step of 0 would never reach the end")
	}
	if step > 0 && first > last || step < 0 && first < last {
		return passes, nil
	}
	// Unsigned, the distance between any two int64 fits.
	steps := (uint64(max(first, last)) - uint64(min(first, last))) / uint64(max(step, -step))
	if steps >= orchestrate.MaxPasses {
		return passes, s.Errorf("endValue", "%v", orchestrate.ErrTooManyPasses)
	}
	for i := range int64(steps) + 1 {
		passes.Rows = append(passes.Rows, []string{strconv.FormatInt(first+i*step, 10)})
	}
	return passes, nil
})
