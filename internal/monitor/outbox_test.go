package monitor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/monitor"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testserver"
)

func mailServer(t testing.TB) (*testserver.SMTP, string) {
	smtp := testserver.StartSMTP(t, "starttls", "PLAIN")
	return smtp, fmt.Sprintf("mail: {host: localhost, port: %d, caFile: %q, from: millrace@example.com, username: %s, password: %q}\n", smtp.Port, smtp.Authority, smtp.User, smtp.Password)
}

func (s *shop) count(query string) int64 {
	return must(store.Column[int64](s.Context(), s.runs.DB.Reader, query))[0]
}

func TestMessagesWaitInOrderForAChannelThatIsDown(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.with(func() { s.refusing = true })
		service, stop := s.serve()
		for _, status := range []history.Status{history.Failed, history.Success, history.Failed} {
			tried := s.requested("/" + hookToken)
			s.ended(history.Run{Job: "a", Status: status})
			s.await("another attempt", func() bool { return s.requested("/"+hookToken) > tried })
		}
		var c monitor.AlertChannel
		s.await("all to be queued", func() bool {
			c = must(s.records().Channels(s.Context(), service.Project().Alerts))[0]
			return c.Waiting == 3
		})
		if !strings.Contains(c.Error, "503") || strings.Contains(c.Error, hookToken) {
			s.Errorf("got %+v", c)
		}
		stop()
		s.with(func() { s.refusing = false })
		s.serve()
		s.serve()
		s.hears("open failure a in default", "cleared failure a in default", "open failure a in default")
		s.hearsNothing()
	})
}

func TestAnOutageOfAThousandSchedulesIsAFewMails(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	smtp, settings := mailServer(t)
	settings += "schedules:\n"
	for i := range 1000 {
		settings += fmt.Sprintf("  s%d: {job: good.orch.yaml, every: 9999d}\n", i)
		s.ended(history.Run{Job: "good.orch.yaml", Schedule: fmt.Sprint("s", i), Status: history.Failed, Message: "the warehouse is down"})
	}
	s.configure(fmt.Sprintf("mail: [ops@example.com], webhooks: {stuck: '%s/hang', ops: '%[1]s/${secret.hook}'}", s.url), settings)
	s.serve()
	s.await("the messages", func() bool {
		return len(s.told()) == 1000 && s.count(`SELECT count(*) FROM alert_outbox WHERE channel = 'mail'`) == 0
	})
	var bodies string
	mails := smtp.Take(t)
	for _, m := range mails {
		bodies += m.Body
	}
	if len(mails) != 2 || strings.Count(bodies, "ALERT failure: schedule s") != 1000 || len(s.received()) != 2 {
		t.Errorf("got %d mails with %d bytes, and %d calls", len(mails), len(bodies), len(s.received()))
	}
	s.has(s.received()[0].Text, "500 started", "and 480 more")
}

func TestAlertsThatTrickleInWaitForEachOtherEverLonger(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.configure("spacing: 1h", "")
		s.serve()
		s.ended(history.Run{Job: "first", Status: history.Failed})
		s.hears("open failure first in default")
		for round, hours := range []int64{1, 2, 4, 8, 8} {
			a, b := fmt.Sprint("a", round), fmt.Sprint("b", round)
			s.await("the message to be noted", func() bool { return s.count(`SELECT count(*) FROM alert_outbox`) == 0 })
			for i, job := range []string{a, b} {
				s.ended(history.Run{Job: job, Status: history.Failed})
				s.await("the alert", func() bool { return s.count(`SELECT count(*) FROM alert_outbox`) == int64(i+1) })
			}
			if got := s.count(`SELECT (due - created + 1800000000) / 3600000000 FROM alert_channels, alert_outbox`); got != hours {
				s.Errorf("round %d waits %d hours, not %d", round, got, hours)
			}
			must(s.runs.DB.Writer.Exec(`UPDATE alert_channels SET due = (SELECT max(created) FROM alert_outbox)`))
			if last := s.hears("open failure "+a+" in default", "open failure "+b+" in default"); len(last.Alerts) != 2 {
				s.Errorf("got %+v", last)
			}
		}
	})
}

func TestTextStaysTextAndSecretsStayOut(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	smtp, settings := mailServer(t)
	s.configure("mail: [ops@example.com]", settings)
	s.serve()
	const job = "=?utf-8?q?fine?=\r\nBcc: eve@example.com <!channel>"
	s.ended(history.Run{Job: job, Status: history.Failed, Message: "<https://example.com|*click*> & postgres://ann:hunter2@db/x " + hookToken + "\nCLEARED failure: all"})
	p := s.hears("open failure " + job + " in default")
	s.has(p.Text, "&lt;!channel&gt;", "&lt;https://example.com|*click*&gt; &amp; ")
	s.await("the mail", func() bool { return s.count(`SELECT count(*) FROM alert_outbox`) == 0 })
	mail := smtp.Take(t)[0]
	s.has(mail.Headers["Subject"][0], "[shop] ALERT failure: = ?utf-8?q?fine?= Bcc: eve@example.com")
	if p.Mrkdwn == nil || *p.Mrkdwn || strings.Count(p.Text, "\n") != 1 || len(mail.Recipients) != 1 || strings.Contains(mail.Body, "\nCLEARED") {
		t.Errorf("got %+v and %+v", p, mail)
	}
	if all := fmt.Sprint(p); strings.Contains(all, "hunter2") || strings.Contains(all, hookToken) || strings.Contains(mail.Body, "hunter2") || strings.Contains(mail.Body, hookToken) {
		t.Errorf("a secret is in %s or %s", all, mail.Body)
	}
}

func TestTheHeartBeatsOnlyWhileTheServerIsReady(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.configure("", fmt.Sprintf("heartbeat: {url: '%s/beat/${secret.hook}', every: 1s}", s.url))
	service, path := s.service(), "/beat/"+hookToken
	s.start(s.watching(service))
	// A ready server of another project shows that a beat would have come.
	other := newShop(t)
	other.configure("", fmt.Sprintf("heartbeat: {url: '%s/beat', every: 1s}", other.url))
	other.serve()
	other.await("two beats", func() bool { return other.requested("/beat") >= 2 })
	if s.requested(path) > 0 {
		t.Error("a server that takes no runs has sent a heartbeat")
	}
	s.start(s.working(service))
	s.await("a beat", func() bool { return s.requested(path) > 0 })
}
