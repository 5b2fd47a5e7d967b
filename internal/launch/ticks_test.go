package launch

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/store"
)

// fired has two servers look at some schedules at each of some times, and gives the ticks of each.
func fired(t *testing.T, schedules string, looks ...time.Time) map[string][]string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, "millrace.yaml"), []byte("schedules:"+schedules), 0o600))
	runs, err := history.OpenAt(t.Context(), store.Local(dir))
	must(err)
	defer runs.Close()
	var servers []*scheduler
	for range 2 {
		secrets := secret.NewStore(os.LookupEnv)
		s, err := New(Config{Dir: dir, History: runs, Secrets: secrets, Log: NewLog(io.Discard, false, secrets.Redact)})
		must(err)
		servers = append(servers, s.newScheduler())
	}
	for _, now := range looks {
		for _, s := range servers {
			_, err := s.look(t.Context(), now)
			must(err)
		}
	}
	all, err := runs.Runs(t.Context(), history.Filter{})
	must(err)
	ticks := map[string][]string{}
	for _, run := range slices.Backward(all) {
		ticks[run.Schedule] = append(ticks[run.Schedule], run.Tick.Format("02 15:04"))
	}
	return ticks
}

func TestEachDayHasOneRunWhenTheClocksChange(t *testing.T) {
	for _, night := range []struct {
		month time.Month
		day   int
		want  []string
	}{
		{time.March, 28, []string{"28 01:30", "29 01:00", "30 00:30"}},
		{time.October, 24, []string{"24 00:30", "25 00:30", "26 01:30"}},
	} {
		var looks []time.Time
		for i := range 3 * 24 * 12 {
			looks = append(looks, time.Date(2099, night.month, night.day, 0, 5*i, 1, 0, time.UTC))
		}
		ticks := fired(t, `
  daily: {job: a.orch.yaml, cron: "30 2 * * *", timeZone: Europe/Berlin, overlap: allow}
  often: {job: a.orch.yaml, cron: "*/5 * * * *", timeZone: Europe/Berlin, overlap: allow}`, looks...)
		if !slices.Equal(ticks["daily"], night.want) || len(ticks["often"]) != len(looks)-1 {
			t.Errorf("got %v, and %d of %d", ticks["daily"], len(ticks["often"]), len(looks)-1)
		}
	}
}

func TestOfADaysMissedTicksThePolicyChooses(t *testing.T) {
	began := time.Date(2099, time.May, 1, 0, 30, 0, 0, time.UTC)
	ticks := fired(t, `
  latest: {job: a.orch.yaml, every: 1h, overlap: allow}
  none: {job: a.orch.yaml, every: 1h, overlap: allow, missed: none}
  all: {job: a.orch.yaml, every: 1h, missed: all}`, began, began.Add(24*time.Hour), began.Add(24*time.Hour+30*time.Minute))
	if all := ticks["all"]; len(all) != 25 || all[0] != "01 01:00" || !slices.IsSorted(all) ||
		!slices.Equal(ticks["latest"], []string{"02 00:00", "02 01:00"}) || !slices.Equal(ticks["none"], []string{"02 01:00"}) {
		t.Errorf("got %v", ticks)
	}
}
