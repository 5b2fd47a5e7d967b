package project

import (
	"fmt"

	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/yamlfile"
)

// resolver puts secrets into the values of a section of the project file, and
// keeps the first error.
type resolver struct {
	environment *Environment
	section     string
	err         error
}

func (r *resolver) fail(key yamlfile.Text, format string, args ...any) {
	if r.err == nil {
		r.err = yamlfile.Errorf(r.environment.Project.path(), key.Line, "%s: %w", r.section, fmt.Errorf(format, args...))
	}
}

func (r *resolver) text(key yamlfile.Text) string {
	text, err := r.environment.Secrets.Expand(key.Value)
	if err != nil {
		r.fail(key, "%w", err)
	}
	return text
}

// secret has the value redacted even if the file spells it out. An empty secret
// is refused, as the machine's own credentials would stand in for it.
func (r *resolver) secret(key yamlfile.Text) secret.Value {
	text := r.text(key)
	if text == "" && key.Value != "" {
		r.fail(key, "%s is empty; give the secret its value", key.Value)
	}
	r.environment.Secrets.Add(text)
	return secret.NewValue(text)
}

func (r *resolver) path(key yamlfile.Text) string {
	if key.Value == "" {
		return ""
	}
	return r.environment.Project.resolve(r.text(key))
}
