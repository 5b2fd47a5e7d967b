package webapi

import "context"

// Replier is a source that can give its pages as they came, for jobs that take
// them apart in the warehouse.
type Replier interface {
	// Replies calls take with the JSON of each page of each resource.
	Replies(ctx context.Context, take func(body string) error) (warnings []string, _ error)
}
