package foreign_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/changefile/agenttest"
	"github.com/millrace/millrace/internal/thorough"
)

var seeds = flag.Int("seeds", thorough.Choose(2, 6), "how many histories the model test tries")

// history is a table's true events, each once and in order.
func history(random *rand.Rand) (events []event) {
	rows := map[int]string{1: "a", 2: "b"}
	for at := 1; at < 45; at++ {
		id, name := random.IntN(8), fmt.Sprint("v", at)
		_, exists := rows[id]
		switch roll := random.IntN(12); {
		case roll == 0 || at == 1 && roll < 9:
			delete(rows, id) // unseen, as while the agent was down
			rows[100] = name // in each snapshot, so that one without a position is told from the last
			for _, id := range slices.Backward(slices.Sorted(maps.Keys(rows))) {
				events = append(events, read(at, id, rows[id]))
			}
		case !exists:
			rows[id], events = name, append(events, create(at, id, name))
		case roll < 5:
			delete(rows, id)
			events = append(events, remove(at, id))
		default:
			rows[id], events = name, append(events, update(at, id, name))
		}
	}
	return events
}

// cut divides a history into files, as indexes, with a replay of some changes here and there.
func cut(random *rand.Rand, events []event) (files [][]int) {
	for next := 0; next < len(events); {
		var file []int
		if random.IntN(4) == 0 {
			for i := max(0, next-random.IntN(8)); i < next; i++ {
				if events[i].Op != "r" {
					file = append(file, i)
				}
			}
		}
		for n := 1 + random.IntN(4); n > 0 && next < len(events); n, next = n-1, next+1 {
			if file = append(file, next); next+1 < len(events) && events[next+1].Op == "r" && events[next+1].At != events[next].At {
				n = 0 // the agent starts again for a snapshot
			}
		}
		files = append(files, file)
	}
	return files
}

// expect is the oracle: it applies the events that have landed in their true order.
func expect(events []event, landed map[int]bool, until int) (live, flagged, logged string) {
	names, gone, snapshot := map[int]string{}, map[int]bool{}, 0
	var lines, lives, flags []string
	for i, e := range events {
		if !landed[i] || e.At > until {
			continue
		}
		if e.Op == "r" && e.At != snapshot {
			snapshot = e.At
			for id := range names {
				gone[id] = true
			}
		}
		if e.Op == "d" {
			id, _ := e.Before["id"].(int)
			gone[id], lines = true, append(lines, fmt.Sprint("delete ", id))
			continue
		}
		id, _ := e.After["id"].(int)
		names[id], gone[id] = fmt.Sprint(e.After["name"]), false
		lines = append(lines, fmt.Sprint(map[string]string{"r": "copy ", "c": "insert ", "u": "update "}[e.Op], id))
	}
	for _, id := range slices.Sorted(maps.Keys(names)) {
		if flags = append(flags, fmt.Sprint(id, " ", names[id], " ", gone[id])); !gone[id] {
			lives = append(lives, fmt.Sprint(id, " ", names[id]))
		}
	}
	return strings.Join(lives, ", "), strings.Join(flags, ", "), strings.Join(lines, ", ")
}

func TestAgainstAModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, random := newBench(t), rand.New(rand.NewPCG(uint64(seed), 7))
			b.Connector = []string{"postgresql", "mysql", "sqlserver", "oracle", "db2_ibm_i", "oracle"}[seed%6]
			unplaced := seed%6 == 5
			if unplaced {
				b.Without = "scn commit_scn"
			}
			events := history(random)
			files, landed := cut(random, events), map[int]bool{}
			arrival := make([]int, len(files))
			for i := range arrival {
				// Two snapshots without positions are told apart only by what lies between them.
				if arrival[i] = i; i > 0 && random.IntN(4) == 0 && !unplaced {
					other := max(0, i-1-random.IntN(9))
					arrival[i], arrival[other] = arrival[other], i
				}
			}
			for n, i := range arrival {
				var contents []event
				for _, index := range files[i] {
					contents, landed[index] = append(contents, events[index]), true
				}
				path := b.Write(fmt.Sprintf("2024/01/01/%02d/%d", i/4, random.Uint32()), contents...)
				b.must(os.Chtimes(path, time.Time{}, time.Unix(random.Int64N(1e9), 0)))
				if last := n == len(arrival)-1; !last && random.IntN(4) > 0 {
					continue
				}
				until := 1000
				if b.options.Until = (time.Time{}); n < len(arrival)-1 && random.IntN(3) == 0 {
					until = events[slices.Min(slices.Collect(maps.Keys(landed)))].At + random.IntN(30)
					b.options.Until = agenttest.TimeOf(until)
				}
				b.load(allModes...)
				live, flagged, logged := expect(events, landed, until)
				b.holds(mirror, live)
				b.holds(soft, flagged)
				b.holds("SELECT _mr_op, id FROM log.items WHERE id IS NOT NULL ORDER BY _mr_order, id DESC", logged)
				b.holds("SELECT id, name FROM history.items WHERE _mr_valid_to IS NULL ORDER BY 1", live)
			}
			for _, at := range []int{5, 15, 25, 35} {
				live, _, _ := expect(events, landed, at)
				moment := "'" + agenttest.TimeOf(at).Format(time.RFC3339) + "'"
				b.holds("SELECT id, name FROM history.items WHERE _mr_valid_from <= "+moment+" AND coalesce(_mr_valid_to > "+moment+", true) ORDER BY 1", live)
			}
		})
	}
}
