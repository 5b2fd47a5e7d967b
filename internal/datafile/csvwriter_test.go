package datafile

import (
	"errors"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
)

func TestNullWithoutATextIsAnEmptyField(t *testing.T) {
	columns := []change.Column{{Name: "a"}, {Name: "b"}}
	rows := change.NewRows(columns)
	rows[0].AddString("x")
	rows[1].AddState(change.Null)
	write := func(keepEmpty bool) (string, error) {
		var out strings.Builder
		w, err := NewWriter(&out, Format{Type: CSV, Compression: None, NullIf: []string{}, KeepEmpty: keepEmpty}, columns)
		if err == nil {
			err = errors.Join(w.Write(rows), w.Close())
		}
		return out.String(), err
	}
	if text, err := write(false); err != nil || text != "x,\n" {
		t.Errorf("wrote %q, %v", text, err)
	}
	if _, err := write(true); err == nil || !strings.Contains(err.Error(), "column b: NULL would be read as empty text") {
		t.Errorf("where an empty field is text, want a refusal, but got %v", err)
	}
}
