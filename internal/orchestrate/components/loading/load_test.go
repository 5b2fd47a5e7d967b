package loading_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	intoT = "s3ObjectPrefix: s3://lake/in/, targetTable: t"
	ids   = "SELECT id FROM t ORDER BY id"
)

func TestLoadFindsItsFiles(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.File("lake/in/a.csv", "1")
		p.File("lake/in/ab/c.csv", "2")
		p.File("lake/inbox/d.csv", "3")
		for where, want := range map[string]string{
			"s3ObjectPrefix: s3://lake/in":                         "[[1] [2] [3]]",
			"s3ObjectPrefix: s3://lake/in/a.csv":                   "[[1]]",
			"s3ObjectPrefix: s3://lake, pattern: in/ab.*":          "[[2]]",
			"s3ObjectPrefix: s3://lake/in, pattern: a.csv":         "[[1]]",
			"s3ObjectPrefix: lake/in":                              "[[1] [2]]",
			"s3ObjectPrefix: s3://lake/none/":                      "[]",
			"stage: db.raw.LANDING, pattern: .*/a.csv":             "[[1]]",
			"stage: '[Custom]', s3ObjectPrefix: s3://lake/inbox/d": "[[3]]",
		} {
			p.SQL("TRUNCATE t")
			p.succeeds("s3-load", "targetTable: t, loadColumns: [ID], "+where)
			p.Holds(ids+" -- "+where, want)
		}
		p.fails("s3-load", "stage: other, targetTable: t", `the stage "other" is unknown`)
		p.fails("azure-blob-storage-load", "azureStorageLocation: azure://a/b, targetTable: t", "map azure://a/b/ to a folder")
	})
}

func TestBadRows(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.File("lake/in/a.csv", "1,a\n")
		p.File("lake/in/b.csv", "2,b\nx,c\n,d\n3\n4,e\n")
		p.fails("s3-load", intoT, `s3://lake/in/b.csv line 2: column id: "x" is no int32`, "nothing was loaded")
		p.Holds(ids, "[]")
		for _, mode := range []string{"Skip File", "Skip File When n Errors, n: 3", "Skip File When n% Errors, n: 59"} {
			p.succeeds("s3-load", intoT+", onError: "+mode, "skipped s3://lake/in/b.csv, which has 3 errors")
			p.Holds(ids, "[[1]]")
		}
		p.succeeds("s3-load", intoT+", onError: Continue, purgeFiles: true", "left out 3 bad rows", "line 3: column id: it has no value", "line 4: expected 2 fields", "b.csv was not deleted")
		p.Holds(ids, "[[1] [2] [4]]")

		p.File("lake/in/c.csv", "5\n6.5,f,g\n")
		p.succeeds("s3-load", intoT+", errorOnColumnCountMismatch: 'False', purgeFiles: 'True'", "too few fields", "too many fields", "id: numbers rounded to the column's scale: 1, first at s3://lake/in/c.csv line 2")
		p.Holds(ids, "[[1] [2] [4] [5] [7]]")
		p.lacks("lake/in/c.csv")
	})
}

func TestALateBadRowLoadsNothing(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.File("lake/in/a.csv", strings.Repeat("1,a\n", 9000)+"x,b\n")
		p.fails("s3-load", intoT, "line 9001")
		p.succeeds("s3-load", intoT+", onError: Continue")
		p.Holds("SELECT count(*) FROM t", "[[9000]]")
	})
}

func TestLoadedFilesAreRemembered(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		after := func(script, want string) {
			p.Helper()
			p.Run(fmt.Sprintf(`
    SQL: {type: sql-executor, transitions: {success: [Load]}, parameters: {sqlScript: %q}}
    Load: {type: s3-load, parameters: {%s}}`, script, intoT), "success")
			p.Holds(ids, want)
		}
		p.File("lake/in/a.csv", "1,a")
		after("SELECT 1", "[[1]]")
		p.File("lake/in/a.csv", "1,a")
		p.succeeds("s3-load", intoT, "passed over 1 file loaded before")
		after("DELETE FROM t", "[]")
		after(`TRUNCATE "t"; INSERT INTO T VALUES (0, 'z')`, "[[0] [1]]")
		after("BEGIN; TRUNCATE t; ROLLBACK", "[[0] [1]]")
		after("DROP TABLE t; CREATE TABLE t AS SELECT 9 AS id, 'z' AS name", "[[1] [9]]")
		p.File("lake/in/a.csv", "2,a")
		after("SELECT 1", "[[1] [2] [9]]")
		p.succeeds("s3-load", intoT+", forceLoad: true")
		p.Holds(ids, "[[1] [2] [2] [9]]")

		p.File("lake/in/b.csv", "3,a")
		p.Run(`
    Begin: {type: sql-executor, transitions: {success: [Load]}, parameters: {sqlScript: BEGIN}}
    Load: {type: s3-load, transitions: {success: [Undo]}, parameters: {`+intoT+`}}
    Undo: {type: sql-executor, parameters: {sqlScript: ROLLBACK}}`, "success")
		p.Holds(ids, "[[1] [2] [2] [9]]")
		after("SELECT 1", "[[1] [2] [2] [3] [9]]")
	})
}

