package replicate

import (
	"math/rand/v2"
	"testing"
	"time"
)

// Whatever the clocks show from the overlap before a mark's first showing onward lies at or above the start.
func TestLowestWallMissesNoLaterClockReading(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for name, shifts := range map[string][]string{
		"America/New_York":    {"2024-11-03 06:00:00", "2024-03-10 07:00:00"},
		"Australia/Lord_Howe": {"2024-04-06 15:00:00", "2024-10-05 15:30:00"},
		"Asia/Tokyo":          {"2024-01-01 00:00:00"},
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, shift := range shifts {
			at, _ := time.Parse(time.DateTime, shift)
			for range 200 {
				written, overlap := at.Add(time.Duration(random.IntN(360)-180)*time.Minute), time.Duration(random.IntN(30))*time.Minute
				shown := func(instant time.Time) string { return instant.In(zone).Format(time.DateTime) }
				first := written.Add(-3 * time.Hour)
				for shown(first) != shown(written) {
					first = first.Add(time.Minute)
				}
				want := shown(written)
				for later := first.Add(-overlap); later.Before(at.Add(5 * time.Hour)); later = later.Add(time.Minute) {
					want = min(want, shown(later))
				}
				mark, _ := time.Parse(time.DateTime, shown(written))
				if got := lowestWall(mark, overlap, zone).Format(time.DateTime); got != want {
					t.Fatalf("%s, %s less %s: got %s, want %s", name, shown(written), overlap, got, want)
				}
			}
		}
	}
}
