package source

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// BookmarkFormat is the newest of any table's bookmark, and of the checkpoint of change files.
const BookmarkFormat = 1

// FormatOf gives the version that a stored place states, or 0. Its last line is
// JSON, or starts as that of data files does; other lines belong to who has wrapped it.
func FormatOf(stored string) (version int) {
	var header struct{ Version, V, Unlisted int } // the keys that the kinds have for it
	if json.Unmarshal([]byte(stored), &header) != nil {
		last := stored[strings.LastIndexByte(stored, '\n')+1:]
		if json.Unmarshal([]byte(last), &header) != nil {
			_, _ = fmt.Sscanf(last, "files%d:", &version)
		}
	}
	return max(version, header.Version, header.V, header.Unlisted)
}

// RefuseNewer keeps a place that a later release has stored from being taken for none, and overwritten.
func RefuseNewer(what, stored string, newest int) error {
	if version := FormatOf(stored); version > newest {
		return fmt.Errorf("the sync's %s has format %d, and this Millrace knows only %d; upgrade Millrace", what, version, newest)
	}
	return nil
}

// ReadCheckpoint decodes a log's checkpoint: JSON with a version, and with keys by
// which isOwn tells it from another vendor's. A newer one need not have those.
func ReadCheckpoint[C any](stored change.Checkpoint, vendor string, newest int, isOwn func(C) bool) (c C, _ error) {
	if err := RefuseNewer("checkpoint", string(stored), newest); err != nil {
		return c, err
	}
	if json.Unmarshal([]byte(stored), &c) != nil || !isOwn(c) {
		return c, fmt.Errorf("%w: its checkpoint is not %s's", ErrOtherServer, vendor)
	}
	return c, nil
}