func TestATransformationThatTruncatesForgetsLoadedFiles(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.File("lake/in/a.csv", "1,a")
		p.succeeds("s3-load", intoT)
		p.Job("reset.tran.yaml", `
    Row: {type: sql, parameters: {query: "SELECT 0 AS id"}}
    Write: {type: table-output, sources: [Row], parameters: {targetTable: t, outputMode: Truncate}}`)
		p.Run(alone("run-transformation", "transformationJob: reset.tran.yaml"), "success")
		p.succeeds("s3-load", intoT)
		p.Holds(ids, "[[0] [1]]")
	})
}

func TestAnIteratorLoadsInParallelFromAMappedBucket(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		for i := range 6 {
			p.File(fmt.Sprintf("lake/in/%d.csv", i), fmt.Sprint(i, ",a"))
		}
		p.Run(`
    Each: {type: file-iterator, iterationTarget: Load, parameters: {inputDataUrl: s3://lake/in, concurrency: Concurrent, variables: [[url, URL]]}}
    Load: {type: s3-load, parameters: {s3ObjectPrefix: "${url}", targetTable: t}}
  variables:
    url: {metadata: {type: TEXT, scope: COPIED}}`, "success")
		p.Holds(ids, "[[0] [1] [2] [3] [4] [5]]")
	})
}

func TestDocumentsAndHeaders(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.SQL("CREATE TABLE v (doc json)", "CREATE TABLE n (big numeric(38,0), tags json, name text)")
		p.File("a.json", `[{"BIG": 12345678901234567890123, "tags": [1], "name": "O\u0027B"}, {"big": null}]`)
		const file = "s3ObjectPrefix: a.json, fileType: JSON, stripOuterArray: true, "
		p.succeeds("s3-load", file+"targetTable: v")
		p.Holds("SELECT count(*) FROM v WHERE CAST(doc AS text) LIKE '%12345678901234567890123%'", "[[1]]")
		p.fails("s3-load", file+"targetTable: n", "set matchByColumnName")
		p.succeeds("s3-load", file+"targetTable: n, matchByColumnName: Case Insensitive")
		p.Holds("SELECT * FROM n ORDER BY big", "[[12345678901234567890123 [1] O'B] [  ]]")
		p.fails("s3-load", file+"targetTable: v, forceLoad: true, matchByColumnName: Case Sensitive", "none of its keys names a column")
		p.File("h.csv", "name,id\nAnn,1\n")
		p.succeeds("s3-load", "s3ObjectPrefix: h.csv, targetTable: t, parseHeader: true, matchByColumnName: Case Sensitive")
		p.Holds("SELECT * FROM t", "[[1 Ann]]")
	})
}

func TestTextIsCutOnlyWhenAsked(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.SQL("CREATE TABLE s (name varchar(2))")
		p.File("a.csv", "éée")
		p.succeeds("s3-load", "s3ObjectPrefix: a.csv, targetTable: s, truncateColumns: true")
		if strings.HasSuffix(p.Name(), "duckdb") { // which keeps no lengths
			p.Holds("SELECT * FROM s", "[[éée]]")
			return
		}
		p.Holds("SELECT * FROM s", "[[éé]]")
		p.fails("s3-load", "s3ObjectPrefix: a.csv, targetTable: s, forceLoad: true", "is too long")
	})
}

func TestNamedFormats(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.File("lake/in/a.csv", "id;name\n1;\"\"\n")
		p.fails("s3-load", intoT+", format: semi", "there is no file format")
		p.succeeds("create-file-format", "fileFormatName: semi, schema: other")
		p.fails("create-file-format", "fileFormatName: semi, schema: other", "exists already")
		p.succeeds("create-file-format", `fileFormatName: semi, schema: other, createReplace: Replace, fieldDelimiter: ";", skipHeader: 1, fieldOptionallyEnclosed: '\042', nullIf2: [[""]]`)
		p.succeeds("create-file-format", "fileFormatName: semi, schema: other, createReplace: Create if not exists", "exists already")
		p.succeeds("s3-load", intoT+", format: SEMI, fieldDelimiter: stale")
		p.Holds("SELECT id FROM t WHERE name IS NULL", "[[1]]")
	})
}

func TestLoadIntoAnotherDatabase(t *testing.T) {
	p := newProject(t)
	p.File("lake/in/a.csv", "1")
	p.succeeds("create-table-v2", "database: RAW, table: t, columns: [[id, NUMBER]]")
	p.succeeds("s3-load", intoT+", database: RAW", "loaded 1 file")
	p.succeeds("s3-load", intoT+", database: raw", "passed over 1 file")
	p.Holds("SELECT * FROM RAW.PUBLIC.t", "[[1]]")
}

func TestOptionsThatCannotBeHonouredAreRefused(t *testing.T) {
	p := newProject(t)
	for option, want := range map[string]string{
		"enableOctal: true": "enableOctal", "fileType: ORC": "fileType", "encryption: Client Side Encryption": "encryption",
		"metadataFields: [x]": "metadataFields", "dateFormat: WW": "dateFormat", "encodingType: klingon": "encodingType",
		"onError: Skip File When n Errors": "number of bad rows", "pattern: '*.csv'": "regular expression",
		"matchByColumnName: Case Sensitive": "parseHeader", "fieldOptionallyEnclosed: ab": "fieldOptionallyEnclosed",
	} {
		p.Refuses(alone("s3-load", intoT+", "+option), want)
	}
}
