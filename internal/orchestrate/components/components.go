// Package components holds the components of orchestrations, one to a file.
package components

import "github.com/millrace/millrace/internal/orchestrate"

// All lists the components, in the order of the reference page.
func All() []orchestrate.Component {
	return []orchestrate.Component{start, runSync, runTransformation, runOrchestration, sqlExecutor}
}
