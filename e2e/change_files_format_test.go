package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/testserver"
)

func requireJSON(t *testing.T, got any, want string) {
	t.Helper()
	if text, _ := json.Marshal(got); string(text) != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestAnotherReaderGetsTheRightValuesFromPostgres(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE "a/b=c" (id int PRIMARY KEY, "Id" int8, "unit price" numeric(6,2), n numeric, ok bool, f float4, b bytea, d date,
			t time, ts timestamp, tz timestamptz, i interval, u uuid, j jsonb, big text);
		ALTER TABLE "a/b=c" ALTER big SET STORAGE EXTERNAL;
		INSERT INTO "a/b=c" VALUES (1, 9007199254740993, -12.5, 1.500, true, 0.5, '\x00ff', '2024-02-29', '01:02:03.000004', '1969-12-31 23:59:59.999999',
			'2024-10-27 02:30:00.5+02', '1 mon 1 sec', '80000000-0000-4000-8000-0123456789ab', '{"a": 1}', repeat('x', 3000))`)
	lake := throughFiles(s.Pipeline)
	s.Writer.Run("sync").Require(0)
	s.db.Exec(`UPDATE "a/b=c" SET d = 'infinity', "unit price" = 'NaN'`, `UPDATE "a/b=c" SET id = 2`, `DELETE FROM "a/b=c"`)
	s.Writer.Run("sync").Require(0)
	s.db.Exec(`ALTER TABLE "a/b=c" DROP big; INSERT INTO "a/b=c" VALUES (3)`)
	s.Writer.Run("sync").Require(0)

	records := testserver.ReadLake(t, lake)
	var story []string
	for _, r := range records {
		committed, _ := r.Metadata["source_ts_ms"].(json.Number).Int64()
		layout := regexp.MustCompile(`^` + s.db.Name + `/public/a%2Fb%3Dc/(\d)/` + time.UnixMilli(committed).UTC().Format("2006/01/02/15") + `/[\d-]+\.avro$`)
		version := layout.FindStringSubmatch(r.Path)
		if version == nil || time.Since(time.UnixMilli(committed)).Abs() > time.Hour {
			t.Fatalf("a change of %d is in %s", committed, r.Path)
		}
		story = append(story, fmt.Sprintf("%s %s %v %v %d", version[1], r.Metadata["op"], r.Before["id"], r.After["id"], len(r.After)))
		requireJSON(t, []any{r.Metadata["connector"], r.Metadata["db"], r.Metadata["schema"], r.Metadata["table"], r.Metadata["key"]},
			`["postgresql","`+s.db.Name+`","public","a/b=c",["id"]]`)
	}
	requireJSON(t, strings.ReplaceAll(strings.Join(story, ", "), "<nil>", "-"), `"1 r - 1 15, 1 u - 1 15, 1 d 1 - 0, 1 c - 2 15, 1 d 2 - 0, 2 c - 3 14"`)
	if big := records[0].After["big"]; big != strings.Repeat("x", 3000) {
		t.Errorf("big is %v", big)
	}
	delete(records[0].After, "big")
	requireJSON(t, records[0].After, `{"Id_2":9007199254740993,"b":"00ff","d":"2024-02-29","f":0.5,"i":2629801000000,"id":1,"j":"{\"a\": 1}",`+
		`"n":{"scale":3,"value":"05dc"},"ok":true,"t":"01:02:03.000004","ts":"1969-12-31T23:59:59.999999+00:00","tz":"2024-10-27T00:30:00.5Z",`+
		`"u":"80000000-0000-4000-8000-0123456789ab","unit_price":"-12.50"}`)
	update := records[1]
	requireJSON(t, []any{update.After["big"], update.After["d"], update.After["unit_price"], update.Metadata["millrace"].(map[string]any)["after_text"]},
		`["__debezium_unavailable_value",null,null,{"d":"infinity","i":"1 mon 00:00:01","unit_price":"NaN"}]`)
}

func TestAnotherReaderGetsMySQLsPositions(t *testing.T) {
	t.Parallel()
	s := newMySQLSync(t, mysql84, "CREATE TABLE t (id int PRIMARY KEY, at time, wide decimal(65,1)); INSERT INTO t VALUES (1, '10:00', -0.1)")
	lake := throughFiles(s.Pipeline)
	s.Sync()
	s.exec("BEGIN; INSERT INTO t VALUES (2, '-10:00', 0); UPDATE t SET wide = 2; COMMIT", "FLUSH BINARY LOGS", "DELETE FROM t WHERE id = 1")
	s.Sync()
	records := testserver.ReadLake(t, lake)
	var sequences []string
	for _, r := range records {
		sequences = append(sequences, fmt.Sprintf("%s:%016s:%08s", r.Metadata["file"], r.Metadata["pos"], r.Metadata["row"]))
	}
	if !slices.IsSorted(sequences) || len(slices.Compact(sequences)) != 5 || !strings.HasPrefix(records[0].Path, "shop/shop/t/1/") || strings.HasPrefix(sequences[0], ":") {
		t.Errorf("%s has %v", records[0].Path, sequences)
	}
	requireJSON(t, records[4].Before, `{"at":"10:00:00","id":1,"wide":{"scale":1,"value":"14"}}`)
}

func TestChangesAreFlushedByTimeOrBySize(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t (id int PRIMARY KEY, s text)")
	lake := throughFiles(s.Pipeline)
	s.Writer.Settings["flushEvery"], s.Writer.Settings["flushSize"] = "1h", "200kB"
	follower := s.Follow()
	s.db.Exec("INSERT INTO t SELECT i, md5(i::text) FROM generate_series(1, 30000) i")
	follower.AwaitEqual()
	files, _ := filepath.Glob(lake + "/*/public/t/1/*/*/*/*/*.avro")
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Size() > 210_000 || len(files) < 3 {
			t.Errorf("%s is one of %d, and has %v, %v", file, len(files), info.Size(), err)
		}
	}
	follower.Finish()

	s.Writer.Settings["flushEvery"] = "300ms"
	writer := s.Writer.Start("sync", "--follow")
	for _, id := range []string{"1", "2"} {
		s.db.Exec("DELETE FROM t WHERE id = " + id)
		writer.Await(func() error { s.catchUp(); return s.Compare() })
	}
	writer.Stop(syscall.SIGTERM).Require(0)
}
