package files

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/fileset"
)

const bookmarkVersion = "files1:"

// bookmark is what a replica table holds. It is stored as JSON, so the keys must not change.
type bookmark struct {
	// Settings is the digest of those with which the files were read.
	Settings string `json:"settings,omitempty"`
	// Styles has what the files proved about each column, by its name in lower case.
	Styles map[string]infer.Style `json:"styles,omitempty"`
	// Blank names, in the same way, the columns that have had no value, and so no true type.
	// Only a table that can be copied anew gives them another.
	Blank []string `json:"blank,omitempty"`
	// Dressed names those that have had an integer with more to it, such as 1,000 or 1.0.
	Dressed []string `json:"dressed,omitempty"`
	// Style is the user's setting.
	Style infer.Style `json:"style,omitzero"`
	// Fields has the column of each JSON field, by its datafile.Heading.Field.
	Fields map[int]string `json:"fields,omitempty"`
	// Files are in the order in which their rows were loaded.
	Files []entry `json:"files"`
	// Overlaid counts the first Files, over which rows were merged that no entry tells of.
	Overlaid int `json:"overlaid,omitempty"`
}

// entry is a file, or a sheet, whose first Rows records were loaded.
type entry struct {
	Path  string `json:"p"`
	Sheet string `json:"s,omitempty"`
	// Sheets names all those of the workbook that have data.
	Sheets []string `json:"a,omitempty"`
	// Stamp stands for the file's listing. While that is the same, so is the file.
	Stamp string `json:"t,omitempty"`
	// Modified is in nanoseconds, and survives a move.
	Modified int64  `json:"m"`
	Rows     int64  `json:"n"`
	Digest   string `json:"d"`
}

// place tells a table's entries apart.
type place struct{ path, sheet string }

func (e entry) place() place { return place{e.Path, e.Sheet} }

// contents stands for the first records of a file.
type contents struct {
	rows   int64
	digest string
}

func (e entry) contents() contents { return contents{e.Rows, e.Digest} }

func stampOf(f fileset.File) string {
	return strconv.FormatUint(xxh3.HashString(fmt.Sprint(f.Size, f.Modified.UnixNano(), " ", f.Tag)), 36)
}

func (b bookmark) String() string {
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_ = json.NewEncoder(packer).Encode(b) // plain data goes into memory
	_ = packer.Close()
	return bookmarkVersion + base64.StdEncoding.EncodeToString(packed.Bytes())
}

// parseBookmark reports whether there is one that this version can read.
func parseBookmark(text string) (b bookmark, ok bool) {
	packed, ok := strings.CutPrefix(text, bookmarkVersion)
	if !ok {
		return b, false
	}
	unpacked, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil || json.NewDecoder(unpacked).Decode(&b) != nil {
		return bookmark{}, false
	}
	return b, true
}
