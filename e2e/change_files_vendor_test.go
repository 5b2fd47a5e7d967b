package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

// eventful is a table that is written to change files, with all that the vendor's format cannot say.
var eventful = []string{
	"UPDATE t SET big = repeat('x', 3000)",
	"UPDATE t SET n = 11, x = 'NaN' WHERE id = 1; UPDATE t SET id = 5 WHERE id = 2; INSERT INTO t VALUES (3, 30)",
	"DELETE FROM t WHERE id = 3; ALTER TABLE t ADD later int DEFAULT 7; INSERT INTO t VALUES (6, 60)",
	"ALTER TABLE t ALTER n TYPE bigint USING n + 1; DELETE FROM t WHERE id = 6",
	"UPDATE t SET n = 0 WHERE id = 5",
}

func newEventful(t *testing.T) (postgresSync, string) {
	t.Parallel()
	s := newSync(t, pair+"ALTER TABLE t ADD big text, ADD x numeric(3), ALTER big SET STORAGE EXTERNAL")
	lake := throughFiles(s.Pipeline)
	s.Writer.Run("sync").Require(0)
	return s, lake
}

func (s postgresSync) record(steps ...string) {
	for _, step := range steps {
		s.db.Exec(step)
		s.Writer.Run("sync").Require(0)
	}
}

func TestOurLakeLoadsWithoutItsManifests(t *testing.T) {
	s, lake := newEventful(t)
	s.record(eventful...)
	s.Settings["write"] = "log"
	s.catchUp()
	const query = "SELECT concat_ws(' ', _mr_op, id, n, length(big), x, later, _mr_before, _mr_unchanged, _mr_tx) FROM public.t ORDER BY _mr_order, id"
	want, err := s.Target.Query(query)
	if err = cmp.Or(err, os.RemoveAll(filepath.Join(lake, "_millrace"))); err != nil {
		t.Fatal(err)
	}
	s.Run("sync").Require(1, "from a lake with manifests")
	s.catchUpInto(harness.NewDuckDB(t)).RequireRows(query, slices.Concat(want...)...)
	s.Settings["write"] = "mirror"
	s.catchUpInto(harness.NewDuckDB(t)).RequireRows("SELECT concat_ws(' ', id, n, length(big), later) FROM public.t ORDER BY id", "1 12 3000 7", "5 0 3000 7")
}

func TestChangesPrintsWhatWasCommitted(t *testing.T) {
	s, lake := newEventful(t)
	s.record(append(eventful[:4:4], "TRUNCATE t")...)
	files, _ := filepath.Glob(lake + "/*/public/t/1/*/*/*/*/*.avro")
	if err := os.WriteFile(files[0]+"-left-over.avro", []byte("half"), 0o600); err != nil {
		t.Fatal(err)
	}
	changes := func(args ...string) harness.Outcome {
		return harness.Start(t, harness.Millrace(t.TempDir(), append([]string{"changes", lake}, args...)...)).Wait()
	}
	for _, key := range []string{"2", "id=5"} {
		var got []string
		for line := range strings.Lines(changes("--key", key).Require(0).Stdout) {
			var e struct {
				Op            string
				Before, After struct{ ID int }
				Unchanged     []string
			}
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(err)
			}
			got = append(got, fmt.Sprint(e.Op, e.Before.ID, e.After.ID, e.Unchanged))
		}
		want := map[string]string{"2": "r0 2 [], u0 2 [], u2 5 [big], recopy0 0 [], truncate0 0 []", "id=5": "u2 5 [big], recopy0 0 [], r0 5 [], truncate0 0 []"}[key]
		if strings.Join(got, ", ") != want {
			t.Errorf("key %s: got %q, want %s", key, got, want)
		}
	}
	if err := os.Remove(files[0]); err != nil {
		t.Fatal(err)
	}
	changes().Require(1, filepath.Base(files[0])+" is missing")
}

func TestSharedJobsLoadOurLake(t *testing.T) {
	s, lake := newEventful(t)
	dir := t.TempDir()
	job := "pipeline:\n  components:"
	for name, parameters := range map[string]string{"c": "external_table: raw", "s": "transformation_type: Copy Table With Soft Deletes", "l": "transformation_type: Change Log"} {
		job += fmt.Sprintf("\n    %s: {type: sync-all-tables, parameters: {cloud_storage_url: %q, fully_qualify_target_table: N, target_prefix: %[1]s_, %[3]s}}", name, lake, parameters)
	}
	if err := os.WriteFile(filepath.Join(dir, "load.orch.yaml"), []byte(job), 0o600); err != nil {
		t.Fatal(err)
	}
	millrace := func(args ...string) string {
		return harness.Start(t, harness.Millrace(dir, args...)).Wait().Require(0).Stdout
	}
	holds := func(values, from, want string) {
		t.Helper()
		_, got, _ := strings.Cut(millrace("sql", "--format", "csv", "SELECT concat_ws(' ', "+values+") FROM "+from), "\n")
		if got = strings.ReplaceAll(strings.TrimSpace(got), "\n", ", "); got != want {
			t.Errorf("%s: got %s, want %s", from, got, want)
		}
	}
	const row = "MTLN_CDC_LAST_CHANGE_TYPE, ID, N, length(BIG)"
	millrace("run", "load.orch.yaml")
	s.record(eventful[:3]...)
	millrace("run", "load.orch.yaml")
	holds(row, "C_T ORDER BY ID", "u 1 11 3000, c 5 20 3000, c 6 60")
	holds(row+", MTLN_CDC_DELETED", "S_T ORDER BY ID", "u 1 11 3000 false, d 2 20 3000 true, d 3 30 true, c 5 20 3000 false, c 6 60 false")
	s.record(eventful[3])
	millrace("run", "load.orch.yaml")
	holds("ID", "S_T WHERE NOT MTLN_CDC_DELETED ORDER BY ID", "1, 5")
	s.record("TRUNCATE t; INSERT INTO t VALUES (1, 1)")
	millrace("run", "load.orch.yaml")
	holds("ID, N, MTLN_CDC_DELETED", "S_T ORDER BY ID", "1 1 false, 2 20 true, 3 30 true, 5 21 true, 6 60 true")
	holds("string_agg(MTLN_CDC_LAST_CHANGE_TYPE, '' ORDER BY MTLN_CDC_SEQUENCE_NUMBER, ID)", "L_T WHERE ID IS DISTINCT FROM 6", "rruuudccdrrtc")
	holds("count(*)", "(SELECT MTLN_CDC_FILEPATH FROM L_T WHERE ID IS NOT NULL EXCEPT ALL SELECT FILEPATH FROM RAW)", "0")
	holds("(SELECT count(*) FROM RAW) - count(ID), (SELECT max(VERSION) FROM RAW_VERSION_METADATA) - max(MTLN_CDC_SRC_VERSION)", "L_T", "0 0")
}
