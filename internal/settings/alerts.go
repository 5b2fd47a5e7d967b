package settings

import (
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/yamledit"
)

// AlertSettings are those of the project's alerts that a schedule's form needs.
type AlertSettings struct {
	Mail   []string            `json:"mail,omitempty" doc:"The recipients"`
	Ignore []project.AlertKind `json:"ignore,omitempty" doc:"The kinds that are not raised, unless a schedule has its own list"`
}

// SetRecipients replaces a list of addresses. An empty one removes the key.
func (f *File) SetRecipients(at Place, addresses []string) error {
	if len(addresses) == 0 {
		f.root = yamledit.Set(f.root, nil, at...)
		return nil
	}
	node, err := yamledit.Of(addresses)
	f.root = yamledit.Put(f.root, node, at...)
	return err
}
