package queue_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/testserver"
)

const plain = `{"group": "default", "project": "shop", "version": "default", "environment": "prod", "job": "check", "variables": {"v": "7"}}`

func fromTopic(id, message string) string {
	envelope, _ := json.Marshal(map[string]string{"Type": "Notification", "TopicArn": "arn:aws:sns:eu-north-1:1:t", "MessageId": id, "Message": message})
	return string(envelope)
}

func TestFormsOfAMessage(t *testing.T) {
	t.Parallel()
	s := newShop(t, withReplies)
	forms := map[string][2]string{
		"plain":   {plain, "7"},
		"base64":  {base64.StdEncoding.EncodeToString([]byte(plain)), "7"},
		"topic":   {fromTopic("t1", plain), "7"},
		"own key": {`{"job": "check", "sentBy": "lambda", "Variables": {"n": 8}}`, "8"},
		"bom":     {"\ufeff" + plain, "7"},
		"scalars": {`{"job": "check", "scalarVariables": {"v": null, "n": 12345678901234567890}}`, "12345678901234567890"},
		"grid":    {`{"job": "check", "variables": {"v": 1.50}, "gridVariables": {"g": [["a"], [2], [false]]}}`, "1.50  a,2,false"},
	}
	for id, form := range forms {
		s.put("launches", id, form[0])
	}
	s.put("launches", "topic again", fromTopic("t1", plain))
	s.serve()
	for id, r := range s.replies("done", len(forms)) {
		if r.State != "SUCCESS" || r.Type != "QUEUE_ORCHESTRATION" || r.JobName != "check" || r.EndTime == 0 || !strings.HasSuffix(r.Tasks[0].Message, forms[id][1]) {
			t.Errorf("%s gave %+v", id, r)
		}
		if want := map[bool]string{true: "prod", false: "dev"}[forms[id][1] == "7"]; r.EnvironmentName != want {
			t.Errorf("%s ran in %s", id, r.EnvironmentName)
		}
	}
	if s.awaitHeld("launches", 0); len(s.all()) != len(forms) {
		t.Errorf("got the runs %+v", s.all())
	}
}

var malformed = map[string][2]string{
	"text":        {"run it \x00\xff please", "not the JSON object"},
	"empty":       {"", "not the JSON object"},
	"array":       {"[" + plain + "]", "not the JSON object"},
	"types":       {`{"job": 7}`, "job cannot be a JSON number"},
	"no job":      {`{"project": "shop"}`, "names no job"},
	"group":       {strings.Replace(plain, "default", "Sales", 1), `no group "Sales"`},
	"project":     {strings.Replace(plain, "shop", "Shop", 1), `no project "Shop"`},
	"version":     {`{"job": "check", "version": "v2"}`, `no version "v2"`},
	"environment": {strings.Replace(plain, "prod", "qa", 1), `unknown environment "qa"`},
	"job":         {`{"job": "chekc"}`, `did you mean "check"`},
	"long name":   {`{"job": "` + strings.Repeat("x", 5000) + `"}`, "write their names"},
	"path":        {`{"job": "../check"}`, "not a path among"},
	"undeclared":  {`{"job": "check", "variables": {"other": 1}}`, `declares no variable "other"`},
	"private":     {`{"job": "check", "variables": {"sum": 1}}`, "is private"},
	"misspelt":    {`{"job": "check", "variable": {"v": 1}}`, `did you mean "variables"`},
	"REST's key":  {`{"job": "check", "environmentName": "prod"}`, `did you mean "environment"`},
	"object":      {`{"job": "check", "variables": {"v": {}}}`, "must be text"},
	"twice":       {`{"job": "check", "variables": {"v": 1}, "scalarVariables": {"v": 2}}`, "two values"},
	"large":       {`{"job": "check", "variables": {"v": "` + strings.Repeat("x", 300<<10) + `"}}`, "may have 262144"},
}

func onBothStores(t *testing.T, settings string, test func(*shop)) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(newShop(t, settings))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		at, err := endpoint.Parse(testserver.Postgres(t).URL, "")
		if err != nil {
			t.Fatal(err)
		}
		test(newShop(t, settings, at))
	})
}

func TestMalformedMessagesGoToTheFailureQueue(t *testing.T) {
	t.Parallel()
	onBothStores(t, withReplies, func(s *shop) {
		for id, m := range malformed {
			s.put("launches", id, m[0])
		}
		s.put("launches", "fails", `{"job": "check", "variables": {"v": "no number"}}`)
		s.serve()
		replies := s.replies("failed", len(malformed)+1)
		for id, m := range malformed {
			if r := replies[id]; r.State != "FAILED" || !strings.Contains(r.Message, m[1]) || !strings.HasPrefix(r.OriginalMessage, m[0][:min(len(m[0]), 6)]) {
				s.Errorf("%s gave %.500v", id, fmt.Sprint(r))
			}
		}
		if s.awaitHeld("launches", 0); !strings.Contains(replies["fails"].Message, "NaN") || len(s.held("done")) > 0 {
			s.Errorf("a failing job gave %+v", replies["fails"])
		}
	})
}

func TestHistoryKeepsAMessageThatHasNoFailureQueue(t *testing.T) {
	t.Parallel()
	s := newShop(t, "sqs: launches")
	s.put("launches", "1", malformed["large"][0])
	s.serve()
	s.awaitHeld("launches", 0)
	run := s.all()[0]
	lines, err := s.runs.Lines(t.Context(), run.ID, 0, 0)
	if s.must(err); run.Status != history.Failed || len(lines) != 1 || !strings.HasSuffix(lines[0].Text, malformed["large"][0]) {
		t.Errorf("got %+v with %d lines", run, len(lines))
	}
}

