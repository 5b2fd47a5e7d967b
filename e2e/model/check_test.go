package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/millrace/millrace/e2e/harness"
)

// check lets a sync finish, and requires a replica that equals the source.
func (r *trial) check() {
	follows := r.oneIn(3)
	if follows {
		var sync *harness.Process
		r.whileBusy(func() {
			sync = r.start("sync", "--follow")
			lasts(sync, 2*r.span)
		})
		defer func() {
			if sync.Running() {
				r.ended(sync.Stop(syscall.SIGKILL))
			}
		}()
		lasts(sync, r.span)
		sync.Await(r.Compare)
		r.ended(sync.Stop(syscall.SIGTERM)).Require(0)
	} else {
		began := time.Now()
		r.ended(r.start("sync").Wait()).Require(0)
		r.span = (r.span + time.Since(began)) / 2
		must(r.T, r.Compare())
	}
	r.checkThePast()
	r.checkVerify(follows)
	r.checks++
}

// verify returns each table's status.
func (r *trial) verify() (harness.Outcome, map[string]string) {
	outcome := r.ended(r.start("verify").Wait())
	var report struct {
		Tables []struct{ Name, Status string }
	}
	must(r.T, json.Unmarshal([]byte(outcome.Stdout), &report))
	r.journal.add("verify says %s", strings.Join(strings.Fields(outcome.Stdout), " "))
	statuses := map[string]string{}
	for _, table := range report.Tables {
		statuses[table.Name] = table.Status
	}
	return outcome, statuses
}

// checkVerify allows that a follower was stopped before a migration that left the rows alike.
func (r *trial) checkVerify(followed bool) {
	outcome, statuses := r.verify()
	outcome.Require(0)
	for _, t := range r.tables() {
		if status := statuses[r.qualified(t.name)]; status != "equal" && !followed {
			r.T.Fatalf("verify finds %s %q", t.name, status)
		}
	}
}

// checkVerifyInFlight requires that changes in the log are no differences. A
// table that waits for a copy does differ.
func (r *trial) checkVerifyInFlight() {
	_, statuses := r.verify()
	for _, name := range r.steady {
		if status := statuses[name]; status != "equal" && status != "not-compared" {
			r.T.Fatalf("on a busy source, verify finds %s %q", name, status)
		}
	}
}

func (r *trial) qualified(table string) string { return r.schema + "." + table }

// tables may be called only while the application rests.
func (r *trial) tables() (all []*table) {
	for _, c := range r.clients {
		all = append(all, c.tables...)
	}
	return all
}

// requireNone takes queries by what it would mean if they found a row.
func (r *trial) requireNone(queries map[string]string) {
	r.T.Helper()
	var selects []string
	for meaning, query := range queries {
		selects = append(selects, fmt.Sprintf("SELECT '%s' AS meaning WHERE EXISTS (%s)", meaning, query))
	}
	if len(selects) == 0 {
		return
	}
	found, err := r.Target.Query(strings.Join(selects, " UNION ALL "))
	if must(r.T, err); len(found) > 0 {
		r.T.Fatal(found)
	}
}

// checkWholeTransactions looks at what a killed run has left. The two tables
// have an excuse only while one of them waits for a copy.
func (r *trial) checkWholeTransactions() {
	if r.checks == 0 {
		return // they may not exist yet
	}
	queries := map[string]string{}
	for _, c := range r.clients {
		queries["the replica has part of a transaction of client "+c.name] = fmt.Sprintf(`SELECT 1 FROM %s WHERE n <> (SELECT count(*) FROM %s)
			AND NOT EXISTS (SELECT 1 FROM _millrace.tables WHERE status <> 'live' AND source_table IN ('%s', '%s'))`,
			r.qualified(c.total()), r.qualified(c.entries()), c.total(), c.entries())
	}
	r.requireNone(queries)
}

func sameKey(t *table, format string) string {
	return join(t.key, " AND ", func(column string) string { return strings.ReplaceAll(format, "@", column) })
}

// checkThePast looks at what the write modes keep beside the current rows.
func (r *trial) checkThePast() {
	queries := map[string]string{}
	for _, t := range r.tables() {
		name := r.qualified(t.name)
		switch t.mode() {
		case "history":
			queries[name+" has a version that ends before it begins"] = "SELECT 1 FROM " + name + " WHERE _mr_valid_to < _mr_valid_from"
			// Versions from under another key may overlap under this one, but never under the widest.
			key := "id, part"
			if t.steady {
				key = strings.Join(t.key, ", ")
			}
			queries[name+" has versions that overlap"] = fmt.Sprintf(`SELECT 1 FROM (SELECT _mr_valid_to AS until,
					lead(_mr_valid_from) OVER (PARTITION BY %s ORDER BY _mr_valid_from, _mr_valid_to NULLS LAST) AS successor FROM %s) v
					WHERE successor IS NOT NULL AND (until IS NULL OR until > successor)`, key, name)
		case "log":
			queries[name+" has an event twice"] = "SELECT 1 FROM " + name + " GROUP BY _mr_order, id, part HAVING count(*) > 1"
		}
	}
	r.requireNone(queries)
}

// currentRows shows the oracle only the current rows of tables that keep their past.
type currentRows struct {
	harness.Target
	trial *trial
}

func (c currentRows) Describe() ([]harness.Table, error) {
	replicas, err := c.Target.Describe()
	for _, t := range c.trial.tables() {
		i := slices.IndexFunc(replicas, func(replica harness.Table) bool { return replica.Name == c.trial.qualified(t.name) })
		if i < 0 {
			continue
		}
		switch from := replicas[i].From; t.mode() {
		case "soft":
			replicas[i].From += " WHERE NOT _mr_deleted"
		case "history":
			replicas[i].From += " WHERE _mr_valid_to IS NULL"
		case "log":
			// An event stands unless a later one has its key, before or after, or is a marker.
			replicas[i].From += fmt.Sprintf(` e WHERE _mr_op IN ('copy', 'insert', 'update')
				AND _mr_order > (SELECT coalesce(max(_mr_order), '') FROM %s WHERE _mr_op IN ('truncate', 'recopy'))
				AND NOT EXISTS (SELECT 1 FROM %[1]s l WHERE l._mr_order > e._mr_order AND %s)
				AND NOT EXISTS (SELECT 1 FROM %[1]s l WHERE l._mr_order > e._mr_order AND %[3]s)`,
				from, sameKey(t, "l.@ = e.@"), sameKey(t, "(l._mr_before::json ->> '@') = e.@::text"))
		}
	}
	return replicas, err
}
