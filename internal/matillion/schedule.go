package matillion

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/timetable"
)

// Schedule is one as Matillion ETL exports it.
type Schedule struct {
	Name string `json:"name"`
	// Minute and Hour are blank if the form cannot hold the timetable.
	Minute              string `json:"minute"`
	Hour                string `json:"hour"`
	DayOfWeek           bool   `json:"dayOfWeek"`
	Monday              bool   `json:"monday"`
	Tuesday             bool   `json:"tuesday"`
	Wednesday           bool   `json:"wednesday"`
	Thursday            bool   `json:"thursday"`
	Friday              bool   `json:"friday"`
	Saturday            bool   `json:"saturday"`
	Sunday              bool   `json:"sunday"`
	DaysOfMonth         string `json:"daysOfMonth"`
	Enabled             bool   `json:"enabled"`
	Timezone            string `json:"timezone"`
	VersionName         string `json:"versionName"`
	JobName             string `json:"jobName"`
	EnvironmentName     string `json:"environmentName"`
	PreventDuplicateJob bool   `json:"preventDuplicateJob"`
	// When is our own, and always says it all.
	When string `json:"when"`
}

// ScheduleOf describes one that has a timetable.
func ScheduleOf(s project.Schedule, paused bool) Schedule {
	out := Schedule{
		Name: s.Name, Enabled: s.Enabled && !paused, VersionName: Default, JobName: history.JobName(s.File), EnvironmentName: s.Environment,
		PreventDuplicateJob: s.Overlap != project.AllowOverlap, When: s.Timetable.String(),
	}
	var fields []string
	if every, isInterval := s.Timetable.(timetable.Every); isInterval {
		fields, out.Timezone = cronOf(time.Duration(every)), "UTC"
	} else {
		fields = strings.Fields(out.When)
		fields, out.Timezone = fields[:len(fields)-1], fields[len(fields)-1]
	}
	if len(fields) == 1 {
		fields = strings.Fields(words[strings.ToLower(fields[0])])
	}
	out.setTimes(fields)
	return out
}

var words = map[string]string{"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}

// cronOf gives nil for an interval that does not come round with the hour or the day.
func cronOf(every time.Duration) []string {
	switch {
	case every%time.Minute == 0 && every < time.Hour && time.Hour%every == 0:
		return []string{fmt.Sprint("*/", every.Minutes()), "*", "*", "*", "*"}
	case every == 24*time.Hour:
		return strings.Fields(words["@daily"])
	case every%time.Hour == 0 && 24*time.Hour%every == 0:
		return []string{"0", fmt.Sprint("*/", every.Hours()), "*", "*", "*"}
	}
	return nil
}

func isAll(field string) bool { return field == "*" || field == "?" }

// setTimes takes cron's five fields, or Quartz's six or seven.
func (s *Schedule) setTimes(fields []string) {
	seconds := "" // with which a pattern counts its weekdays as Quartz does
	if len(fields) > 5 && fields[0] == "0" && (len(fields) == 6 || isAll(fields[6])) {
		seconds, fields = "0 ", fields[1:6]
	}
	if len(fields) != 5 {
		return
	}
	minute, hour, day, month, weekday := fields[0], fields[1], fields[2], fields[3], fields[4]
	if !isAll(month) || !isAll(day) && !isAll(weekday) || strings.ContainsAny(weekday, "#Ll") {
		return
	}
	s.Minute, s.Hour = listOf(matches(minute+" * * * *", time.Time.Minute), 60), listOf(matches("0 "+hour+" * * *", time.Time.Hour), 24)
	if s.DayOfWeek = isAll(day); !s.DayOfWeek {
		if s.DaysOfMonth = strings.ToUpper(day); !strings.ContainsAny(s.DaysOfMonth, "LW") {
			s.DaysOfMonth = listOf(matches("0 0 "+day+" * *", time.Time.Day), 31)
		}
		return
	}
	ticks := []*bool{&s.Sunday, &s.Monday, &s.Tuesday, &s.Wednesday, &s.Thursday, &s.Friday, &s.Saturday}
	for _, day := range matches(seconds+"0 0 * * "+weekday, func(t time.Time) int { return int(t.Weekday()) }) {
		*ticks[day] = true
	}
}

// matches spells out one field's ranges, steps and names, by asking when its pattern is due.
func matches(pattern string, part func(time.Time) int) (values []int) {
	const mostValues = 60
	times, err := timetable.Cron(pattern, time.UTC)
	for t, i := time.Unix(0, 0), 0; err == nil && i < mostValues; i++ {
		t = times.Next(t).UTC()
		values = append(values, part(t))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func listOf(values []int, all int) string {
	if len(values) == all {
		return "*"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",")
}
