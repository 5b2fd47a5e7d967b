package salesforce_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/salesforce"
	sf "github.com/millrace/millrace/internal/source/salesforce/salesforcetest"
	"github.com/millrace/millrace/internal/source/sourcetest"
)

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func try(t *testing.T, url string) (source.Source, error) {
	at, err := endpoint.Parse(url, "")
	must(t, err)
	src, err := salesforce.Open(t.Context(), at)
	if err == nil {
		t.Cleanup(func() { _ = src.Close() })
	}
	return src, err
}

func open(t *testing.T, url string) source.Source {
	src, err := try(t, url)
	must(t, err)
	return src
}

// tableOf has only the named columns, if any are named.
func tableOf(t *testing.T, src source.Source, name string, columns ...string) change.Table {
	t.Helper()
	tables, err := src.Discover(t.Context(), func(n change.Name) bool { return n.Table == name })
	must(t, err)
	table := tables[0]
	table.Columns = slices.DeleteFunc(table.Columns, func(c change.Column) bool { return columns != nil && !slices.Contains(columns, c.Name) })
	return table
}

func since(t *testing.T, src source.Source, table change.Table, ask source.Ask) source.Delta {
	t.Helper()
	snapshot, err := src.Snapshot(t.Context(), 1)
	must(t, err)
	delta, err := snapshot.(source.Tracker).Since(t.Context(), table, ask)
	must(t, err)
	return delta
}

