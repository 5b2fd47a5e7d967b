package queue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/matillion"
)

// maxMessage is the size of the largest message that launches a run, in bytes.
const maxMessage = 256 << 10

// listen takes one batch of messages.
func (w *worker) listen(ctx context.Context) (didWork bool, err error) {
	queue, err := w.open(ctx)
	if err != nil {
		return false, err
	}
	batch, err := queue.Receive(ctx)
	for _, d := range batch {
		failure := w.store(ctx, d)
		if failure == nil {
			failure = queue.Acknowledge(ctx, d)
		}
		if failure != nil && err == nil {
			err = fmt.Errorf("message %s, which will come again: %w", d.ID, failure)
		}
	}
	return len(batch) > 0, err
}

// message is Matillion's.
type message struct {
	matillion.Place
	Environment string `json:"environment"`
	Job         string `json:"job"`
	matillion.Variables
}

// unwrap takes a message out of base64, and out of the envelope of an SNS topic.
// It keeps the topic's ID, since a topic may put one message into a queue twice.
func unwrap(d cloud.Delivery) (id string, body []byte) {
	body = d.Body
	if decoded, err := base64.StdEncoding.DecodeString(string(body)); err == nil && bytes.Contains(decoded, []byte("{")) {
		body = decoded
	}
	var envelope struct{ Type, TopicArn, MessageID, Message string }
	if matillion.Decode("", body, &envelope) == nil && envelope.Type == "Notification" && envelope.TopicArn != "" {
		if isSound := len(envelope.MessageID) <= 100 && !bytes.ContainsRune([]byte(envelope.MessageID), 0); isSound {
			return cmp.Or(envelope.MessageID, d.ID), []byte(envelope.Message)
		}
	}
	return d.ID, body
}

// order says as much as it can even with an error.
func (w *worker) order(body []byte) (order launch.Order, err error) {
	var m message
	if len(body) > maxMessage {
		err = fault.Usagef("the message has %d bytes, and may have %d; put large values into a file or a table", len(body), maxMessage)
	} else {
		err = matillion.Decode("the message", body, &m)
	}
	order = launch.Order{File: m.Job, Environment: cmp.Or(m.Environment, w.queue.Environment), Cause: history.ByQueue, By: w.queue.Name}
	const longestName = 500
	switch {
	case err != nil:
	case len(m.Job)+len(m.Environment) > longestName:
		order.File, order.Environment = "", w.queue.Environment
		err = fault.Usagef("the message's job and environment have over %d bytes; write their names", longestName)
	case m.Job == "":
		err = fault.Usagef(`the message names no job; write {"job": "NAME"}`)
	default:
		order.Variables, err = m.Texts()
		err = cmp.Or(m.Check(w.Project().Name), checkSpelling(body), err)
	}
	return order, err
}

// checkSpelling refuses a key that was meant to be one of those that have defaults, since the job
// would run with other values or in another environment. Further keys are the sender's own.
func checkSpelling(body []byte) error {
	const mostSlips = 2
	var given map[string]json.RawMessage
	err := matillion.Decode("the message", body, &given)
	keys := slices.Sorted(maps.Keys(given))
	for _, meant := range []string{"environment", "variables", "scalarVariables", "gridVariables"} {
		if slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, meant) }) {
			continue
		}
		for _, key := range keys {
			// Matillion's routes say environmentName.
			if levenshtein.ComputeDistance(strings.TrimSuffix(strings.ToLower(key), "name"), strings.ToLower(meant)) <= mostSlips {
				return fault.Usagef("the message has the unknown key %q; did you mean %q?", key, meant)
			}
		}
	}
	return err
}

// store makes sure that a message has its run, and will get its reply. It may be repeated from any point.
func (w *worker) store(ctx context.Context, d cloud.Delivery) error {
	messageID, body := unwrap(d)
	order, refusal := w.order(body)
	order.Key = w.queue.Address.String() + " " + messageID
	text := w.History.DB.Text(w.Secrets.Redact(string(body)))
	// This comes first: storing a run with a key flushes both to the disk.
	if err := w.owe(ctx, order.Key, d.ID, text); err != nil {
		return err
	}
	id, err := w.launch(ctx, order, refusal)
	if err != nil {
		return err
	}
	run, err := w.History.Run(ctx, id)
	if err != nil || run.Status != history.Failed || !run.Finished.Equal(run.Enqueued) {
		return err
	}
	// It was refused, and no one else has the message from now on.
	lines, err := w.History.Lines(ctx, id, 0, 1)
	if err != nil || len(lines) > 0 {
		return err
	}
	w.Log.Warn("a message was refused", "queue", w.queue.Name, "run", id, "error", run.Message)
	return cmp.Or(w.History.AddLine(ctx, id, history.Info, "the message was: "+text), w.History.DB.Durably(ctx))
}

func (w *worker) launch(ctx context.Context, order launch.Order, refusal error) (id int64, err error) {
	if refusal == nil {
		id, _, err = w.Launch(ctx, order)
		return id, err
	}
	id, _, err = w.History.Enqueue(ctx, history.Request{Key: order.Key, Run: history.Run{
		Job: cmp.Or(order.File, "(unknown)"), Environment: order.Environment, Cause: order.Cause, LaunchedBy: order.By,
		Status: history.Failed, Message: w.Secrets.Redact(refusal.Error()),
	}})
	return id, err
}
