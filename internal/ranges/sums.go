package ranges

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
)

// Sum stands for the rows of one range, in the source's own reckoning. It is stored.
type Sum struct {
	Rows int64 `json:"n,omitempty"`
	// Digest has 128 bits, and is blank for no rows.
	Digest string `json:"d,omitempty"`
}

// ReadSums reads the result of a query that gives, for each range with rows,
// its Place, its count, and any sums of its rows' hashes.
func ReadSums(rows [][]string, bounds int) ([]Sum, error) {
	sums := make([]Sum, bounds+1)
	for _, row := range rows {
		place, err := strconv.Atoi(row[0])
		if err != nil || place < 0 || place > bounds {
			return nil, fmt.Errorf("the source gave a checksum for the unknown range %q", row[0])
		}
		if sums[place].Rows, err = strconv.ParseInt(row[1], 10, 64); err != nil {
			return nil, err
		}
		digest := sha256.Sum256([]byte(strings.Join(row[1:], " ")))
		sums[place].Digest = base64.RawStdEncoding.EncodeToString(digest[:16])
	}
	return sums, nil
}

// BoundsQuery selects every step-th value of a table, as shown spells it.
func (t Term) BoundsQuery(shown, from string, step int64) string {
	return fmt.Sprintf("SELECT shown FROM (SELECT %s AS shown, row_number() OVER (ORDER BY %s) AS nth FROM %s) numbered WHERE nth %% %d = 0 ORDER BY nth",
		shown, t.Ordered, from, step)
}
