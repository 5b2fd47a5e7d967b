package duckdb

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/warehouse"
)

var (
	errClosed = errors.New("the warehouse connection is closed")
	errBusy   = errors.New("the warehouse connection is in the middle of a load or query")
)

// heldError says that another process has the file's lock.
type heldError struct {
	path    string
	program string // with its process id
}

func (e *heldError) Error() string {
	return fmt.Sprintf("the warehouse %s is held by another program; close %s and run again", e.path, e.program)
}

func (e *heldError) byMillrace() bool { return strings.Contains(e.program, "/millrace (PID") }

// DuckDB has one error type for all I/O and one for all transaction failures,
// and none for errors in preparing: only the text tells these apart.
var (
	diskFull    = regexp.MustCompile(`No space left on device|Disk quota exceeded|File too large|Read-only file system|max_temp_directory_size`)
	outOfMemory = regexp.MustCompile(`^Out of Memory|Failed to commit:.*(failed to (pin|allocate)|could not allocate)`)
	invalidated = regexp.MustCompile(`^FATAL|database has been invalidated`)
	conflict    = regexp.MustCompile(`(?i)conflict|another transaction has`)
	lockHolder  = regexp.MustCompile(`Conflicting lock is held in (.*\(PID \d+\))`)
)

func classify(kind capi.ErrorType, message string) error {
	message, _, _ = strings.Cut(message, "\nStack Trace:")
	message = strings.TrimSpace(message)
	// The rest is DuckDB's advice, in terms of settings that are ours to make.
	cause, _, _ := strings.Cut(message, "\n")
	switch kind {
	case capi.ErrorTypeInvalid, capi.ErrorTypeErrorIO, capi.ErrorTypeOutOfMemory, capi.ErrorTypeTransaction, capi.ErrorTypeFatal:
	default:
		return errors.New(message) // which may quote the user's data, so is not searched
	}
	switch {
	case diskFull.MatchString(message):
		return fmt.Errorf("%w: %s; make room on its disk and run again", warehouse.ErrStorage, cause)
	case kind == capi.ErrorTypeOutOfMemory, outOfMemory.MatchString(cause):
		return fmt.Errorf("%w: %s", errMemory, cause)
	case kind == capi.ErrorTypeFatal, invalidated.MatchString(cause):
		return fmt.Errorf("%w: %s; what was committed is safe: run again", warehouse.ErrStorage, strings.Join(strings.Fields(message), " "))
	case kind == capi.ErrorTypeTransaction && conflict.MatchString(cause):
		return fault.Transient(warehouse.Conflict(errors.New(message)))
	}
	return errors.New(message)
}

func appenderError(appender capi.Appender) error {
	data := capi.AppenderErrorData(appender)
	defer capi.DestroyErrorData(&data)
	return classify(capi.ErrorDataErrorType(data), capi.ErrorDataMessage(data))
}

// attachError explains why the file did not open.
func attachError(path string, err error) error {
	message := err.Error()
	switch {
	case strings.Contains(message, "Could not set lock on file"):
		program := "that program"
		if match := lockHolder.FindStringSubmatch(message); match != nil {
			program = match[1]
		}
		return &heldError{path: path, program: program}
	case strings.Contains(message, "not a valid DuckDB database file"):
		return fault.Usagef("%s is not a DuckDB database; name another file, or move this one away", path)
	case strings.Contains(message, "Permission denied"):
		return fmt.Errorf("no permission to open the warehouse %s; this user needs to read and write the file and its folder", path)
	}
	return fmt.Errorf("open the warehouse %s: %w", path, err)
}
