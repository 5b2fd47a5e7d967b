package messages

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/mail"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/secret"
)

// recipientCells read both the vendor's rows of one cell and its later flat list.
var recipientCells = []job.Field{{Key: "address", Help: "Such as `ann@example.com` or `Ann <ann@example.com>`."}}

var sendEmail = orchestrate.Component{
	Outside: true,
	Spec: job.Spec{
		Type: "send-email", Aliases: []string{"send-email-v2"}, Kind: job.Orchestration, Title: "Send Email",
		Help: "Sends a mail in plain text. What is left out comes from `mail:` in millrace.yaml. See [messages](messages.md#mail).",
		Fields: []job.Field{
			{Key: "toRecipients", Type: job.Rows, Cells: recipientCells, Required: true, Help: "One address each."},
			{Key: "ccRecipients", Type: job.Rows, Cells: recipientCells, Help: "Addresses that get a copy."},
			{Key: "subject", Help: "Line breaks become spaces."},
			{Key: "message", Help: "The mail's text."},
			{Key: "senderAddress", Help: "Who the mail is from."},
			{Key: "replyAddress", Help: "Where replies go."},
			{Key: "smtpHostname", Locates: true, Help: "The mail server."},
			{Key: "smtpPort", Type: job.Integer, Help: "Left out, 465 with TLS, 587 with STARTTLS and 25 with neither."},
			{Key: "smtpUsername", Help: "The user, if the server asks for a login."},
			{Key: "smtpPassword", Type: job.Secret, Help: "The user's password."},
			{Key: "enableSslTls", Type: job.Flag, Help: "Encrypt from the first byte."},
			{Key: "enableStartTls", Aliases: []string{"enableStarttls"}, Type: job.Flag, Help: "Encrypt after the greeting, and fail if the server cannot."},
		},
	},
	Check: func(s *orchestrate.Step) error {
		settings, message, err := readMail(s)
		if err != nil {
			return err
		}
		return message.Check(settings)
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		settings, message, err := readMail(s)
		if err == nil {
			err = mail.Send(ctx, settings, message)
		}
		if err != nil {
			return orchestrate.Outcome{}, err
		}
		return orchestrate.Outcome{Message: "sent to " + strings.Join(slices.Concat(message.To, message.Cc), ", ")}, nil
	},
}

func readMail(s *orchestrate.Step) (mail.Settings, mail.Message, error) {
	own := mail.Settings{
		Host: strings.TrimSpace(s.Text("smtpHostname")), Port: int(s.Int("smtpPort")), Security: security(s),
		Username: s.Text("smtpUsername"), From: s.Text("senderAddress"), ReplyTo: s.Text("replyAddress"),
	}
	if s.Has("smtpPassword") {
		own.Password = secret.NewValue(s.Text("smtpPassword"))
	}
	settings, err := s.Services.Mail(own)
	return settings, mail.Message{
		To: recipients(s, "toRecipients"), Cc: recipients(s, "ccRecipients"), Subject: s.Text("subject"), Body: s.Text("message"),
	}, err
}

// recipients leaves out the blank ones, which an optional variable gives.
func recipients(s *orchestrate.Step, key string) (addresses []string) {
	for _, row := range s.Rows(key) {
		if address := strings.TrimSpace(row.Text("address")); address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// security turns the vendor's two flags into one setting, or "" to inherit it.
func security(s *orchestrate.Step) string {
	tls, startTLS := s.Flag("enableSslTls"), s.Flag("enableStartTls")
	switch {
	case tls && (!startTLS || s.Int("smtpPort") == mail.TLSPort):
		return mail.TLS
	case startTLS:
		return mail.StartTLS
	case s.Has("enableSslTls") && s.Has("enableStartTls"):
		return mail.None
	}
	return ""
}
