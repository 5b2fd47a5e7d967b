package monitor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/mail"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/webhook"
)

const mailChannel, webhookPrefix = "mail", "webhook "

func channelsOf(settings project.Alerts) (names []string) {
	if len(settings.Mail) > 0 {
		names = append(names, mailChannel)
	}
	for _, name := range settings.Webhooks {
		names = append(names, webhookPrefix+name)
	}
	return names
}

func send(ctx context.Context, env *project.Environment, channel string, m message) error {
	switch settings := env.Project.Alerts; {
	case !slices.Contains(channelsOf(settings), channel):
		return fault.Usagef("%s has just been removed from %s", channel, project.FileName)
	case channel == mailChannel:
		return sendMail(ctx, env, settings.Mail, m)
	}
	url, err := env.WebhookURL(strings.TrimPrefix(channel, webhookPrefix))
	if err == nil {
		_, err = webhook.Send(ctx, webhook.Request{URL: url, Body: m.payload()})
	}
	return err
}

func sendMail(ctx context.Context, env *project.Environment, to []string, m message) error {
	settings, err := env.Mail(mail.Settings{})
	if err != nil {
		return err
	}
	return mail.Send(ctx, settings, mail.Message{To: to, Subject: m.subject(), Body: m.body()})
}

// ChannelTest is how a test went. It is printed by --json and sent by the API.
type ChannelTest struct {
	Channel string `json:"channel"`
	Status  string `json:"status" enum:"success,failed"`
	Message string `json:"message,omitempty"`
}

func tested(env *project.Environment, channel string, err error) ChannelTest {
	if err != nil {
		return ChannelTest{channel, "failed", env.Secrets.Redact(err.Error())}
	}
	return ChannelTest{Channel: channel, Status: "success"}
}

// TryChannels sends a test through each channel, at once and past the outbox.
func TryChannels(ctx context.Context, env *project.Environment) ([]ChannelTest, error) {
	channels := channelsOf(env.Project.Alerts)
	if len(channels) == 0 {
		return nil, fault.Usagef("alerts have no channel; add mail or webhooks under alerts in %s", project.FileName)
	}
	ctx, cancel := context.WithTimeout(ctx, DefaultPace.Timeout)
	defer cancel()
	tests := make([]ChannelTest, len(channels))
	var sending sync.WaitGroup
	for i, channel := range channels {
		sending.Go(func() { tests[i] = tested(env, channel, send(ctx, env, channel, testMessage(env.Project.Name))) })
	}
	sending.Wait()
	return tests, nil
}

// TryMail sends a test with an environment's mail settings.
func TryMail(ctx context.Context, env *project.Environment, to []string) (ChannelTest, error) {
	for _, address := range to {
		if err := mail.CheckAddress(address); err != nil {
			return ChannelTest{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, DefaultPace.Timeout)
	defer cancel()
	return tested(env, mailChannel, sendMail(ctx, env, to, testMessage(env.Project.Name))), nil
}
