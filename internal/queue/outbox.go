package queue

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// debt is a reply that is owed, for a run that has ended.
type debt struct {
	key, messageID, body string
	run, due             int64
}

// owe notes that a message is to get a reply, unless it has come before.
func (w *worker) owe(ctx context.Context, key, messageID, body string) error {
	_, err := store.Exec(ctx, w.History.DB.Writer, `INSERT INTO queue_replies (launch_key, queue, message_id, body, due) VALUES ($1, $2, $3, $4, 0)
		ON CONFLICT DO NOTHING`, key, w.queue.Address.String(), messageID, excerpt(body))
	return err
}

// debts gives some that are due, those that have waited longest first.
func (w *worker) debts(ctx context.Context, ofSuccess bool) ([]debt, error) {
	statuses := `'failed', 'cancelled', 'skipped'`
	if ofSuccess {
		statuses = `'success'`
	}
	// The subquery has both databases start from the few rows of the outbox.
	return store.Collect(ctx, w.History.DB.Reader, func(d *debt) []any { return []any{&d.key, &d.messageID, &d.body, &d.run, &d.due} },
		`SELECT * FROM (SELECT launch_key, message_id, body, (SELECT id FROM runs r WHERE r.launch_key = q.launch_key AND status IN (`+statuses+`)) AS run, due
		FROM queue_replies q WHERE queue = $1 AND due <= $2) AS owed WHERE run IS NOT NULL ORDER BY due, run LIMIT 20`, w.queue.Address.String(), time.Now().UnixMicro())
}

// postpone moves a reply's time, and reports false if another server has done so first.
func (w *worker) postpone(ctx context.Context, d *debt, by time.Duration) (bool, error) {
	was := d.due
	d.due = time.Now().Add(by).UnixMicro()
	moved, err := store.Exec(ctx, w.History.DB.Writer, `UPDATE queue_replies SET due = $3 WHERE launch_key = $1 AND due = $2`, d.key, was, d.due)
	return moved == 1, err
}

// settle keeps the row, so that a message which comes again gets no second reply.
func (w *worker) settle(ctx context.Context, d debt) error {
	_, err := store.Exec(ctx, w.History.DB.Writer, `UPDATE queue_replies SET due = NULL, body = '' WHERE launch_key = $1`, d.key)
	return err
}

// tidy removes the rows of runs that the history no longer keeps.
func tidy(ctx context.Context, db *store.DB) error {
	_, err := store.Exec(ctx, db.Writer, `DELETE FROM queue_replies WHERE due IS NULL AND NOT EXISTS (SELECT 1 FROM runs r WHERE r.launch_key = queue_replies.launch_key)`)
	return err
}
