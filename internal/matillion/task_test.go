package matillion

import (
	"testing"

	"github.com/millrace/millrace/internal/history"
)

func TestAJobsIDIsMadeOfItsFullName(t *testing.T) {
	for file, fullName := range map[string]string{"load.orch.yaml": "load", "sales/load.orch.yaml": "sales/load"} {
		if step := stepOf(history.Step{Job: file}, Task{}); step.JobID != idOf(fullName) || step.JobName != "load" {
			t.Errorf("%s has the id %d and the name %q, and ${job_id} is %d", file, step.JobID, step.JobName, idOf(fullName))
		}
	}
}
