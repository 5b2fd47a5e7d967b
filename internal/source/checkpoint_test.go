package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

func TestACheckpointMustBeOwnAndNoNewer(t *testing.T) {
	type checkpoint struct{ Server string }
	for stored, want := range map[change.Checkpoint]string{
		`{"version": 1, "server": "a"}`: "<nil>",
		`{"v": 1, "server": "a"}`:       "<nil>",
		`{"version": 2}`:                "has format 2",
		`{"v": 2, "server": "a"}`:       "has format 2",
		`{"version": 1}`:                "is not Acme's",
		`17`:                            "is not Acme's",
	} {
		_, err := source.ReadCheckpoint(stored, "Acme", 1, func(c checkpoint) bool { return c.Server != "" })
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", stored, err, want)
		}
	}
}

func TestFormatOfEachKindOfPlace(t *testing.T) {
	for stored, want := range map[string]int{
		"": 0, "lake 17": 0, `{"v":1,"mark":"7"}`: 1, `{"version":2,"at":[]}`: 2, `{"unlisted":3}`: 3,
		"files1:eJw=": 1, "files12:": 12, "settings\n" + `{"v":4}`: 4, "{\n \"version\": 5\n}\n": 5,
	} {
		if got := source.FormatOf(stored); got != want {
			t.Errorf("%q has format %d, want %d", stored, got, want)
		}
	}
}
