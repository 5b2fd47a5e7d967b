package matillion_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/matillion"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/timetable"
)

func TestScheduleInTheVendorsForm(t *testing.T) {
	for written, want := range map[string]string{
		"30 2 * * *":            "30 2 SMTWTFS",
		"*/20 9-11 * * 1-5":     "0,20,40 9,10,11 -MTWTF-",
		"0 15 6 ? * 1,7":        "15 6 S-----S",
		"0 0 6 ? * MON *":       "0 6 -M-----",
		"0 * 1,15-16 * *":       "0 * 1,15,16",
		"0 0 0 L * ?":           "0 0 L",
		"@weekly":               "0 0 S------",
		"15m":                   "0,15,30,45 * SMTWTFS",
		"1h":                    "0 * SMTWTFS",
		"24h":                   "0 0 SMTWTFS",
		"7m":                    "  ",
		"0 0 1 JAN *":           "  ",
		"30 0 0 * * ?":          "  ",
		"0 0 9 ? * FRI#3":       "  ",
		"0 0 9 ? * FRI 2100":    "  ",
		"0 0 1 * MON":           "  ",
		"* * * * *":             "* * SMTWTFS",
		"0 0 12 15W * ? *":      "0 12 15W",
		"5,10 0,12 * * sun,tue": "5,10 0,12 S-T----",
	} {
		var times timetable.Timetable
		if every, err := time.ParseDuration(written); err == nil {
			times = timetable.Every(every)
		} else if times, err = timetable.Cron(written, time.UTC); err != nil {
			t.Fatal(written, err)
		}
		s := matillion.ScheduleOf(project.Schedule{Timetable: times}, false)
		days := s.DaysOfMonth
		for i, ticked := range []bool{s.Sunday, s.Monday, s.Tuesday, s.Wednesday, s.Thursday, s.Friday, s.Saturday} {
			if s.DayOfWeek {
				days += map[bool]string{true: "SMTWTFS"[i : i+1], false: "-"}[ticked]
			}
		}
		if got := fmt.Sprint(s.Minute, " ", s.Hour, " ", days); got != want || s.Timezone != "UTC" {
			t.Errorf("%s gave %q in %s, want %q", written, got, s.Timezone, want)
		}
	}
}
