package fileset_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/fileset"
	"github.com/millrace/millrace/internal/folder"
)

// tables makes the files in a folder "in", and gives the table of each that the path takes.
func tables(t *testing.T, from string, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, "in", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	at, err := fileset.Set{Path: strings.ReplaceAll(from, "DIR", dir)}.Endpoint(dir)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := at.Settings.(fileset.Set).List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, f := range listing.Files {
		found = append(found, f.Table)
	}
	return strings.Join(found, "|")
}

func TestFilesOfAFolderAreNamedWithoutTheirSerials(t *testing.T) {
	for name, want := range map[string]string{
		"orders.CSV.gz": "orders", "orders_2026-01-01.csv": "orders", "orders-20260101T101500Z.jsonl.zst": "orders", "orders20260101.csv": "orders",
		"2026-01-01 orders.xlsx": "orders", "orders (2).csv": "orders", "orders_2026_01_eu.csv": "orders_eu", "orders_part_2.csv": "orders",
		"order items.tsv": "order items", "s3_logs.csv": "s3_logs", "q1.csv": "q1", "data.csv": "data", "a.b.json": "a.b",
		"orders_5f0c1a2e-1b2c-4d3e-8f90-a1b2c3d4e5f6.avro": "orders", "part-0001.parquet": "in", "2026-01-01.csv": "in",
		"orders/data_0_0_0.csv.gz": "orders", "orders/2026/01/0000_part_00.csv": "orders",
		"orders/day=1/part-00000-5f0c1a2e-1b2c-4d3e-8f90-a1b2c3d4e5f6-c000.snappy.parquet": "orders",

		"~$orders.xlsx": "", "_SUCCESS": "", ".DS_Store": "", "orders.csv.part": "", "README.txt": "", ".git/a.json": "", "_temporary/0/a.csv": "",
	} {
		if got := tables(t, "in", name); got != want {
			t.Errorf("%s: table %q, want %q", name, got, want)
		}
	}
}

func TestPathsAndGlobs(t *testing.T) {
	names := []string{"orders_eu.csv", "orders_2026.csv", "items.txt", "a [1] #?%.csv", "a [1]/b.csv", "x/y/deep_1.csv", "x/part-1.csv"}
	for from, want := range map[string]string{
		"in/orders_2026.csv": "orders_2026", "in/orders_*.csv": "orders|orders", "in/orders_20??.csv": "orders", "in/*.txt": "items",
		"in/a [1] #?%.csv": "a [1] #?%", "in/a [1]": "b", "in/a [1]/*.csv": "b", "in/x/**/*.csv": "x|deep", "in/x/*": "x", "in/x/part-*.csv": "x",
		"in/*/*/*.csv": "deep", "in/{items,orders_eu}.{csv,txt}": "items|orders_eu", "file://DIR/in/a%20%5B1%5D/b.csv": "b", "file:in/x/y/": "deep", "in/orders": "",
	} {
		if got := tables(t, from, names...); got != want {
			t.Errorf("%s: tables %q, want %q", from, got, want)
		}
	}
}

func TestDatedNamesOverruleTimes(t *testing.T) {
	for _, pair := range []string{
		"12312025 01012026", "31012026 01022026", "31-01-2026 1-2-2026", "311220252359 010120260000", "12.31.25 01.01.26", "123125 010126", "122025 012026",
		"w52_2025 w01_2026", "202512 202601", "2_20260101 1_20260102", "2026-01-31_23-00 2026-02-01_01-00", "2025/12 2026/01", "000009 000010", "1700000009 1700000010",
	} {
		older, newer, _ := strings.Cut(pair, " ")
		names := []string{"o_" + newer + ".csv", "o_" + older + ".csv"}
		want := names[0]
		order := fileset.SortByAge(names, func(name string) fileset.File { return fileset.File{File: folder.File{Path: name}} })
		if names[1] != want || order != fileset.ByName {
			t.Errorf("%s: got %s, in order %d", pair, names, order)
		}
	}
}

func TestNamesGiveTheOrderWhereTheyCan(t *testing.T) {
	for listed, want := range map[string]string{
		"a_10.csv a_9.csv.gz": "a_9.csv.gz a_10.csv", "b.csv a.csv": "b.csv a.csv",
		"a_31.01.26.csv a_01.02.26.csv": "a_31.01.26.csv a_01.02.26.csv", "a_260131.csv a_260201.csv": "a_260131.csv a_260201.csv",
		"a_31-01-2026.csv a_01-02-2026.csv": "a_31-01-2026.csv a_01-02-2026.csv",
	} {
		names := strings.Fields(listed)
		written := map[string]time.Time{names[0]: time.Unix(1, 0), names[1]: time.Unix(2, 0)}
		fileset.SortByAge(names, func(name string) fileset.File {
			return fileset.File{File: folder.File{Path: name, Modified: written[name]}}
		})
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