func expect(t *testing.T, parts []source.Part, want ...string) {
	t.Helper()
	if got, err := sourcetest.ReadParts(t, parts, 1); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func named(org *sf.Server, object string, names ...string) (*sf.Object, []string) {
	o := org.Define(object, sf.Field{Name: "Name", Type: "string"})
	var ids []string
	for _, name := range names {
		org.Advance(time.Hour)
		ids = append(ids, o.Insert(sf.Record{"Name": name}))
	}
	return o, ids
}

func TestLogins(t *testing.T) {
	org := sf.New(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keyFile := filepath.Join(t.TempDir(), "app.key")
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	org.Key = &key.PublicKey
	client := "client_id=" + sf.ClientID + "&client_secret=" + sf.ClientSecret
	for url, want := range map[string]string{
		"HOST?" + client: "",
		sf.ClientID + ":" + sf.ClientSecret + "@HOST?refresh_token=" + sf.RefreshToken: "",
		sf.User + ":" + sf.Password + "@HOST?" + client:                                "",
		sf.User + "@HOST?client_id=" + sf.ClientID + "&key_file=" + keyFile:            "",
		sf.User + ":wrong-password@HOST?" + client:                                     "invalid_grant",
		"HOST?" + client + "&refresh_token=wrong-token":                                "invalid_grant",
		sf.User + "@HOST?client_id=x&key_file=" + keyFile + ".missing":                 "usage: key_file",
		"HOST?clientid=x":                    `usage: did you mean "client_id"`,
		"HOST?" + client + "&api_version=v1": "usage: api_version",
	} {
		_, err := try(t, "salesforce://"+strings.Replace(url, "HOST", org.Host(), 1))
		words, isUsage := strings.CutPrefix(want, "usage: ")
		if (err == nil) != (want == "") || err != nil && (fault.IsUsage(err) != isUsage || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "wrong-")) {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestLoginThatIsCutMayPass(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	if _, err := try(t, "salesforce://app:secret@"+gone.Listener.Addr().String()); !fault.IsTransient(err) {
		t.Error(err)
	}
}

func TestTokenIsNotSentOverPlainHTTP(t *testing.T) {
	org := sf.New(t)
	org.Before = func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = io.WriteString(w, `{"access_token":"t","instance_url":"http://org.invalid"}`)
		return true
	}
	if _, err := try(t, org.URL()); err == nil || !strings.Contains(err.Error(), "no https address") {
		t.Error(err)
	}
}

func TestValuesHaveOneFormByEachRoute(t *testing.T) {
	for route, jobs := range map[string]int{"bulk": 1, "refused": 1, "failed": 1, "off": 0} {
		org := sf.New(t)
		o := org.Define("Thing__c",
			sf.Field{Name: "Text", Type: "textarea"}, sf.Field{Name: "Money", Type: "currency", Precision: 18, Scale: 2}, sf.Field{Name: "Count", Type: "int"},
			sf.Field{Name: "Day", Type: "date"}, sf.Field{Name: "Clock", Type: "time"}, sf.Field{Name: "At", Type: "datetime"},
			sf.Field{Name: "Address", Type: "address"}, sf.Field{Name: "Body", Type: "base64"})
		o.DropFields("Id", "CreatedDate", "LastModifiedDate", "SystemModstamp")
		o.NoBulk, o.FailsBulk = route == "refused", route == "failed"
		o.Insert(sf.Record{"Text": "a,\"b\"\r\nc\n\"", "Money": "9999999999999999.99", "Count": "5.0", "Day": "1700-01-01", "Clock": "23:59:59", "At": "2026-03-01T10:00:00.25Z"})
		o.Insert(sf.Record{"Text": "null", "Money": "1.15056052E8", "Count": "-10"})
		o.Insert(sf.Record{"Text": "00123", "Money": "-1.0E-2"})
		o.Delete(o.Insert(nil))
		src := open(t, org.URL()+map[string]string{"off": "?bulk=off"}[route])
		expect(t, since(t, src, tableOf(t, src, "Thing__c"), source.Ask{Mode: "full"}).Parts,
			"false|00123|-0.01|NULL|NULL|NULL|NULL",
			"false|a,\"b\"\r\nc\n\"|9999999999999999.99|5|1700-01-01|23:59:59|2026-03-01 10:00:00.25+00",
			"false|null|115056052.00|-10|NULL|NULL|NULL",
			"true|NULL|NULL|NULL|NULL|NULL|NULL")
		if org.Requests("POST /services/data") != jobs || (org.Requests("queryAll") == 0) != (route == "bulk") || slices.Contains(org.Jobs(), "JobComplete") {
			t.Errorf("%s: %d jobs, %d queries, and left %v", route, org.Requests("POST /services/data"), org.Requests("queryAll"), org.Jobs())
		}
	}
}

func TestNumbersBeyondTheirScaleWidenTheColumn(t *testing.T) {
	org := sf.New(t)
	o := org.Define("Account", sf.Field{Name: "Share", Type: "percent", Precision: 5, Scale: 1})
	for _, share := range []string{"1.25", "33.333", "2.5"} {
		o.Insert(sf.Record{"Share": share})
	}
	src := open(t, org.URL()+"?bulk=off")
	if _, err := sourcetest.ReadParts(t, since(t, src, tableOf(t, src, "Account"), source.Ask{}).Parts, 1); !errors.Is(err, source.ErrOvertaken) {
		t.Fatal(err)
	}
	wide := tableOf(t, src, "Account")
	expect(t, since(t, src, tableOf(t, src, "Account", "Share"), source.Ask{}).Parts, "1.250", "2.500", "33.333")
	later := open(t, org.URL()).(source.Tracked)
	later.Recall([]change.Table{wide}, func(change.Name) source.Ask { return source.Ask{} })
	if tableOf(t, later, "Account").Stamp != wide.Stamp {
		t.Error("the next run has forgotten the wider type")
	}
}

func TestCursor(t *testing.T) {
	org := sf.New(t)
	o, ids := named(org, "Account", "a", "b", "c")
	future := o.Insert(sf.Record{"Name": "future", "SystemModstamp": "2099-01-01T00:00:00Z"})
	src := open(t, org.URL())
	table, ask := tableOf(t, src, "Account", "IsDeleted", "Name"), source.Ask{Mode: "incremental"}
	run := func(meanwhile func(), want ...string) {
		t.Helper()
		delta := since(t, src, table, ask)
		expect(t, delta.Parts, want...)
		meanwhile()
		ask.Bookmark = delta.Bookmark
	}
	run(func() {
		o.Insert(sf.Record{"Name": "tie"})
		o.Insert(sf.Record{"Name": "late", "SystemModstamp": org.Advance(0).Add(-4 * time.Minute).Format(time.RFC3339)})
		org.Advance(time.Hour)
		o.Delete(ids[0])
		o.Purge(future)
		org.EndSession()
	}, "false|a", "false|b", "false|c", "false|future")
	run(func() {}, "false|c", "false|late", "false|tie", "true|a")
	run(func() {}, "true|a")
	if jobs, logins := org.Requests("POST /services/data"), org.Requests("oauth2"); jobs != 1 || logins != 2 {
		t.Errorf("%d Bulk jobs and %d logins", jobs, logins)
	}
}

func TestChoiceOfCursor(t *testing.T) {
	org := sf.New(t)
	o := org.Define("Event")
	for _, want := range []string{"SystemModstamp", "LastModifiedDate", "CreatedDate", ""} {
		src := open(t, org.URL()).(source.Tracked)
		if got := src.FindsNewBy(tableOf(t, src, "Event")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		o.DropFields(want)
	}
}

func TestFlagThatNoFieldMatches(t *testing.T) {
	org := sf.New(t)
	named(org, "Account", "a")
	src := open(t, org.URL())
	src.(source.Tracked).Recall(nil, func(change.Name) source.Ask { return source.Ask{DeletedFlag: "IsDeletd"} })
	problems, err := src.Check(t.Context(), []change.Table{tableOf(t, src, "Account")})
	if must(t, err); !strings.Contains(fmt.Sprint(problems), `no field IsDeletd for deletedFlag; did you mean "IsDeleted"`) {
		t.Error(problems)
	}
}

func TestRecordsWithoutACursorAreReadEachTime(t *testing.T) {
	org := sf.New(t)
	o, _ := named(org, "Task")
	o.AddFields(sf.Field{Name: "Due", Type: "date"})
	o.Insert(sf.Record{"Name": "old", "Due": "2026-01-01"})
	o.Insert(sf.Record{"Name": "new", "Due": "2026-02-01"})
	src := open(t, org.URL())
	table, ask := tableOf(t, src, "Task", "Name"), source.Ask{Mode: "incremental", Cursor: "due"}
	ask.Bookmark = since(t, src, table, ask).Bookmark
	o.Insert(sf.Record{"Name": "none"})
	expect(t, since(t, src, table, ask).Parts, "new", "none")
}

func TestOnlyChosenObjectsAreDescribed(t *testing.T) {
	org := sf.New(t)
	for i := range 1000 {
		org.Define(fmt.Sprint("Object", i))
	}
	src := open(t, org.URL())
	tableOf(t, src, "Object7")
	table := tableOf(t, src, "Object7")
	if _, err := src.Discover(t.Context(), func(change.Name) bool { return true }); !fault.IsUsage(err) || org.Requests("sobjects") != 2 {
		t.Errorf("%v, after %d requests", err, org.Requests("sobjects"))
	}
	if table.DeletedFlag != "IsDeleted" || !slices.Equal(table.Key, []string{"Id"}) {
		t.Errorf("%+v", table)
	}
}

func TestObjectWithMoreFieldsThanAURLHolds(t *testing.T) {
	org := sf.New(t)
	o, _ := named(org, "Account", "a", "b", "c", "d")
	for i := range 800 {
		o.AddFields(sf.Field{Name: fmt.Sprintf("A_Rather_Long_Name_%d__c", i), Type: "string"})
	}
	src := open(t, org.URL()+"?bulk=off")
	if rows := sourcetest.ReadAll(t, src, tableOf(t, src, "Account")); len(rows) != 4 {
		t.Errorf("%d rows", len(rows))
	}
}

func TestTroubleDuringARead(t *testing.T) {
	var interrupt context.CancelFunc
	for name, c := range map[string]struct {
		options, at string
		trouble     func(*sf.Server, *sf.Object, http.ResponseWriter) (answered bool)
		want        string
	}{
		"session ends in a job":   {"", "locator=", endSession, "<nil>"},
		"session ends in a query": {"?bulk=off", "/query/", endSession, "<nil>"},
		"request limit": {"", "/jobs/query", func(_ *sf.Server, _ *sf.Object, w http.ResponseWriter) bool {
			sf.Refuse(w, http.StatusForbidden, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded.")
			return true
		}, "TotalRequests Limit exceeded; the org has used up its API requests"},
		"field is removed": {"", "/jobs/query", func(_ *sf.Server, o *sf.Object, _ http.ResponseWriter) bool {
			o.DropFields("Name")
			return false
		}, source.ErrOvertaken.Error()},
		"results end early": {"", "locator=", func(*sf.Server, *sf.Object, http.ResponseWriter) bool { return true }, "do not add up"},
		"batch without records": {"?bulk=off", "/query/", func(_ *sf.Server, _ *sf.Object, w http.ResponseWriter) bool {
			_, _ = io.WriteString(w, `{"done":true}`)
			return true
		}, "not what Salesforce documents"},
		"batches end early": {"?bulk=off", "/query/", func(_ *sf.Server, _ *sf.Object, w http.ResponseWriter) bool {
			_, _ = io.WriteString(w, `{"done":true,"records":[]}`)
			return true
		}, "totalSize is 4"},
		"last results come early": {"", "locator=", func(_ *sf.Server, _ *sf.Object, w http.ResponseWriter) bool {
			w.Header().Set("Sforce-Locator", "null")
			return true
		}, "do not add up"},
		"interruption": {"", "/jobs/query/", func(*sf.Server, *sf.Object, http.ResponseWriter) bool {
			interrupt()
			return false
		}, "context canceled [Aborted]"},
	} {
		org := sf.New(t)
		o, _ := named(org, "Account", "a", "b", "c", "d")
		once := make(chan bool, 1)
		once <- true
		org.Before = func(w http.ResponseWriter, r *http.Request) bool {
			return strings.Contains(r.RequestURI, c.at) && len(once) > 0 && <-once && c.trouble(org, o, w)
		}
		src, count := open(t, org.URL()+c.options), 0
		var ctx context.Context
		ctx, interrupt = context.WithCancel(t.Context())
		err := since(t, src, tableOf(t, src, "Account"), source.Ask{}).Parts[0](ctx, func(rows change.Rows) error {
			count += rows.Len()
			return nil
		})
		if interrupt(); !strings.Contains(fmt.Sprint(err, " ", org.Jobs()), c.want) || err == nil && count != 4 || len(once) > 0 {
			t.Errorf("%s: %d rows, %v, jobs %v", name, count, err, org.Jobs())
		}
	}
}

func endSession(org *sf.Server, _ *sf.Object, _ http.ResponseWriter) bool {
	org.EndSession()
	return false
}
