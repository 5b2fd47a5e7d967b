package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
)

func (a *app) logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "logs [RUN]", Short: "Show what a run has done and said",
		Example: "  millrace logs 12\n  millrace logs shop --follow",
		Args:    arguments(0, 1, "one run's number, or the name of its schedule or file"),
	}
	follow := command.Flags().BoolP("follow", "f", false, "go on until the run ends")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		return a.withRuns(ctx, func(p *project.Project, runs *history.Store) error {
			run, err := a.findRun(ctx, p, runs, strings.Join(args, ""), history.Running, "")
			if err != nil {
				return err
			}
			return a.showLog(ctx, runs, run.ID, *follow)
		})
	}
	return command
}

// logEntry is a line of a run, or the start or end of it or of a step.
type logEntry struct {
	At      time.Time `json:"at"`
	Level   string    `json:"level"`
	Message string    `json:"message"`
}

var errEnough = errors.New("enough")

func (a *app) showLog(ctx context.Context, runs *history.Store, id int64, follow bool) error {
	var run history.Run
	all := []logEntry{}
	err := runs.Tail(ctx, id, func(news history.News) error {
		entries := entriesOf(news, run.Status)
		if run = news.Run; a.json {
			all, entries = append(all, entries...), nil
		}
		for _, e := range entries {
			lines := strings.Split(a.secrets.Redact(e.Message), "\n")
			for i := range lines {
				lines[i] = visible(lines[i])
			}
			a.printf("%s  %-7s  %s\n", instant(e.At), e.Level, strings.Join(lines, "\n    "))
		}
		if !follow {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) && ctx.Err() == nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"run": run.View(), "lines": all})
	}
	return nil
}

// entriesOf puts news in order of time. Before is how the run stood at the last news.
func entriesOf(news history.News, before history.Status) (entries []logEntry) {
	add := func(at time.Time, what string, status history.Status, rows int64, message string) {
		e := logEntry{At: at, Level: history.Info, Message: what + ": " + string(status)}
		if rows > 0 {
			e.Message += " (" + count(rows, "row") + ")"
		}
		if message != "" {
			e.Message += ": " + message
		}
		if status == history.Failed {
			e.Level = "error"
		}
		entries = append(entries, e)
	}
	run := news.Run
	title := fmt.Sprintf("run %d of %s", run.ID, run.Job)
	if run.Status == history.Queued {
		add(run.Started, title, run.Status, 0, "")
	} else if before != history.Running && run.Status != history.Skipped {
		add(run.Started, title, "started", 0, "")
	}
	for _, line := range news.Lines {
		entries = append(entries, logEntry{line.At, line.Level, line.Text})
	}
	for _, step := range news.Steps {
		add(cmp.Or(step.Finished, step.Started, run.Started), stepLabel(step), step.Status, step.Rows, step.Message)
	}
	slices.SortStableFunc(entries, func(a, b logEntry) int { return a.At.Compare(b.At) })
	if run.Status.Ended() {
		add(run.Finished, title, run.Status, run.Rows, run.Message)
	}
	return entries
}
