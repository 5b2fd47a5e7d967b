package account

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// The outcomes of an AuditEntry.
const (
	Done    = "done"
	Failed  = "failed"
	Refused = "refused"
)

// AuditEntry is a change that someone asked for, or a request that was refused. It is sent by the API.
type AuditEntry struct {
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	// User is blank for a stranger, and for a command.
	User    string `json:"user"`
	Via     string `json:"via"`
	Address string `json:"address"`
	Action  string `json:"action"`
	Target  string `json:"target"`
	Outcome string `json:"outcome" enum:"done,failed,refused"`
	Detail  string `json:"detail"`
}

// Record adds an entry, whose texts must be free of secrets. It sets ID and At.
func (a *Accounts) Record(ctx context.Context, e AuditEntry) error {
	_, err := store.Exec(ctx, a.db.Writer, `INSERT INTO audit (at, user_name, via, address, action, target, outcome, detail) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		a.now().UnixMicro(), e.User, e.Via, e.Address, a.clip(e.Action, 100), a.clip(e.Target, 300), e.Outcome, a.clip(e.Detail, 2000))
	return err
}

func (a *Accounts) clip(text string, most int) string {
	if len(text) > most {
		text = text[:most] + "…"
	}
	return a.db.Text(strings.ToValidUTF8(text, ""))
}

// AuditFilter selects entries. A zero field selects all.
type AuditFilter struct {
	User, Action, Outcome string
	Before                int64 // only entries with a lower ID, which gives the next page
}

// Audit gives up to a number of entries, newest first.
func (a *Accounts) Audit(ctx context.Context, f AuditFilter, limit int) ([]AuditEntry, error) {
	if f.Before == 0 {
		f.Before = math.MaxInt64
	}
	return store.Collect(ctx, a.db.Reader, func(e *AuditEntry) []any {
		return []any{&e.ID, (*store.Instant)(&e.At), &e.User, &e.Via, &e.Address, &e.Action, &e.Target, &e.Outcome, &e.Detail}
	}, `SELECT id, at, user_name, via, address, action, target, outcome, detail FROM audit
		WHERE id < $1 AND $2 IN ('', user_name) AND $3 IN ('', action) AND $4 IN ('', outcome) ORDER BY id DESC LIMIT $5`,
		f.Before, a.db.Text(f.User), a.db.Text(f.Action), a.db.Text(f.Outcome), limit)
}
