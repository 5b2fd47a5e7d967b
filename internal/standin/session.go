package standin

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2"
)

// Kind is that of a statement.
type Kind string

// The kinds.
const (
	Query      Kind = "query"
	RowChange  Kind = "rows"
	Definition Kind = "definition"
	Begin      Kind = "begin"
	Commit     Kind = "commit"
	Rollback   Kind = "rollback"
	Setting    Kind = "session"
)

// Result is that of one statement. A field is nil, a bool, an int64, a float64, a
// time.Time, bytes or a string; decimals and JSON are strings.
type Result struct {
	Kind    Kind
	Columns []Column
	Rows    [][]any
	Written int64
}

// Column has DuckDB's name for its type, without a size.
type Column struct {
	Name, Type       string
	Precision, Scale int64
}

// Cause says why a statement failed. A protocol answers with its vendor's code for that.
type Cause uint8

// The causes. The last two come only from a test, by way of Account.Intercept.
const (
	Invalid Cause = iota
	Syntax
	Missing
	Exists
	Conflict
	Throttled
	Unavailable
)

// Error is a refusal.
type Error struct {
	Cause   Cause
	Message string
}

func (e *Error) Error() string { return e.Message }

// ErrorOf takes any other error for an Invalid one.
func ErrorOf(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return &Error{Invalid, err.Error()}
}

// Session runs one script at a time.
type Session struct {
	account       *Account
	mu            sync.Mutex
	conn          *sql.Conn
	inTransaction bool
	// unbegun means that DuckDB has yet to hear of it. Until it writes, it sees what others commit, as Snowflake's does.
	unbegun bool
}

// noOptimizer halves the time that statements on a test's few rows take.
const noOptimizer = "PRAGMA disable_optimizer"

// Connect begins a session.
func (a *Account) Connect() (*Session, error) {
	conn, err := a.db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	s := &Session{account: a, conn: conn}
	for _, statement := range append([]string{noOptimizer}, a.vendor.Greeting...) {
		if _, err := s.Native(context.Background(), statement); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Close undoes an open transaction.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn.Close()
}

// InTransaction reports whether one is open.
func (s *Session) InTransaction() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inTransaction
}

// Run runs a script up to its first error. A transaction that this leaves open stays so.
func (s *Session) Run(ctx context.Context, r Request) ([]Result, error) {
	before, after := s.account.Admit(r)
	if before != nil {
		return nil, before
	}
	results, err := s.Quietly(ctx, r.SQL)
	if err == nil && after != nil {
		return nil, after
	}
	return results, err
}

// Quietly is Run for what does not wake the warehouse.
func (s *Session) Quietly(ctx context.Context, script string) (results []Result, _ error) {
	statements, err := s.account.translate(script)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, statement := range statements {
		if err := s.settle(ctx); err != nil {
			return nil, err
		}
		if statement.Own {
			s.account.watching.Store(true)
		}
		parts, err := s.underRules(statement)
		if err != nil {
			return nil, err
		}
		var result Result
		for _, part := range parts {
			if err := s.runPart(ctx, part, &result); err != nil {
				return nil, err
			}
		}
		if result.Kind = statement.Kind; result.Kind == RowChange && len(result.Rows) > 0 {
			result.Written, _ = result.Rows[0][0].(int64)
		}
		if result.Kind != Query {
			result.Columns, result.Rows = nil, nil
		}
		results = append(results, result)
	}
	return results, nil
}

// runPart replaces the result, unless the part is a query for further parts: see each and watch in vendor_rules.py.
func (s *Session) runPart(ctx context.Context, part string, result *Result) (err error) {
	switch verb, query, _ := strings.Cut(part, " "); {
	case verb == "WATCH" && !s.account.watching.Load():
		return nil
	case verb == "WATCH", verb == "EACH":
		parts, err := s.Native(ctx, query)
		for i := 0; i < len(parts.Rows) && err == nil; i++ {
			err = s.runPart(ctx, fmt.Sprint(parts.Rows[i][0]), new(Result))
		}
		return err
	}
	*result, err = s.Native(ctx, part)
	return err
}

func (s *Session) settle(ctx context.Context) error {
	if s.inTransaction || s.account.vendor.Settle == "" {
		return nil
	}
	s.account.settling.Lock()
	defer s.account.settling.Unlock()
	return s.runPart(ctx, "WATCH "+s.account.vendor.Settle, nil)
}

