package main

import (
	"bytes"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/xuri/excelize/v2"

	"github.com/millrace/millrace/internal/replicate"
)

// expectEmitted runs a sync, and checks each table's count as NAME=ROWS.
func (sh *shell) expectEmitted(want string, args ...string) {
	sh.Helper()
	var result replicate.Result
	sh.runJSON(0, &result, append([]string{"sync"}, args...)...)
	var got []string
	for _, t := range result.Tables {
		got = append(got, fmt.Sprintf("%s=%d", t.Name, t.Emitted))
	}
	if strings.Join(got, " ") != want {
		sh.Errorf("%q emitted %s, want %s", args, got, want)
	}
}

func (sh *shell) must(err error) {
	sh.Helper()
	if err != nil {
		sh.Fatal(err)
	}
}

func (sh *shell) remove(name string) { sh.must(os.RemoveAll(filepath.Join(sh.dir, name))) }

func TestATableEqualsItsFiles(t *testing.T) {
	sh := newShell(t)
	const rows = "select id, amount from orders order by id"
	sh.write("in/orders_2026-01-01.csv", "id,amount\n1,10\n")
	sh.write("in/customers.jsonl", `{"id":1,"to":{"zip":"00123"}}`)
	sh.expectEmitted("customers=1 orders=1", "--from", "in")
	sh.expectRows("00123", "select to_zip from customers")

	sh.write("in/orders_2026-01-01.csv", "id,amount\r\n1,10\r\n")
	sh.expectEmitted("customers=0 orders=0", "--from", "in")
	sh.write("in/orders_2026-01-02.csv", "AMOUNT;id\n20;2\n20;2\n")
	sh.expectEmitted("customers=0 orders=2", "--from", "in")
	sh.expectRows("1,10\n2,20\n2,20", rows)

	sh.write("in/orders_2026-01-02.csv", "id,amount,note\n2,2.5,new\n")
	sh.run(0, "sync", "--from", "in")
	sh.expectRows("1,10.0\n2,2.5", rows)
	sh.remove("in/orders_2026-01-01.csv")
	sh.run(0, "sync", "--from", "in")
	sh.expectRows("2,2.5", rows)
	sh.run(0, "verify", "--from", "in")

	sh.write("in/orders_2026-01-02.csv", "")
	sh.expectText(sh.run(1, "sync", "--from", "in").stderr, "orders_2026-01-02.csv is empty")
	sh.expectRows("2,2.5", rows)
}

func TestAColumnWaitsForItsFirstValue(t *testing.T) {
	sh := newShell(t)
	sh.write("in/a_1.csv", "n,day\n,2026-01-31\n")
	sh.run(0, "sync", "--from", "in")
	sh.write("in/a_2.csv", "n,day\n7,2026-02-01 10:00\n")
	if out := sh.run(0, "sync", "--from", "in"); strings.Contains(out.stdout, "its replica is") {
		t.Errorf("the table counts as renamed:\n%s", out.stdout)
	}
	sh.expectRows("7,2026-01-31 00:00:00", "select sum(n), min(day) from a")
	sh.expectEmitted("a=0", "--from", "in")
}

func TestAppendingFiles(t *testing.T) {
	sh := newShell(t)
	const rows = "select n, day from log order by all"
	from := []string{"--from", "in/log_*.csv", "--mode", "append"}
	sh.write("in/log_a.csv", "n,day\n1,31/01/2026\n")
	sh.expectEmitted("log=1", from...)
	sh.write("in/log_a.csv", "n,day\n1,31/01/2026\n1,31/01/2026\n")
	sh.expectEmitted("log=1", from...)
	sh.must(os.Rename(filepath.Join(sh.dir, "in/log_a.csv"), filepath.Join(sh.dir, "in/log_b.csv")))
	sh.expectEmitted("log=0", from...)
	sh.remove("in/log_b.csv")
	sh.expectEmitted("log=0", from...)

	// The earlier files decide the order of the date, and keep their rows as the types widen.
	sh.write("in/log_c.csv", "n,day,late\n2.5,03/04/2026,7\n")
	sh.expectEmitted("log=1", from...)
	want := "1.0,2026-01-31\n1.0,2026-01-31\n2.5,2026-04-03"
	sh.expectRows(want, rows)
	sh.expectRows("7", "select sum(late) from log")

	sh.write("in/log_c.csv", "")
	sh.expectEmitted("log=0", from...)
	sh.write("in/log_c.csv", "n,day,late\n9,03/04/2026,7\n")
	sh.expectText(sh.run(1, append([]string{"sync"}, from...)...).stderr, "log_c.csv has changed since it was loaded")
	sh.write("in/log_c.csv", "n,day,late\n2.5,03/04/2026,7\n")
	sh.expectEmitted("log=0", from...)
	sh.expectRows(want, rows)
}

