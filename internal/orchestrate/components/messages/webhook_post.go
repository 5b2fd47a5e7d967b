package messages

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/webhook"
)

const statusCode, responseBody = "Status Code", "Response Body"

var webhookPost = orchestrate.Component{
	Outside: true,
	Spec: job.Spec{
		Type: "webhook-post", Kind: job.Orchestration, Title: "Webhook Post",
		Help:    "Calls a URL, and fails unless the status is 2xx. See [messages](messages.md#webhooks).",
		Exports: []string{statusCode, responseBody},
		Fields: []job.Field{
			{Key: "incomingWebhookUrl", Aliases: []string{"url"}, Required: true, Help: "The URL, best as `${secret.NAME}`. Messages show only its host."},
			{Key: "method", Default: http.MethodPost, Help: "The HTTP method.", Choices: []job.Choice{
				{http.MethodPost}, {http.MethodPut}, {http.MethodPatch}, {http.MethodGet}, {http.MethodDelete},
			}},
			{Key: "headers", Type: job.Rows, Help: "Headers to send.", Cells: []job.Field{
				{Key: "name", Required: true, Help: "The header's name."},
				{Key: "value", Help: "Its value."},
			}},
			{Key: "payload", Type: job.Template, Help: "The body: JSON, unless a `Content-Type` header says otherwise. A value inside a JSON string stays inside it."},
			{Key: "payloadTemplate", Type: job.Ignored},
		},
	},
	Check: func(s *orchestrate.Step) error {
		_, err := readRequest(s)
		return err
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		request, err := readRequest(s)
		if err != nil {
			return orchestrate.Outcome{}, err
		}
		answer, err := webhook.Send(ctx, request)
		if err != nil {
			return orchestrate.Outcome{}, err
		}
		return orchestrate.Outcome{
			Message: fmt.Sprintf("%s answered %d", answer.Host, answer.Status),
			Exports: map[string]string{statusCode: strconv.Itoa(answer.Status), responseBody: answer.Body},
		}, nil
	},
}

func readRequest(s *orchestrate.Step) (request webhook.Request, err error) {
	request = webhook.Request{URL: secret.NewValue(s.Text("incomingWebhookUrl")), Method: s.Text("method"), Header: http.Header{}}
	if err := request.Check(); err != nil {
		return request, s.Errorf("incomingWebhookUrl", "%v", err)
	}
	for _, header := range s.Rows("headers") {
		request.Header.Add(strings.TrimSpace(header.Text("name")), strings.TrimSpace(header.Text("value")))
	}
	if err := request.Check(); err != nil {
		return request, s.Errorf("headers", "%v", err)
	}
	if !s.Has("payload") {
		// Otherwise a job that names one of the vendor's templates would post nothing.
		if request.Method == http.MethodPost {
			return request, s.Errorf("payload", `a POST needs a payload, such as {"text": "${job_name} failed"}, or "{}"`)
		}
		return request, nil
	}
	if request.Body, err = ExpandPayload(s.Expansion, s.Text("payload"), request.Header.Get("Content-Type")); err != nil {
		return request, s.Errorf("payload", "%v", err)
	}
	return request, nil
}
