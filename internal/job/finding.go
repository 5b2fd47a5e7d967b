package job

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Severity says whether a finding stops a job from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code classifies a finding for programs. Codes are never renamed.
type Code string

// The codes.
const (
	Unreadable           Code = "unreadable"
	UnsupportedComponent Code = "unsupported-component"
	UnsupportedFeature   Code = "unsupported-feature"
	UnknownKey           Code = "unknown-key"
	MissingValue         Code = "missing-value"
	InvalidValue         Code = "invalid-value"
	InvalidExpression    Code = "invalid-expression"
	LaunchValue          Code = "launch-value"
	DanglingLink         Code = "dangling-link"
	InvalidLinks         Code = "invalid-links"
	Cycle                Code = "cycle"
	Unused               Code = "unused"
	MovedFile            Code = "moved-file"
	// Pending is never reported: it marks what cannot be judged before the run.
	Pending Code = "pending"
)

// Finding is one problem, pinned as closely as is known. It is also an error.
type Finding struct {
	Severity  Severity `json:"severity"`
	Code      Code     `json:"code"`
	Path      string   `json:"path"`
	Component string   `json:"component"`
	Field     string   `json:"field"`
	Line      int      `json:"line"`
	Message   string   `json:"message"`
}

func (f Finding) Error() string {
	place := f.Path
	if f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
	}
	parts := []string{place}
	if f.Component != "" {
		parts = append(parts, fmt.Sprintf("component %q", f.Component))
	}
	if f.Field != "" {
		parts = append(parts, f.Field)
	}
	return strings.Join(append(parts, f.Message), ": ")
}

// Findings are problems that are reported together, one to a line.
type Findings []Finding

func (fs Findings) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}

// Of returns the findings of one severity.
func (fs Findings) Of(severity Severity) Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Severity != severity })
}

// Tidy orders findings by file and line, and drops repeats.
func (fs Findings) Tidy() Findings {
	seen := map[Finding]bool{}
	var tidy Findings
	for _, f := range fs {
		if !seen[f] {
			seen[f], tidy = true, append(tidy, f)
		}
	}
	slices.SortStableFunc(tidy, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return tidy
}

// place is where in a file something stands.
type place struct {
	path, component, field string
	line                   int
}

func (p place) at(field string, line int) place {
	p.field, p.line = field, cmp.Or(line, p.line)
	return p
}

func (p place) finding(severity Severity, code Code, format string, args ...any) Finding {
	return Finding{severity, code, p.path, p.component, p.field, p.line, fmt.Sprintf(format, args...)}
}

func (j *Job) placeOf(c *Component) place {
	return place{path: j.Path, component: c.Name, line: c.Line}
}
