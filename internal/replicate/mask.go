package replicate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/secret"
)

// conceal masks a batch, and blanks what the replica must not have, before any
// of it can reach a file. A column of unknown name may be a secret one.
func (t *table) conceal(batch *change.Batch) {
	if !t.hasSecrets() {
		return
	}
	var next revision
	wanted, masker := t.wantedColumns(&next), newMasker(t.settings.MaskKey)
	for i, c := range batch.Columns {
		for _, rows := range []change.Rows{batch.After, batch.Before} {
			switch {
			case slices.Contains(t.options.Mask, c.Name) && !slices.Contains(t.options.Exclude, c.Name):
				rows[i] = masker.mask(&rows[i])
			case change.IndexOf(wanted, c.Name) < 0 && (t.hides(c.Name) || t.Index(c.Name) < 0 || slices.Contains(next.withheld, c.Name)):
				blank := change.Vector{Type: c.Type}
				for range rows[i].States {
					blank.AddState(change.Unchanged)
				}
				rows[i] = blank
			}
		}
	}
}

// masker replaces values with the HMAC-SHA256 of their text, in hex. Equal
// values stay equal across tables, so joins still work.
type masker struct {
	mac       hash.Hash
	text, sum []byte
}

func newMasker(key secret.Value) *masker {
	return &masker{mac: hmac.New(sha256.New, []byte(key.Reveal()))}
}

func (m *masker) mask(v *change.Vector) change.Vector {
	masked := change.Vector{Type: change.Type{Kind: change.Text}}
	for i, state := range v.States {
		if state == change.Null || state == change.Unchanged {
			masked.AddState(state)
			continue
		}
		m.text = v.AppendText(m.text[:0], i)
		m.mac.Reset()
		m.mac.Write(m.text)
		m.sum = m.mac.Sum(m.sum[:0])
		m.text = hex.AppendEncode(m.text[:0], m.sum)
		masked.AddBytes(m.text)
	}
	return masked
}

func (m *masker) maskText(t change.Type, text string) string {
	v := change.Vector{Type: t}
	v.AddText([]byte(text))
	masked := m.mask(&v)
	return masked.Text(0)
}
