package datafile

import (
	"path"
	"strings"

	"github.com/millrace/millrace/internal/fault"
)

// XLSX is the type of a workbook, which a Table reads and a Reader does not.
const XLSX = "XLSX"

// Hints say what a Table would otherwise find out by itself. Blank means that it does.
type Hints struct {
	// Type is CSV, JSON, Avro, Parquet or XLSX.
	Type     string
	Encoding string
	// These marks of CSV are written as in a Format.
	Delimiter, Quote, Escape string
	// SkipLines is the number of lines above the table.
	SkipLines *int
	// Header says whether the first row has the columns' names.
	Header *bool
	// KeepTotals takes a last row for data although it looks like a sum.
	KeepTotals bool
	NullIf     []string
	// Cells are the part of each sheet to read.
	Cells CellRange
	// Records names the field, as a.b for a nested one, whose array has a JSON document's records.
	Records string
	// AsFlags makes messages give settings as on the command line.
	AsFlags bool
	// Hidden names the masked and excluded columns. Such a JSON field stays one column, whatever it holds.
	Hidden []string `json:"-"`
}

// Setting writes a setting as the user would.
func (h Hints) Setting(key, value string) string {
	if h.AsFlags {
		if strings.ContainsAny(value, " ;|()#*") {
			value = "'" + value + "'"
		}
		return "--option " + key + "=" + value
	}
	if outer, inner, nested := strings.Cut(key, "."); nested {
		key, value = outer, "{"+inner+": "+value+"}"
	}
	return "files: {" + key + ": " + value + "}"
}

// Check reports the first hint that makes no sense.
func (h Hints) Check() error {
	if _, err := encodingNamed(h.Encoding); err != nil {
		return fault.Usagef("encoding %q is unknown; write a name such as UTF-8, UTF-16LE, Windows-1251 or Shift_JIS", h.Encoding)
	}
	if _, err := h.csvFormat(h.Delimiter).marks(); err != nil {
		return fault.Usagef(`delimiter, quote and escape must differ, and the last two be one character or none; write a tab as \t`)
	}
	return nil
}

var (
	compressedExtensions = map[string]bool{".gz": true, ".gzip": true, ".zst": true, ".zstd": true, ".bz2": true, ".snappy": true}
	typesByExtension     = map[string]string{
		".csv": CSV, ".tsv": CSV, ".tab": CSV, ".psv": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON,
		".parquet": Parquet, ".parq": Parquet, ".avro": Avro, ".xlsx": XLSX, ".xlsm": XLSX,
		".txt": "", ".dat": "",
	}
)

// SplitName takes the extensions of data and compression off a file's name. The
// type is blank if they do not tell it.
func SplitName(name string) (stem, fileType string) {
	for stem = path.Base(name); ; stem = stem[:len(stem)-len(path.Ext(stem))] {
		extension := strings.ToLower(path.Ext(stem))
		found, known := typesByExtension[extension]
		if !compressedExtensions[extension] && (!known || fileType != "") || len(extension) == len(stem) {
			return stem, fileType
		}
		if fileType == "" {
			fileType = found
		}
	}
}
