package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
)

var runStatuses = []history.Status{"", history.Queued, history.Running, history.Success, history.Failed, history.Cancelled, history.Skipped}

// historyFilter reads the command line of millrace history.
func (a *app) historyFilter(p *project.Project, f historyFlags, args []string) (filter history.Filter, err error) {
	if f.limit < 0 {
		return filter, fault.Usagef("--limit must be 0 or more")
	}
	if (f.sql || f.all) && (len(args) == 0 || f.slowest) {
		return filter, fault.Usagef("--sql and --all are for the tree of one run: millrace history RUN --sql")
	}
	filter.Limit = f.limit
	if len(args) == 1 {
		if filter.Run, err = strconv.ParseInt(args[0], 10, 64); err != nil || filter.Run < 1 {
			return filter, fault.Usagef("RUN is the number of a run; to list a job's runs, use --job")
		}
		if f.job+f.status+f.since+f.until != "" {
			return filter, fault.Usagef("--job, --status, --since and --until choose among runs; leave out either them or RUN")
		}
		return filter, nil
	}
	filter.Job, filter.Environment = a.storedJobPath(p, f.job), a.environmentName
	if filter.Status = history.Status(strings.ToLower(f.status)); !slices.Contains(runStatuses, filter.Status) {
		return filter, fault.Usagef("--status %q is unknown; choose from queued, running, success, failed, cancelled, skipped", f.status)
	}
	now := time.Now()
	if filter.Since, err = parseMoment("--since", f.since, now); err != nil {
		return filter, err
	}
	filter.Until, err = parseMoment("--until", f.until, now)
	return filter, err
}

// storedJobPath gives a job's path from the project, as runs store it. What
// names no file is taken as it is: it is a bare name, or the file is gone.
func (a *app) storedJobPath(p *project.Project, job string) string {
	if job == "" {
		return ""
	}
	if info, err := os.Stat(a.absolute(job)); filepath.IsAbs(job) || err == nil && !info.IsDir() {
		if relative, err := filepath.Rel(p.Dir, a.absolute(job)); err == nil {
			job = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(job))
}

var (
	momentLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, time.DateTime + " UTC", "2006-01-02 15:04", time.DateOnly}
	wholeDays     = regexp.MustCompile(`^(\d{1,5})d$`)
)

// parseMoment reads an instant, a date or a time before now. Without a zone it
// is in UTC, as the times that we print are.
func parseMoment(flag, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range momentLayouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	if match := wholeDays.FindStringSubmatch(text); match != nil {
		days, _ := strconv.Atoi(match[1]) // five digits at most
		return now.UTC().AddDate(0, 0, -days), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, fault.Usagef("%s %q is not a time; write 2026-01-31, 2026-01-31T09:00:00Z, or how long ago: 30m, 24h, 7d", flag, text)
}
