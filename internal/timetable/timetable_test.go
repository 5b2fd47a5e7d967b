package timetable_test

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/timetable"
)

func TestTicks(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	// The clocks there go forward on 2026-03-29 and back on 2026-10-25, both at 01:00 UTC. All times here are in UTC.
	for _, c := range []struct{ cron, after, want string }{
		{"30 2 * * *", "03-28 00:00", "03-28 01:30, 03-29 01:00, 03-30 00:30"},
		{"30 2 * * *", "10-24 00:00", "10-24 00:30, 10-25 00:30, 10-26 01:30"},
		{"30 2 * * *", "10-25 01:10", "10-26 01:30"},
		{"0,30 2,3 * * *", "03-29 00:00", "03-29 01:00, 03-29 01:30, 03-30 00:00"},
		{"*/30 * * * *", "03-29 00:10", "03-29 00:30, 03-29 01:00, 03-29 01:30"},
		{"*/30 * * * *", "10-25 00:10", "10-25 00:30, 10-25 01:00, 10-25 01:30, 10-25 02:00"},
		{"15 * * * *", "03-29 00:10", "03-29 00:15, 03-29 01:15"},
		{"@daily", "01-01 00:00", "01-01 23:00"},
		{"0 12 13 * 5", "01-08 00:00", "01-09 11:00, 01-13 11:00, 01-16 11:00"}, // either day, as in cron
		{"0 12 * * 1", "01-01 00:00", "01-05 11:00"},
		{"0 0 12 ? * 1", "01-01 00:00", "01-04 11:00"},
		{"0 0 12 ? * 2-3,sat", "01-01 00:00", "01-03 11:00, 01-05 11:00, 01-06 11:00"},
		{"0 0 12 ? * 6L", "01-01 00:00", "01-30 11:00, 02-27 11:00"},
		{"0 0 12 ? * 6#3", "01-01 00:00", "01-16 11:00"},
		{"0 0 12 L * ?", "02-01 00:00", "02-28 11:00"},
		{"0 0 12 15W * ?", "02-01 00:00", "02-16 11:00"},
		{"0 0/20 * ? * * *", "01-01 00:00", "01-01 00:20, 01-01 00:40"},
		{"0 0 12 31 12 ? 2026", "01-01 00:00", "12-31 11:00, never"},
	} {
		table, err := timetable.Cron(c.cron, berlin)
		if err != nil {
			t.Errorf("%s: %v", c.cron, err)
			continue
		}
		at, _ := time.Parse("2006-01-02 15:04", "2026-"+c.after)
		var got []string
		for range strings.Split(c.want, ", ") {
			if at = table.Next(at); at.IsZero() {
				got = append(got, "never")
			} else {
				got = append(got, at.UTC().Format("01-02 15:04"))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s after %s: got %q, want %s", c.cron, c.after, got, c.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{"* * * *": "five fields", "61 * * * *": "61", "0 0 30 2 *": "no day", "0 0 0 ? * 0": "from 1 (Sunday)", "@every 5m": "five fields"} {
		if _, err := timetable.Cron(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestEveryCountsFrom1970(t *testing.T) {
	at := time.Date(2026, 1, 1, 10, 5, 0, 0, time.UTC)
	if got := timetable.Every(5 * time.Minute).Next(at); !got.Equal(at.Add(5 * time.Minute)) {
		t.Errorf("got %v", got)
	}
}
