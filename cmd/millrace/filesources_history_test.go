package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/thorough"
)

// inbox is a sync of the folder "in", whose files make the table o.
type inbox struct {
	*shell
	// clock gives each file a later time than the last.
	clock time.Time
}

const (
	merging   = "mode: incremental\nkey: [id]\n"
	appending = "mode: append\n"
)

func newInbox(t *testing.T, settings string) *inbox {
	in := &inbox{shell: newShell(t), clock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	in.set(settings)
	return in
}

// restart goes on in an empty project.
func (in *inbox) restart(settings string) {
	in.dir = in.TempDir()
	in.set(settings)
}

func (in *inbox) set(settings string) { in.write("s.sync.yaml", "type: sync\nfrom: in\n"+settings) }

func (in *inbox) put(name, contents string) {
	in.write("in/"+name, contents)
	in.clock = in.clock.Add(time.Minute)
	in.must(os.Chtimes(filepath.Join(in.dir, "in", name), in.clock, in.clock))
}

func (in *inbox) move(from, to string) {
	in.must(os.Rename(filepath.Join(in.dir, "in", from), filepath.Join(in.dir, "in", to)))
}

// do runs a command on the sync, and gives all that it prints.
func (in *inbox) do(status int, command string, flags ...string) string {
	in.Helper()
	out := in.run(status, append([]string{command, "s.sync.yaml"}, flags...)...)
	return out.stdout + out.stderr
}

func (in *inbox) load(name, contents string) string {
	in.Helper()
	in.put(name, contents)
	return in.do(0, "sync")
}

func (in *inbox) holds(want string) {
	in.Helper()
	in.expectRows(strings.ReplaceAll(want, " ", "\n"), "select id, v from o order by all")
}

func TestMergedRowsOutlastTheirFiles(t *testing.T) {
	in := newInbox(t, merging)
	in.load("o_1.csv", "id,v,w\n1,a,x\n")
	in.remove("in/o_1.csv")
	in.load("o_2.csv", "id,v,w\n2,b,y\n3,c,z\n")
	in.expectText(in.do(0, "verify"), "1 of its rows")
	in.run(0, "sql", "delete from o where id = 2; update o set v = 'wrong' where id = 3")
	in.expectText(in.do(1, "verify"), "missing id=2", "changed id=3")
	in.do(0, "verify", "--repair")
	in.do(0, "resync")
	for settings, status := range map[string]int{
		merging + "exclude: [w]\n": 1, merging + "filter: id > 1\n": 1, "mode: incremental\nkey: [v]\n": 1,
		"mode: incremental\n": 2, "key: [id]\n": 2, "mode: hash\nkey: [id]\n": 2,
	} {
		in.set(settings)
		in.expectText(in.do(status, "sync"), "would lose the rows", "--overwrite")
		in.set(merging)
		in.do(0, "sync")
		in.holds("1,a 2,b 3,c")
	}
	in.set(merging + "exclude: [w]\n")
	in.do(0, "sync", "--overwrite")
	in.holds("2,b 3,c")
}

func TestADroppedReplicaIsCopiedAgain(t *testing.T) {
	in := newInbox(t, "")
	for _, settings := range []string{merging, appending} {
		in.restart(settings)
		in.load("o_1.csv", "id,v\n1,a\n")
		in.run(0, "sql", "drop table o")
		in.do(0, "sync")
		in.holds("1,a")
	}
}

func TestAppendGoesOnAfterARefusal(t *testing.T) {
	in := newInbox(t, appending)
	in.load("o_1.csv", "id,v,n\n1,\"1,234.50\",NA\n2,1.5,5\n")
	in.set(appending + "exclude: [n]\n")
	in.do(1, "sync")
	in.set(appending)
	in.load("o_2.csv", "id,v,n\n3,unknown,x\n")
	in.expectText(in.do(0, "verify", "--repair"), "no row is missing")
	in.expectText(in.do(1, "resync"), "the type of column v has changed")
	in.load("o_3.csv", "id,v,n\n4,d,x\n")
	in.holds("1,1234.50 2,1.50 3,unknown 4,d")
	in.do(1, "resync")
	in.do(0, "sync", "--overwrite")
	in.holds(`1,"1,234.50" 2,1.5 3,unknown 4,d`)

	in.restart(appending)
	in.load("o_1.csv", "id,v\n1,NA\n2,5\n")
	in.load("o_2.csv", "id,v\n3,x\n")
	in.do(0, "verify", "--repair")
	in.do(1, "resync")
	in.expectRows("3", "select count(*) from o")
}

func TestAKeyKeepsItsSpelling(t *testing.T) {
	in := newInbox(t, "")
	for _, settings := range []string{merging, appending + "key: [id]\n"} {
		in.restart(settings)
		in.load("o_1.csv", "id,v\n1,a\n")
		in.put("o_2.csv", "id,v\n1.1,b\n1.10,c\n")
		in.expectText(in.do(1, "sync"), "1.1 and 1.10 may be two keys", "{id: text}")
		in.set(settings + "files: {columns: {id: text}}\n")
		in.load("o_3.csv", "id,v\n1,a\n2a,d\n")
		in.holds("1,a 1.1,b 1.10,c 2a,d")

		for written, key := range map[string]string{"31.01.2026": "2026-01-31", "7.0": "7"} {
			in.restart(settings)
			in.load("o_1.csv", "id,v\n"+written+",a\n")
			in.put("o_2.csv", "id,v\n"+written+",a\nunknown,b\n")
			in.expectText(in.do(1, "sync"), "o_2.csv would turn the key column id")
			in.set(settings + "files: {columns: {id: text}}\n")
			in.do(1, "sync")
			in.set(settings)
			in.load("o_2.csv", "id,v\n"+written+",a\n")
			in.holds(key + ",a")
		}
	}
	in.restart(merging + "files: {dateOrder: dmy}\n")
	in.load("o_1.csv", "id,v\n03/04/2026,a\n")
	in.set(merging + "files: {dateOrder: mdy}\n")
	in.expectText(in.do(1, "sync"), "read the key column id otherwise")
	in.holds("2026-04-03,a")
}

// The oracle is a map that takes each row as it is delivered.
func TestNothingBringsBackAnOlderValue(t *testing.T) {
	in := newInbox(t, "")
	for seed, nameOf := range []func(int) string{
		func(n int) string { return fmt.Sprintf("o_%d.csv", n) },
		func(n int) string { return fmt.Sprintf("%c/o.csv", 'z'-n) },
	} {
		in.restart(merging)
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		want, files, settings := map[int]string{}, map[string]string{}, merging
		rows := func(step int) (text string) {
			for range 2 {
				id := random.IntN(6)
				want[id] = fmt.Sprint("v", step)
				text += fmt.Sprintf("%d,%s,0.%s1\n", id, want[id], strings.Repeat("0", step/3))
			}
			return text
		}
		for step := range thorough.Choose(12, 24) {
			names, command := slices.Sorted(maps.Keys(files)), "sync"
			latest := ""
			for n := range step {
				if files[nameOf(n)] != "" {
					latest = nameOf(n)
				}
			}
			switch action := random.IntN(8); {
			case len(names) < 2 || action < 2:
				files[nameOf(step)] = "id,v,n\n" + rows(step)
				in.put(nameOf(step), files[nameOf(step)])
			case action == 2:
				name := names[random.IntN(len(names))]
				delete(files, name)
				in.remove("in/" + name)
			case action == 3:
				in.put(names[0], files[names[0]])
			case action == 4:
				files[latest] = "id,v,n\n" + rows(step)
				in.put(latest, files[latest])
			case action == 5:
				files[latest] += rows(step)
				in.put(latest, files[latest])
			case action == 6:
				in.set(fmt.Sprintf("%sfiles: {nullIf: [none%d]}\n", settings, step))
			default:
				command = "resync"
			}
			in.do(0, command)
			in.do(0, "verify")
			var lines []string
			for _, id := range slices.Sorted(maps.Keys(want)) {
				lines = append(lines, fmt.Sprint(id, ",", want[id]))
			}
			in.holds(strings.Join(lines, " "))
		}
	}
}

func TestMergingAgain(t *testing.T) {
	in := newInbox(t, merging)
	in.put("o_2026-01-02.csv", "id,v,n\n1,old,1\n")
	in.load("o_2026-01-03.csv", "id,v,n\n1,new,2\n")
	in.remove("in/o_2026-01-03.csv")
	in.expectText(in.load("o_2026-01-04.csv", "id,v,n\n2,-,1.5\n"), "not reading in/o_2026-01-02.csv again")
	in.set(merging + "files: {nullIf: ['-']}\n")
	in.do(0, "sync")
	in.expectRows("1,new\n2,none", "select id, coalesce(v, 'none') from o order by id")

	in.put("o_2026-01-01.csv", "id,v,n\n1,oldest,1\n3,late,1\n")
	in.expectText(in.do(1, "sync"), "is dated before o_2026-01-03.csv")
	in.load("o_2026-01-03.csv", "id,v,n\n1,new,2\n")
	in.expectRows("1,new\n3,late", "select id, v from o where id <> 2 order by id")
}

func TestDatedNamesKeepTheNewerUpdate(t *testing.T) {
	in := newInbox(t, "")
	for older, newer := range map[string]string{"12312025": "01012026", "31012026": "01022026", "31.01.26": "01.02.26"} {
		in.restart(merging)
		in.load("o_"+older+".csv", "id,v\n1,old\n")
		in.load("o_"+newer+".csv", "id,v\n1,new\n")
		in.do(0, "verify")
		in.holds("1,new")
	}
}

func TestAppendKnowsAFileUnderAnotherName(t *testing.T) {
	const first, grown = "id,v\n1,a\n", "id,v\n1,a\n2,b\n"
	in := newInbox(t, "")
	for _, name := range []string{"o_1.csv.gz", "done/o_1.csv", "o_1_20260101.csv"} {
		in.restart(appending)
		in.load("o_1.csv", first)
		in.put(name, grown)
		in.expectText(in.do(1, "sync"), "looks like a copy")
		in.remove("in/o_1.csv")
		in.expectText(in.do(0, "sync"), "was loaded as o_1.csv")
		in.holds("1,a 2,b")
	}

	in.restart(appending)
	in.load("2026-01-01/o.csv", first)
	in.remove("in/2026-01-01")
	in.expectText(in.load("2026-01-02/o.csv", first), "has all the rows of 2026-01-01/o.csv")
	in.holds("1,a 1,a")
}

func TestRotatedFiles(t *testing.T) {
	in := newInbox(t, appending)
	in.load("o.csv", "id,v\n1,a\n")
	in.move("o.csv", "o_1.csv")
	in.load("o.csv", "id,v\n1,a\n")
	in.put("o.csv", "id,v\n1,a\n2,b\n")
	in.move("o_1.csv", "o_2.csv")
	in.move("o.csv", "o_1.csv")
	in.load("o.csv", "id,v\n3,c\n")
	// By a copy, over the last one, and then a cut.
	in.put("o_1.csv", "id,v\n3,c\n4,d\n")
	in.load("o.csv", "")
	in.load("o.csv", "id,v\n5,e\n")
	in.do(0, "verify")
	in.holds("1,a 1,a 2,b 3,c 4,d 5,e")
}

func TestAHiddenFieldOfAFileStaysHidden(t *testing.T) {
	in := newInbox(t, "")
	for _, hide := range []string{"maskKey: 0123456789abcdef0123456789abcdef\nmask", "exclude"} {
		in.restart(appending + hide + ": [ssn, to_pin]\n")
		said := in.load("o_1.jsonl", `{"id":1,"ssn":"secret1","to":{"pin":5}}`)
		said += in.load("o_2.jsonl", `{"id":2,"ssn":{"x":"secret2"},"to":{"pin":{"y":"secret3"}}}`)
		said += in.load("o_3.csv", "id,ssn\n3,1\n4,2\n5,secret4\n")
		for name, contents := range map[string]string{
			"o_4.jsonl": `{"id":6,"to":[]}` + "\n" + `{"id":7,"to":[{"pin":"secret5"}]}`, "o_5.csv": "id,ssn,ssn\n8,1,secret6\n",
			"o_6.jsonl": `{"id":9,"ssn":"1","SSN":"secret7"}`,
		} {
			in.put(name, contents)
			in.expectText(in.do(1, "sync"), "would show values of a masked or excluded field")
			in.remove("in/" + name)
		}
		if said += in.run(0, "sql", "from o").stdout; strings.Contains(said, "secret") {
			t.Errorf("a hidden value shows:\n%s", said)
		}
	}
}

func TestAFieldKeepsItsColumn(t *testing.T) {
	const both, nested = `{"id":1,"a":{"b":"nested"},"a_b":"flat"}`, `{"id":2,"a":{"b":"nested"}}`
	in := newInbox(t, appending)
	in.load("o_1.jsonl", both)
	in.load("o_2.jsonl", nested)
	in.expectRows("1,2", "select count(a_b), count(a_b_1ce7) from o")

	in.restart("")
	in.put("o_1.jsonl", nested)
	in.expectText(in.load("o_2.jsonl", both), "since another has the name a_b")
	in.expectRows("nested,\nnested,flat", "select a_b, coalesce(columns('a_b_'), null) from o order by id desc")
}

func TestFilesThatMakeNoTable(t *testing.T) {
	in := newInbox(t, "")
	in.load("iso_3166.csv", "country,name\nDE,Germany\n")
	in.put("iso_4217.csv", "currency,digits\nEUR,2\n")
	in.expectText(in.do(1, "sync"), "iso_4217.csv has no column in common")
	in.remove("in/iso_3166.csv")
	in.do(0, "sync")

	in.set(merging + "cursor: digits\n")
	in.put("iso_4217.csv", "id,digits\n1,2\n")
	in.expectText(in.do(2, "sync"), "files are not read by a cursor")
}

func TestBrokenAndEmptyJSON(t *testing.T) {
	in := newInbox(t, "files: {badRows: reject}\n")
	in.put("o_1.json", `{"data":[{"id":1,"v":"a"}],"next":"x"}`)
	in.put("o_2.json", `{"data":[],"errors":[],"next":null}`)
	in.put("o_3.json", "{\"id\":2,\"v\":\"b\"}\n{\"id\":[\n{\"id\":3,\"v\":\"c\"}\n")
	in.load("o_4.jsonl", "{\"id\":9,\"v\":\n{\"id\":4,\"v\":\"d\"}\n{\"id\":9,\n")
	in.holds("1,a 2,b 3,c 4,d")
	in.expectText(in.run(0, "sql", "--format", "csv", "from _millrace.rejects").stdout, "o_3.json:2", "o_4.jsonl:1", "o_4.jsonl:3")
}
