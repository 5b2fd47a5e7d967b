package monitor

import (
	"testing"
	"time"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/timetable"
)

func TestTheDefaultForStalenessFollowsTheTimetable(t *testing.T) {
	friday := time.Date(2027, time.January, 1, 9, 0, 30, 0, time.UTC)
	for _, c := range []struct {
		cron string
		took time.Duration
		// due is the last moment at which it is not stale.
		due string
	}{
		{"* * * * *", 0, "2027-01-01 09:16:00"},
		{"* * * * *", 2 * time.Hour, "2027-01-01 13:16:00"},
		{"0 * * * *", 0, "2027-01-01 11:00:00"},
		{"0 9 * * MON-FRI", 0, "2027-01-04 15:00:00"},
		{"0 9 1 * *", time.Minute, "2027-02-01 15:02:00"},
		{"0 0 9 2 1 ? 2027", 0, "2027-01-02 15:00:00"},
	} {
		times, err := timetable.Cron(c.cron, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		due, _ := time.Parse(time.DateTime, c.due)
		h, s := track{lastSuccess: friday, took: c.took}, project.Schedule{Timetable: times}
		if h.isOverdue(s, 0, due) || !h.isOverdue(s, 0, due.Add(time.Second)) {
			t.Errorf("%s does not become stale after %s", c.cron, c.due)
		}
	}
	ended, _ := timetable.Cron("0 0 9 1 1 ? 2027", time.UTC)
	if (track{lastSuccess: friday}).isOverdue(project.Schedule{Timetable: ended}, 0, friday.AddDate(1, 0, 0)) {
		t.Error("a timetable without further ticks became stale")
	}
}
