package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/warehouse"
)

// query is a script for a warehouse.
type query struct {
	on, script, format string
}

func (a *app) sqlCommand() *cobra.Command {
	var q query
	command := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Query the warehouse",
		Long: "Runs SQL in the warehouse's own dialect; - reads it from standard input.\n" +
			"Several statements run in one session, and the last result is printed.",
		Example: "  millrace sql 'SELECT count(*) FROM public.orders'\n" +
			"  millrace sql --on duckdb:shop.duckdb --format csv - < report.sql",
		Args: arguments(1, 1, "one query, in quotes"),
		RunE: func(command *cobra.Command, args []string) error {
			if q.script = args[0]; q.script == "-" {
				script, err := io.ReadAll(a.Stdin)
				if err != nil {
					return fmt.Errorf("read the query: %w", err)
				}
				q.script = string(script)
			}
			if !a.json {
				return a.runQuery(command.Context(), q, a.Stdout)
			}
			if command.Flags().Changed("format") && q.format != "json" {
				return fault.Usagef("--json and --format %s contradict each other; give one", q.format)
			}
			q.format = "json"
			return a.runQueryWhole(command.Context(), q)
		},
	}
	command.Flags().StringVar(&q.on, "on", "", "the warehouse: a `URL` or a connection's name (default: the environment's)")
	command.Flags().StringVar(&q.format, "format", "table", "the `FORMAT`: table, csv or json")
	return command
}

// runQueryWhole holds the result back in a file until it is complete, so that
// a failure halfway still leaves standard output free for one document.
func (a *app) runQueryWhole(ctx context.Context, q query) error {
	spool, err := os.CreateTemp("", "millrace-sql-")
	if err != nil {
		return err
	}
	defer func() { _, _ = spool.Close(), os.Remove(spool.Name()) }()
	if err := a.runQuery(ctx, q, spool); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	a.reported = true
	_, err = io.Copy(a.Stdout, spool)
	return err
}

func (a *app) runQuery(ctx context.Context, q query, to io.Writer) (err error) {
	start, err := formatNamed(q.format)
	if err != nil {
		return err
	}
	statements := sqltext.Split(q.script)
	if len(statements) == 0 {
		return fault.Usagef("the query is empty; give one in quotes")
	}
	if leavesTransactionOpen(statements) {
		return fault.Usagef("the script leaves a transaction open, so its changes would be lost; end it with COMMIT or ROLLBACK")
	}
	w, err := a.openQueried(ctx, q.on)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	conn, err := w.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // it only rolls back

	last := lastWithResult(statements)
	out := bufio.NewWriterSize(to, 64<<10)
	for i, statement := range statements {
		if i == last {
			err = printQuery(ctx, conn, statement, out, start)
		} else {
			_, err = conn.Exec(ctx, statement)
		}
		if err != nil && len(statements) > 1 {
			return fmt.Errorf("statement %d: %w", i+1, err)
		} else if err != nil {
			return err
		}
	}
	if last < 0 {
		_, _ = out.WriteString(noResult[q.format]) // Flush reports it
	}
	return out.Flush()
}

func leavesTransactionOpen(statements []string) (open bool) {
	for _, statement := range statements {
		effect := sqltext.EffectOf(statement)
		open = effect == sqltext.Begin || open && effect != sqltext.Commit && effect != sqltext.Rollback
	}
	return open
}

// withoutResult are the first words of statements that give no rows.
var withoutResult = []string{"ALTER", "BEGIN", "COMMIT", "CREATE", "DROP", "ROLLBACK", "SET"}

// lastWithResult returns the statement whose rows are printed, or -1.
func lastWithResult(statements []string) int {
	for i, statement := range slices.Backward(statements) {
		if !slices.ContainsFunc(withoutResult, sqltext.Code(statement)[0].Is) {
			return i
		}
	}
	return -1
}

// openQueried creates no warehouse but the project's own: any other that is
// missing is a mistyped path.
func (a *app) openQueried(ctx context.Context, on string) (warehouse.Warehouse, error) {
	env, err := a.environment()
	if err != nil {
		return nil, err
	}
	at, err := env.Warehouse()
	own := err == nil
	if on != "" {
		ownPath := at.Path
		if at, err = env.Endpoint(on, a.Dir); err != nil {
			return nil, fmt.Errorf("--on: %w", err)
		}
		own = own && at.Path == ownPath
	}
	if err != nil {
		return nil, err
	}
	w, err := a.catalog.OpenWarehouse(ctx, at, warehouse.Options{Create: own})
	if !own && errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Usagef("there is no warehouse at %s; check the path, or sync into it first", at)
	}
	return w, err
}

func printQuery(ctx context.Context, conn warehouse.Conn, statement string, out *bufio.Writer, start format) error {
	printer := rowPrinter{out: out, start: start}
	columns, err := conn.Query(ctx, statement, printer.write)
	if err != nil {
		return err
	}
	return printer.end(columns)
}
