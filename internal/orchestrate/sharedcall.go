package orchestrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/lists"
)

// findShared resolves Project#id. A project that is no library is taken for the
// job's own, whose folder need not have the name that the vendor knew it by.
func (s *Step) findShared(name string) (reference, *job.Shared, error) {
	project, id, qualified := strings.Cut(name, "#")
	if !qualified {
		project, id = "", name
	}
	environment := s.run.runner.Environment
	folder, isLibrary := environment.Libraries[project]
	if !isLibrary {
		folder = s.Files
	}
	published, err := s.run.shelf.published.get(folder, folder.ReadShared)
	if err != nil {
		return reference{}, nil, err
	}
	shared, err := job.FindShared(published, id)
	if err != nil && qualified && !isLibrary && project != environment.Project {
		err = fmt.Errorf("%q is not among the libraries in millrace.yaml, and this project's %w", project, err)
	}
	return reference{folder, shared.Path, job.Orchestration, string(folder)}, &shared, err
}

func (s *Step) completeArguments(target callee, given expr.Values) (mistakes job.Findings) {
	for _, p := range target.published.Parameters {
		var err error
		switch _, isGiven := given[p.Name]; {
		case isGiven:
		case len(p.Default) > 0:
			given[p.Name], err = target.accept(p.Name, func(v job.Variable) (expr.Value, error) {
				if v.Default.Type == expr.Grid {
					return gridFor(v, p.Default)
				}
				return scalarFor(v, strings.Join(p.Default[0], ""))
			})
		case p.Required && !s.Pending("setScalarVariables", "setGridVariables"):
			err = fmt.Errorf("the shared job needs a value for %q. %s", p.Name, p.Help)
		}
		if err != nil {
			mistakes = append(mistakes, s.Errorf("setScalarVariables", "%v", err))
		}
	}
	return mistakes
}

// parameter allows every name unless a shared job lists its parameters.
func parameter(published *job.Shared, name string) (job.Parameter, bool) {
	if published == nil || len(published.Parameters) == 0 {
		return job.Parameter{Exported: true}, true
	}
	if i := slices.Index(parameterNames(published), name); i >= 0 {
		return published.Parameters[i], true
	}
	return job.Parameter{}, false
}

func parameterNames(published *job.Shared) []string {
	return lists.Map(published.Parameters, func(p job.Parameter) string { return p.Name })
}
