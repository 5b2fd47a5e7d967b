package queue

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/matillion"
	"github.com/millrace/millrace/internal/project"
)

// outlet is where the replies of one outcome go.
type outlet struct {
	name string
	// to is blank if they go nowhere.
	to        string
	ofSuccess bool
}

// answer is Matillion's task, with keys of our own.
type answer struct {
	matillion.Task
	MessageID       string `json:"messageId"`
	OriginalMessage string `json:"originalMessage,omitempty"`
	// OmittedTasks counts the first steps, for which the queue had no room.
	OmittedTasks int `json:"omittedTasks,omitempty"`
}

// reply sends some of the replies that are due.
func (w *worker) reply(ctx context.Context, out outlet) (didWork bool, _ error) {
	debts, err := w.debts(ctx, out.ofSuccess)
	if err != nil {
		return false, err
	}
	for _, d := range debts {
		// Should this server die now, another sends it when the lease is over.
		if ours, err := w.postpone(ctx, &d, w.Lease); err != nil {
			return false, err
		} else if !ours {
			continue
		}
		if err := w.send(ctx, out, d); err != nil {
			// It goes behind the others, in case the fault is its own.
			_, _ = w.postpone(context.WithoutCancel(ctx), &d, 0) // else after the lease
			return false, err
		}
		if err := w.settle(context.WithoutCancel(ctx), d); err != nil {
			return false, err
		}
		didWork = true
	}
	return didWork, nil
}

func (w *worker) send(ctx context.Context, out outlet, d debt) error {
	if out.to == "" {
		return nil
	}
	run, err := w.History.Run(ctx, d.run)
	if err != nil {
		return err
	}
	run.Message = excerpt(run.Message)
	a := answer{MessageID: d.messageID}
	if a.Task, err = matillion.ReadTask(ctx, w.History, w.Project().Name, run); err != nil {
		return err
	}
	if run.Status != history.Success {
		a.OriginalMessage = d.body
	}
	queue, err := w.open(ctx)
	if err != nil {
		return err
	}
	return queue.Send(ctx, out.to, a.fit(w.queue))
}

// excerpt is short enough that two, all in escapes, fit the smallest message.
func excerpt(text string) string {
	const most = 4000
	if len(text) > most {
		text = text[:most] + "..."
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// fit encodes the answer, with as many of the last steps as the queue takes.
func (a answer) fit(q project.Queue) []byte {
	for {
		body := a.encode(q)
		if len(body) <= q.Address.Service.MaxBytes() {
			return body
		}
		if len(a.Tasks) == 0 {
			a.JobNames = a.JobNames[:1]
			return a.encode(q)
		}
		omitted := len(a.Tasks)/4 + 1
		a.Tasks, a.OmittedTasks = a.Tasks[omitted:], a.OmittedTasks+omitted
	}
}

// notInXML are characters that JSON leaves as they are, and that SQS and Azure refuse.
var notInXML = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

func (a answer) encode(q project.Queue) []byte {
	body, _ := json.Marshal(a) // it has only strings and numbers
	if !q.Gzip {
		return []byte(notInXML.Replace(string(body)))
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write(body) // a buffer takes all
	_ = zip.Close()
	if q.Address.Service.TakesBytes() {
		return packed.Bytes()
	}
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes())
}
