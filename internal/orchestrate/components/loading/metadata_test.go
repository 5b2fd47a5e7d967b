package loading_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestMetadataGoesIntoTheLastColumns(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.SQL("CREATE TABLE m (id integer, file text, n bigint, modified timestamp, scanned timestamptz)")
		p.File("lake/in/a.csv", "id\n"+strings.Repeat("1\n", 99_999)+"2\n")
		p.File("lake/in/b.csv", "id\n3\n")
		saved := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
		p.Must(os.Chtimes(filepath.Join(p.Dir, "lake/in/b.csv"), saved, saved))
		const load = "s3ObjectPrefix: s3://lake/in/, targetTable: m, skipHeader: 1, " +
			"metadataFields: [METADATA$FILENAME, METADATA$FILE_ROW_NUMBER, file_last_modified, METADATA$START_SCAN_TIME]"
		p.succeeds("s3-load", load)
		p.Holds("SELECT id, file, n FROM m WHERE id > 1 ORDER BY 1", "[[2 in/a.csv 100000] [3 in/b.csv 1]]")
		p.Holds("SELECT modified FROM m WHERE id = 3 AND scanned <= now()", "[[2026-01-02 03:04:05]]")
		p.fails("s3-load", load+", loadColumns: [id, n]", "leaves none")
		p.Refuses(alone("s3-load", load+", onError: Continue"), "would skip no number")
	})
}
