package mysql_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/testserver"
)

// lookAlikes are types that the log does not tell apart, each with a value that
// the other would misread.
var lookAlikes = [][2]string{
	{"int", "-1"}, {"int unsigned", "4294967295"},
	{"enum('x', 'y')", "x"}, {"enum('y', 'x')", "x"},
	{"varchar(9) CHARACTER SET latin1", "é"}, {"varchar(9) CHARACTER SET cp1251", "й"},
}

// migrations alters a table at random, and writes a row after each change.
type migrations struct {
	random  *rand.Rand
	session testserver.MySQLSession
	// values has what each column is given.
	values map[string]string
	// written has each row as column=value pairs, by its id.
	written []string
}

func (m *migrations) clause(name, other string) string {
	kind, place := lookAlikes[m.random.IntN(len(lookAlikes))], []string{"", "", " FIRST", " AFTER id"}[m.random.IntN(4)]
	value, exists := m.values[name]
	_, taken := m.values[other]
	switch choice := m.random.IntN(4); {
	case !exists:
		m.values[name] = kind[1]
		return "ADD " + name + " " + kind[0] + place
	case choice == 0:
		delete(m.values, name)
		return "DROP " + name
	case choice == 1 && taken:
		m.values[name], m.values[other] = m.values[other], value
		return fmt.Sprintf("RENAME COLUMN %s TO %s, RENAME COLUMN %[2]s TO %[1]s", name, other)
	case choice == 2 && !taken:
		delete(m.values, name)
		m.values[other] = kind[1]
		return "CHANGE " + name + " " + other + " " + kind[0] + place
	default:
		m.values[name] = kind[1]
		return "MODIFY " + name + " " + kind[0] + place
	}
}

func (m *migrations) step() {
	names := m.random.Perm(5)
	m.session.Exec("ALTER TABLE t " + m.clause(fmt.Sprint("c", names[0]), fmt.Sprint("c", names[1])))
	pairs := []string{fmt.Sprintf("id='%d'", len(m.written))}
	for name, value := range m.values {
		pairs = append(pairs, name+"='"+value+"'")
	}
	slices.Sort(pairs)
	m.written = append(m.written, strings.Join(pairs, ","))
	m.session.Exec("INSERT INTO t SET "+strings.Join(pairs, ","), "DELETE FROM t")
}

// pairs drains the log, and returns its inserts as migrations has them.
func (f *follower) pairs() (rows []string, doubted bool) {
	head, err := f.log.Head(f.Context())
	must(f.T, err)
	must(f.T, f.log.Stream(f.Context(), source.Request{From: f.at, Until: head, Wants: func(change.Name) bool { return true }}, func(item change.Item) error {
		switch item := item.(type) {
		case *change.Batch:
			for row, c := range item.Changes {
				var pairs []string
				for i, column := range item.Columns {
					pairs = append(pairs, column.Name+"='"+item.After[i].Text(row)+"'")
				}
				if slices.Sort(pairs); c.Op == change.Insert {
					rows = append(rows, strings.Join(pairs, ","))
				}
			}
		case change.Doubt:
			doubted = true
		case change.Commit:
			f.at = item.Checkpoint
		}
		return nil
	}))
	return rows, doubted
}

func TestRowsAreReadInTheShapeOfTheirTimeOrNotAtAll(t *testing.T) {
	onEachServer(t, func(t *testing.T, options testserver.MySQLOptions) {
		db := testserver.MySQL(t, options)
		db.Exec("CREATE TABLE t (id int PRIMARY KEY)")
		f := follow(t, db.URL)
		m := &migrations{random: rand.New(rand.NewPCG(4, uint64(len(t.Name())))), session: db.Connect(), values: map[string]string{}}
		for range 30 {
			from := len(m.written)
			for range 1 + m.random.IntN(4) {
				m.step()
			}
			f.restart(db.URL)
			rows, doubted := f.pairs()
			for _, row := range rows {
				hasAll := func(written string) bool {
					return !slices.ContainsFunc(strings.Split(row, ","), func(pair string) bool { return !slices.Contains(strings.Split(written, ","), pair) })
				}
				if !slices.Contains(m.written[from:], row) && (!doubted || !slices.ContainsFunc(m.written[from:], hasAll)) {
					t.Fatalf("the log gives %s, which is not among %q", row, m.written[from:])
				}
			}
			if written := m.written[from:]; !slices.Contains(rows, written[len(written)-1]) || len(rows) < len(written) && !doubted {
				t.Fatalf("of %q the log gives %q; doubted: %t", written, rows, doubted)
			}
		}
	})
}

func TestRowsBetweenMigrationsOfDifferentColumnsAreAllRead(t *testing.T) {
	onEachServer(t, func(t *testing.T, options testserver.MySQLOptions) {
		db := testserver.MySQL(t, options)
		db.Exec("CREATE TABLE t (id int PRIMARY KEY, a int, b enum('x', 'y'))")
		f := follow(t, db.URL)
		db.Exec(`INSERT INTO t VALUES (1, -1, 'x'); ALTER TABLE t ADD c int unsigned FIRST;
			INSERT INTO t VALUES (4294967295, 2, -2, 'x'); ALTER TABLE t MODIFY b enum('y', 'x'), ADD INDEX (a);
			INSERT INTO t VALUES (3, 3, -3, 'x'); ALTER TABLE t DROP a;
			INSERT INTO t VALUES (4, 4, 'y')`)
		f.restart(db.URL)
		rows, _ := f.pairs()
		requireSame(t, "rows", rows, []string{"a='-1',b='x',id='1'", "a='-2',b='x',c='4294967295',id='2'", "a='-3',b='x',c='3',id='3'", "b='y',c='4',id='4'"})
	})
}