func TestAppendedDatesBecomeTimestamps(t *testing.T) {
	sh := newShell(t)
	from := []string{"--from", "in/log_*.csv", "--mode", "append"}
	sh.write("in/log_a.csv", "n,day\n1.50,2026-01-31\n")
	sh.expectEmitted("log=1", from...)
	sh.write("in/log_b.csv", "n,day\nsome,2026-02-01 10:00\n")
	sh.expectEmitted("log=1", from...)
	sh.expectRows("0\n10", "select hour(day) from log order by all")
	// The numbers have become text, which a second reading might spell otherwise.
	sh.expectText(sh.run(1, append([]string{"resync"}, from...)...).stderr, "the type of column n has changed")
	sh.expectRows("2", "select count(*) from log")
}

func TestFilesWithAKey(t *testing.T) {
	for mode, want := range map[string]string{"incremental": "1,fixed\n2,second\n3,last\n4,added", "append": "1,first\n2,first\n3,early\n4,added", "full": "1,fixed\n2,second\n3,last\n4,added"} {
		t.Run(mode, func(t *testing.T) {
			sh := newShell(t)
			sh.write("s.sync.yaml", "type: sync\nfrom: in\nkey: [id]\nmode: "+mode+"\n")
			sh.write("in/items_9.csv", "id,v\n1,first\n2,first\n")
			sh.run(0, "sync", "s.sync.yaml")
			sh.write("in/items_10.csv", "id,v\n2,second\n3,early\n3,last\n")
			sh.expectEmitted("items=2", "s.sync.yaml")
			sh.write("in/items_9.csv", "id,v\n1,fixed\n2,first\n4,added\n")
			sh.run(0, "sync", "s.sync.yaml")
			sh.expectEmitted("items=0", "s.sync.yaml")
			sh.expectRows(want, "select id, v from items order by id")
		})
	}
}

func TestABadRowFailsOnlyItsTable(t *testing.T) {
	sh := newShell(t)
	sh.write("in/good.csv", "id\n1\n")
	sh.write("in/orders_1.csv", "id,n\n1,5\n")
	sh.write("in/orders_2.csv", "id,n\n2,5\n3,5,5\n4,five\n")
	sh.write("s.sync.yaml", "type: sync\nfrom: in\nfiles:\n  columns: {n: integer}\n")
	sh.expectText(sh.run(1, "sync", "s.sync.yaml").stderr, "in/orders_2.csv line 3: expected 2 fields and found 3", "files: {badRows: reject}")
	sh.expectText(sh.run(0, "check", "s.sync.yaml").stdout, "table orders cannot be loaded: in/orders_2.csv line 3")
	sh.expectRows("good", "select table_name from information_schema.tables where table_schema = 'main'")

	sh.write("s.sync.yaml", "type: sync\nfrom: in\nfiles:\n  columns: {n: integer}\n  badRows: reject\n")
	var result replicate.Result
	if sh.runJSON(0, &result, "sync", "s.sync.yaml"); result.Tables[1].Rejected != 2 {
		t.Errorf("got %+v", result)
	}
	sh.expectEmitted("good=0 orders=0", "s.sync.yaml")
	sh.expectRows("1\n2", "select id from orders order by id")
	sh.expectText(sh.run(0, "sql", "--format", "csv", "select * from _millrace.rejects").stdout, "in/orders_2.csv:3", "3,5,5", "in/orders_2.csv:4", "is no int64")
}

func TestTheSettingThatAMessageNamesDecides(t *testing.T) {
	sh := newShell(t)
	const name = "my #1 [50%]?.csv"
	sh.write(name, "day,zip\n03/04/2026,12345\n")
	sh.expectText(sh.run(2, "sync", "--from", name).stderr, name, "column day", "--option dateOrder=dmy")
	sh.run(0, "sync", "--from", name, "--option", "dateOrder=dmy")
	sh.expectRows("2026-04-03,BIGINT", `select day, typeof(zip) from "my #1 [50%]?"`)
	sh.run(0, "sync", "--from", name, "--option", "dateOrder=mdy", "--option", "columns.zip=text")
	sh.expectRows("2026-03-04,VARCHAR", `select day, typeof(zip) from "my #1 [50%]?"`)

	sh.expectText(sh.run(2, "sync", "--from", name, "--option", "dateOrdr=dmy").stderr, "--option", `did you mean "dateOrder"`)
	sh.expectText(sh.run(2, "sync", "--from", name, "--mode", "cdc").stderr, "no change log")
	sh.expectText(sh.run(2, "sync", "--from", "absent.csv").stderr, "no data file is at")
	if out := sh.run(2, "sync", "--from", "ann:hunter2@host/db"); strings.Contains(out.stderr, "hunter2") {
		t.Errorf("a password shows in %s", out.stderr)
	}
	for block, want := range map[string]string{
		"delimter: x": `did you mean "delimiter"`, "dateOrder: uk": "choose from dmy", "columns: {a: money}": "is no type", "encoding: klingon": "is unknown", "cells: 5A": "no range",
	} {
		sh.write("s.sync.yaml", "type: sync\nfrom: s3://lake/in\nfiles:\n  "+block+"\n")
		sh.expectText(sh.run(1, "validate", "--offline").stdout, "s.sync.yaml:4", want)
	}
}

