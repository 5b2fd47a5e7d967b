package duckdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/sqltext"
)

// session is a bare DuckDB connection.
type session struct{ handle capi.Connection }

func (s *session) close() { capi.Disconnect(&s.handle) }

// interruptible runs work, and stops its statements when ctx ends.
func (s *session) interruptible(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	finished, quiet := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		// DuckDB forgets an interrupt that comes before a statement starts.
		for {
			capi.Interrupt(s.handle)
			select {
			case <-finished:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	err := work()
	close(finished)
	if !stop() {
		<-quiet
		if err != nil {
			return ctx.Err()
		}
	}
	return err
}

func (s *session) exec(statements ...string) error {
	for _, statement := range statements {
		if err := s.run(statement, discard); err != nil {
			return err
		}
	}
	return nil
}

// run executes a statement and hands its result to read. DuckDB expands some
// statements, such as PIVOT, into several; the last has the result.
func (s *session) run(statement string, read func(*capi.Result) error) error {
	if strings.Contains(statement, "\x00") {
		return errors.New("the statement holds a zero byte: write chr(0) instead")
	}
	if isTooDeep(statement) {
		return fmt.Errorf("the statement nests more than %d brackets: split it into steps", deepest)
	}
	if isLoneCommand(statement) {
		var result capi.Result
		return finish(capi.Query(s.handle, statement, &result), &result, read)
	}
	var parts capi.ExtractedStatements
	count := capi.ExtractStatements(s.handle, statement, &parts)
	defer capi.DestroyExtracted(&parts)
	if message := capi.ExtractStatementsError(parts); message != "" {
		return classify(capi.ErrorTypeParser, message)
	}
	for i := range count {
		use := discard
		if i == count-1 {
			use = read
		}
		if err := s.runPart(parts, i, use); err != nil {
			return err
		}
	}
	return nil
}

// deepest is far above DuckDB's own limit, which it checks only once its parser has taken some kB for each level.
const deepest = 10_000

func isTooDeep(statement string) bool {
	if len(statement) <= deepest {
		return false
	}
	depth := 0
	for token := range sqltext.Tokens(statement) {
		switch token.Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth > deepest {
			return true
		}
	}
	return false
}

var commands = []string{"INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "BEGIN", "COMMIT", "ROLLBACK", "SET", "USE", "ATTACH", "CHECKPOINT"}

// isLoneCommand reports a statement that has no result to stream. It need not
// be prepared, which has DuckDB plan it twice.
func isLoneCommand(statement string) bool {
	return slices.Contains(commands, sqltext.Standard.FirstWords(statement)[0]) && !strings.Contains(statement, ";")
}

func (s *session) runPart(parts capi.ExtractedStatements, i capi.IdxT, read func(*capi.Result) error) error {
	var prepared capi.PreparedStatement
	defer capi.DestroyPrepare(&prepared)
	if capi.PrepareExtractedStatement(s.handle, parts, i, &prepared) == capi.StateError {
		return classify(capi.ErrorTypeInvalid, capi.PrepareError(prepared))
	}
	return execute(prepared, read)
}

func execute(prepared capi.PreparedStatement, read func(*capi.Result) error) error {
	var result capi.Result
	return finish(capi.ExecutePreparedStreaming(prepared, &result), &result, read)
}

// finish reads a result or its error, and frees it.
func finish(state capi.State, result *capi.Result, read func(*capi.Result) error) error {
	defer capi.DestroyResult(result)
	if state == capi.StateError {
		return classify(capi.ResultErrorType(result), capi.ResultError(result))
	}
	return read(result)
}

// eachChunk streams a result. A statement may still fail after its first rows.
func eachChunk(result *capi.Result, use func(capi.DataChunk) error) error {
	for {
		chunk := capi.FetchChunk(*result)
		if chunk.Ptr == nil {
			break
		}
		err := use(chunk)
		capi.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
	}
	if message := capi.ResultError(result); message != "" {
		return classify(capi.ResultErrorType(result), message)
	}
	return nil
}

func discard(result *capi.Result) error {
	return eachChunk(result, func(capi.DataChunk) error { return nil })
}
