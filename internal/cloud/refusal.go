package cloud

import (
	"errors"
	"fmt"
	"strings"
)

// Refusal is a service's answer to a request that it did not carry out.
type Refusal struct {
	// Status is HTTP's, and Code the vendor's own word, if it has one.
	Status        int
	Code, Message string
}

func (r Refusal) Error() string {
	return fmt.Sprintf("refused with status %d (%s)", r.Status, strings.Trim(r.Code+": "+strings.Join(strings.Fields(r.Message), " "), ": "))
}

// RefusalIn returns the Refusal that err wraps, or the zero one.
func RefusalIn(err error) Refusal {
	refusal, _ := errors.AsType[Refusal](err)
	return refusal
}