func TestConnectionsAndBucketsLeadToFiles(t *testing.T) {
	sh := newShell(t)
	sh.write("millrace.yaml", "connections: {in: 's3://lake/out/**/*.csv'}\nenvironments:\n  dev:\n    buckets: {'s3://lake': data}\n")
	sh.write("in/other.csv", "a\n1\n")
	sh.write("data/out/sales/year=2026/part-0001.csv", "id\n1\n")
	sh.expectEmitted("sales=1", "--from", "in", "--schema", "raw")
	sh.expectRows("1,2026", "select id, year from raw.sales")
}

func TestParquetAndAvroKeepTheirTypes(t *testing.T) {
	sh := newShell(t)
	sh.run(0, "sql", `create table original as select 1::smallint a, 2::int b, 3::bigint c, 1.5::float d, 0.1::double e, 12.30::decimal(9,2) f, '007' g, true h,
		date '2026-01-31' i, time '10:00:01.5' j, timestamp '2026-01-31 10:00:00' k, timestamptz '2026-01-31 10:00:00+02' l, '\xff\x00'::blob m, uuid() n, null::int o`)
	sh.write("in/_SUCCESS", "")
	sh.run(0, "sql", "copy original to '"+filepath.Join(sh.dir, "in/typed.parquet")+"'")

	var packed bytes.Buffer
	writer, err := ocf.NewWriter(&packed, avro.MustParse(`{"type":"record","name":"r","fields":[{"name":"n","type":["null","int"]},
		{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},{"name":"day","type":{"type":"int","logicalType":"date"}},
		{"name":"code","type":"string"},{"name":"tags","type":{"type":"array","items":"long"}}]}`))
	sh.must(err)
	sh.must(writer.Encode(map[string]any{"n": nil, "price": big.NewRat(5, 2), "day": time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC), "code": "12", "tags": []any{int64(1)}}))
	sh.must(writer.Close())
	sh.write("in/records.avro", packed.String())

	sh.expectEmitted("records=1 typed=1", "--from", "in")
	const columns = "select column_name, data_type from information_schema.columns where column_name not like '_mr%' and table_name = "
	sh.expectRows("", columns+"'original' except "+columns+"'typed'")
	sh.expectRows("", "from original except select columns('^.$') from typed")
	sh.expectRows(`INTEGER,2.50,DATE,VARCHAR,[1]`, "select typeof(n), price, typeof(day), typeof(code), tags from records")
}

func TestWorkbooks(t *testing.T) {
	sh, book := newShell(t), excelize.NewFile()
	put := func(sheet string, rows ...[]any) {
		_, err := book.NewSheet(sheet)
		sh.must(err)
		for i, row := range rows {
			sh.must(book.SetSheetRow(sheet, fmt.Sprint("B", i+1), &row))
		}
		sh.must(book.SaveAs(filepath.Join(sh.dir, "shop.xlsx")))
	}
	put("Orders", []any{"Our orders"}, nil, []any{"zip", "weight", "at"}, []any{"00123", 1.234, time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)})
	put("Source", []any{"Exported from the shop"}, []any{"by Ann"})
	sh.expectEmitted("shop=1", "--from", "shop.xlsx")
	sh.expectRows("00123,1.234,2026-03-04 10:00:00", `select zip, weight, "at" from shop`)

	put("Items", []any{"sku"}, []any{"a"}, []any{"b"})
	sh.expectEmitted("shop=0 shop_Items=2", "--from", "shop.xlsx")
	sh.expectEmitted("shop=0 shop_Items=0", "--from", "shop.xlsx")
	sh.expectEmitted("shop_Items=2 shop_Orders=1", "--from", "shop.xlsx", "--to", "duckdb:other.duckdb")
	sh.expectEmitted("shop=2", "--from", "shop.xlsx", "--to", "duckdb:third.duckdb", "--option", "sheet=items")
}

func TestAKeyByFlag(t *testing.T) {
	sh := newShell(t)
	sh.write("a.csv", "id,v\n1,old\n")
	sh.run(0, "sync", "--from", "a.csv", "--mode", "incremental", "--key", "id")
	sh.write("a.csv", "id,v\n1,new\n")
	sh.run(0, "sync", "--from", "a.csv", "--mode", "incremental", "--key", "id")
	sh.expectRows("1,new", "select id, v from a")
	sh.run(0, "verify", "--from", "a.csv", "--key", "id")
}