// underRules gives what DuckDB has to run for a statement, and follows the transaction.
func (s *Session) underRules(st statement) ([]string, error) {
	treatment, was := s.account.vendor.InTransaction, s.inTransaction
	switch st.Kind {
	case Begin:
		if treatment == NoTransactions {
			return nil, &Error{Syntax, "transactions are not supported"}
		}
		if !was {
			s.unbegun = treatment == Commits
		}
		if s.inTransaction = true; was || s.unbegun {
			return nil, nil
		}
	case Commit, Rollback:
		if s.inTransaction = false; !was || s.unbegun {
			return nil, nil
		}
	case RowChange:
		if was && s.unbegun {
			s.unbegun = false
			return append([]string{"BEGIN"}, st.Parts...), nil
		}
	case Definition:
		if was && treatment == IsRefused && !strings.Contains(strings.Join(st.Parts, " "), " TEMPORARY ") {
			return nil, &Error{Invalid, "DDL statements are not supported in a transaction, except for temporary tables"}
		}
		if was && treatment == Commits {
			if s.inTransaction = false; !s.unbegun {
				return append([]string{"COMMIT"}, st.Parts...), nil
			}
		}
	default:
	}
	return st.Parts, nil
}

var caseMark = regexp.MustCompile(`§[0-9a-f]+§`)

// Native runs DuckDB's own SQL.
func (s *Session) Native(ctx context.Context, statement string) (result Result, err error) {
	rows, err := s.conn.QueryContext(ctx, statement)
	if err != nil {
		return result, refusal(err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return result, err
	}
	for _, t := range types {
		result.Columns = append(result.Columns, columnOf(t))
	}
	if exact := withJSONAsText(statement, result.Columns); exact != "" {
		_ = rows.Close() // it has given its columns
		texts, err := s.Native(ctx, exact)
		result.Rows = texts.Rows
		return result, err
	}
	for rows.Next() {
		row, targets := make([]any, len(types)), make([]any, len(types))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return result, err
		}
		for i, field := range row {
			row[i] = plain(field)
		}
		result.Rows = append(result.Rows, row)
	}
	return result, refusal(rows.Err())
}

// withJSONAsText is a query with the same rows, or "" if they have no JSON. The driver would round its numbers, and take its null for NULL.
func withJSONAsText(query string, columns []Column) string {
	if !slices.ContainsFunc(columns, func(c Column) bool { return c.Type == "JSON" }) {
		return ""
	}
	fields := make([]string, len(columns))
	for i, c := range columns {
		if fields[i] = fmt.Sprint("#", i+1); c.Type == "JSON" {
			fields[i] = "CAST(json(" + fields[i] + ") AS VARCHAR)"
		}
	}
	return "SELECT " + strings.Join(fields, ", ") + " FROM (" + query + ")"
}

var decimalType = regexp.MustCompile(`^DECIMAL\((\d+),(\d+)\)$`)

func columnOf(t *sql.ColumnType) Column {
	c := Column{Name: caseMark.ReplaceAllString(t.Name(), ""), Type: t.DatabaseTypeName()}
	if size := decimalType.FindStringSubmatch(c.Type); size != nil {
		c.Type = "DECIMAL"
		_, _ = json.Unmarshal([]byte(size[1]), &c.Precision), json.Unmarshal([]byte(size[2]), &c.Scale) // they are digits
	}
	if c.Type == "HUGEINT" { // a sum
		c.Type, c.Precision = "DECIMAL", 38
	}
	return c
}

func plain(field any) any {
	switch field := field.(type) {
	case int8:
		return int64(field)
	case int16:
		return int64(field)
	case int32:
		return int64(field)
	case uint64:
		return int64(field)
	case float32:
		return float64(field)
	case *big.Int:
		return field.String()
	case duckdb.Decimal:
		return new(big.Rat).SetFrac(field.Value, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(field.Scale)), nil)).FloatString(int(field.Scale))
	}
	return field
}

func refusal(err error) error {
	cause, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}
	message, _, _ := strings.Cut(caseMark.ReplaceAllString(cause.Msg, ""), "\nDid you mean")
	switch {
	case cause.Type == duckdb.ErrorTypeTransaction, strings.Contains(message, "write-write conflict"):
		return &Error{Conflict, message}
	case cause.Type == duckdb.ErrorTypeParser:
		return &Error{Syntax, message}
	case cause.Type == duckdb.ErrorTypeCatalog && strings.Contains(message, "does not exist"):
		return &Error{Missing, message}
	case cause.Type == duckdb.ErrorTypeCatalog && strings.Contains(message, "already exists"):
		return &Error{Exists, message}
	}
	return &Error{Invalid, message}
}