func TestMessageStaysUntilItsRunIsStored(t *testing.T) {
	t.Parallel()
	s := newShop(t, withReplies)
	_, err := s.runs.DB.Writer.Exec(`CREATE TRIGGER full_disk BEFORE INSERT ON runs BEGIN SELECT raise(ABORT, 'disk full'); END`)
	s.must(err)
	s.put("launches", "1", plain)
	s.serve()
	s.await("a complaint", func() bool { return s.logged("disk full") == 1 })
	if len(s.held("launches")) != 1 {
		t.Fatal("the message was acknowledged")
	}
	_, err = s.runs.DB.Writer.Exec(`DROP TRIGGER full_disk`)
	s.must(err)
	s.replies("done", 1)
}

func TestTwoServersRunAndAnswerEachMessageOnce(t *testing.T) {
	t.Parallel()
	onBothStores(t, withReplies, func(s *shop) {
		const count = 30
		s.setDown("acknowledge", true) // so that all come to both, also after their replies
		for i := range count {
			s.put("launches", fmt.Sprint(i), plain)
		}
		stopOne, stopOther := s.serve(), s.serve()
		s.awaitHeld("done", count)
		s.awaitRefused("acknowledge", 6*count)
		s.setDown("acknowledge", false)
		s.awaitHeld("launches", 0)
		stopOne()
		stopOther()
		if runs, replies := s.all(), s.replies("done", count); len(runs) != count || len(replies) != count {
			s.Errorf("got %d runs and %d different replies", len(runs), len(replies))
		}
	})
}

func TestRepliesOutlastOutagesRestartsAndRetention(t *testing.T) {
	t.Parallel()
	s := newShop(t, withReplies)
	s.setDown("launches", true)
	s.setDown("failed", true)
	s.put("launches", "bad", "not JSON")
	s.put("launches", "good", plain)
	stop := s.serve()
	s.awaitRefused("launches", 4)
	s.setDown("launches", false)
	s.awaitRefused("failed", 4)
	s.replies("done", 1) // which does not wait for the other
	stop()
	for _, line := range []string{"cannot take messages", "can take messages again", "cannot send replies of failure"} {
		if count := s.logged(line); count != 1 {
			t.Errorf("%q was logged %d times", line, count)
		}
	}
	if pruned, err := s.runs.Prune(t.Context(), time.Now().Add(time.Hour)); pruned != 1 || err != nil {
		t.Errorf("pruned %d runs: %v", pruned, err)
	}
	s.setDown("failed", false)
	s.serve()
	if r := s.replies("failed", 1)["bad"]; r.OriginalMessage != "not JSON" {
		t.Errorf("got %+v", r)
	}
}

func TestEditsTakeEffect(t *testing.T) {
	t.Parallel()
	s := newShop(t, withReplies)
	s.put("launches", "1", plain)
	s.serve()
	s.replies("done", 1)
	s.configure("sqs: others, success: packed, gzip: true, environment: prod")
	s.put("others", "1", `{"job": "check"}`)
	s.awaitHeld("packed", 1)
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(string(s.held("packed")[0].Body))))
	s.must(err)
	body, err := io.ReadAll(unpacked)
	if s.must(err); !strings.Contains(string(body), `"environmentName":"prod"`) {
		t.Errorf("got %s", body)
	}
}

func TestLongRunFitsItsQueue(t *testing.T) {
	t.Parallel()
	s := newShop(t, "azure: account/launches, success: done")
	s.write("long.orch.yaml", `pipeline:
  components:
    Loop: {type: loop-iterator, parameters: {variableToIterate: i, startingValue: 1, endValue: 400, incrementValue: 1}, iterationTarget: Pass}
    Pass: {type: print-variables, parameters: {variablesToPrint: [[i]]}}
  variables: {i: {type: NUMBER}}`)
	s.put("account/launches", "1", `{"job": "long"}`)
	s.serve()
	r := s.replies("done", 1)["1"]
	if size := len(s.held("done")[0].Body); size > 64<<10 || r.OmittedTasks == 0 || int(r.OmittedTasks)+len(r.Tasks) != 401 {
		t.Errorf("got %d bytes, with %d steps and %d omitted", size, len(r.Tasks), r.OmittedTasks)
	}
}

func TestWrongSettings(t *testing.T) {
	t.Parallel()
	s := newShop(t, withReplies)
	for settings, want := range map[string]string{
		"success: done":                        "needs one of",
		"sqs: a, azure: b/c":                   "needs one of",
		"azure: launches":                      "ACCOUNT/QUEUE",
		"azure: a/b, success: c/d":             "its own account",
		"pubsub: projects/p/topics/t":          "subscriptions/NAME",
		"azure: a/b, region: eu":               "only sqs",
		"sqs: a, endpoint: localhost":          "a URL",
		"sqs: a, environment: prd":             `did you mean "prod"`,
		"sqs: 'https://host/1/a', failure: a":  "its own replies",
		"sqs: a}, again: {sqs: a, gzip: false": "as an earlier one",
	} {
		s.configure(settings)
		if _, err := project.Load(s.dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v", settings, err)
		}
	}
}
