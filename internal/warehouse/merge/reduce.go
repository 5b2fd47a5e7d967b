package merge

import (
	"unsafe"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// image points at one row of a batch. The zero image points at nothing.
type image struct {
	rows *change.Rows
	row  int
}

func (m image) has(column int) bool {
	return m.rows != nil && (*m.rows)[column].States[m.row] != change.Unchanged
}

func (m image) copyTo(v *change.Vector, column int) {
	if m.rows == nil {
		v.AddState(change.Null)
	} else {
		v.AddFrom(&(*m.rows)[column], m.row)
	}
}

// version is a row as one change left it.
type version struct {
	batch *change.Batch
	index int
	// whole has the row's fields, unless patch is set.
	whole image
	patch *patch
	// gone means that the change took the row away from its key.
	gone bool
	// first marks the earliest version of a key.
	first bool
	// next is the key's next version; zero for the last.
	next int32
}

// versionCost is the memory that reducing takes for each change, in bytes.
const versionCost = 120

// patch is a row pieced together from several changes. The fields that none of
// them had are in the target's row with the key that origin has.
type patch struct {
	fields []image
	origin []image
}

func (v *version) change() *change.Change { return &v.batch.Changes[v.index] }

func (v *version) field(column int) image {
	if v.patch != nil {
		return v.patch.fields[column]
	}
	return v.whole
}

// incomplete reports whether the version needs fields from the target.
func (v *version) incomplete() bool { return v.patch != nil && v.patch.origin != nil }

// reducer follows each key through a run of changes.
type reducer struct {
	layout
	versions []version
	latest   map[string]int32
	// keys backs the strings in latest, and is only ever appended to.
	keys []byte
	// doubt says why some change could not be followed.
	doubt string
}

const (
	missingKey = "the log left out a changed row's key"
	missingRow = "a change needs a row that the replica does not have"
)

func reduce(l layout, batches []*change.Batch) *reducer {
	count := 0
	for _, b := range batches {
		count += b.Len()
	}
	r := &reducer{layout: l, versions: make([]version, 0, count), latest: make(map[string]int32, count)}
	for _, b := range batches {
		for i, c := range b.Changes {
			var old image
			if c.Old != change.NoImage {
				old = image{&b.Before, int(c.Old)}
			}
			r.follow(version{batch: b, index: i, whole: image{&b.After, i}}, old)
		}
	}
	return r
}

func (r *reducer) follow(v version, old image) {
	op, after := v.change().Op, v.whole
	if len(r.key) == 0 { // only a log gets here without a key
		r.piece(&v, old, nil, nil)
		r.versions = append(r.versions, v)
		return
	}
	key, ok := r.encodeKey(after, old)
	if !ok {
		r.doubt = missingKey
		return
	}
	oldKey := key
	if op == change.Update && old.rows != nil {
		oldKey, _ = r.encodeKey(old, after)
	}
	if op == change.Delete || oldKey != key {
		r.remove(v, old, oldKey, key)
		return
	}
	if !r.isWhole(after) && !r.inherit(&v, old, oldKey) {
		return
	}
	r.add(key, v)
}

// remove follows a delete, or an update that moves a row to another key.
func (r *reducer) remove(v version, old image, oldKey, key string) {
	moved := v.change().Op == change.Update && (r.isWhole(v.whole) || r.inherit(&v, old, oldKey))
	removal := version{batch: v.batch, index: v.index, whole: old, gone: true}
	previous := r.previous(oldKey)
	switch {
	case r.shape.Write == sink.Log && v.change().Op == change.Update:
		// One event, which has the old key in its old image.
	case r.shape.Write == sink.Log:
		r.add(oldKey, removal)
	case previous != nil && previous.gone:
	case r.shape.Write == sink.SoftDelete || v.change().Op == change.Update:
		// The last values are kept, or the old image lacks part of the key.
		removal.whole = image{}
		keyFrom := r.keyFields(old, image{&v.batch.After, v.index})
		r.piece(&removal, old, previous, keyFrom)
		for i, column := range r.key {
			removal.patch.fields[column] = keyFrom[i]
		}
		if r.shape.Write != sink.SoftDelete {
			removal.patch.origin = nil
		}
		r.add(oldKey, removal)
	default:
		r.add(oldKey, removal)
	}
	if moved {
		r.add(key, v)
	}
}

// inherit completes a version from the row that it replaces.
func (r *reducer) inherit(v *version, old image, oldKey string) bool {
	previous := r.previous(oldKey)
	origin := r.keyFields(old, v.whole)
	if v.change().Op == change.Insert || previous != nil && previous.gone {
		previous, origin = nil, nil
	}
	r.piece(v, old, previous, origin)
	if origin == nil && r.lacksLiveField(v) && r.shape.Write != sink.Log {
		r.doubt = missingRow
		return false
	}
	return true
}

// piece takes each field from the change, else its old image, else the
// previous version. What is still missing comes from the target, by origin.
func (r *reducer) piece(v *version, old image, previous *version, origin []image) {
	p := &patch{fields: make([]image, len(r.shape.Columns))}
	if previous != nil {
		origin = nil
		if previous.patch != nil {
			origin = previous.patch.origin
		}
	}
	for column := range p.fields {
		switch {
		case v.whole.has(column):
			p.fields[column] = v.whole
		case old.has(column):
			p.fields[column] = old
		case r.shape.Write == sink.Log && r.shape.Columns[column].Dropped:
			p.fields[column] = image{&v.batch.After, v.index} // an event has only what the source has
		case previous != nil && previous.field(column).rows != nil:
			p.fields[column] = previous.field(column)
		default:
			p.origin = origin
		}
	}
	v.patch = p
}

func (r *reducer) lacksLiveField(v *version) bool {
	for column, c := range r.shape.Columns {
		if !c.Dropped && v.field(column).rows == nil {
			return true
		}
	}
	return false
}

func (r *reducer) isWhole(m image) bool {
	for column := range r.shape.Columns {
		if !m.has(column) {
			return false
		}
	}
	return true
}

func (r *reducer) previous(key string) *version {
	if i, ok := r.latest[key]; ok {
		return &r.versions[i]
	}
	return nil
}

func (r *reducer) add(key string, v version) {
	index := int32(len(r.versions))
	if previous := r.previous(key); previous != nil {
		previous.next = index
	} else {
		v.first = true
	}
	r.latest[key] = index
	r.versions = append(r.versions, v)
}

func either(preferred, other image, column int) image {
	if preferred.has(column) {
		return preferred
	}
	return other
}

func (r *reducer) keyFields(preferred, other image) []image {
	fields := make([]image, len(r.key))
	for i, column := range r.key {
		fields[i] = either(preferred, other, column)
	}
	return fields
}

func (r *reducer) encodeKey(preferred, other image) (string, bool) {
	start := len(r.keys)
	for _, column := range r.key {
		m := either(preferred, other, column)
		if !m.has(column) || (*m.rows)[column].States[m.row] == change.Null {
			return "", false
		}
		r.keys = (*m.rows)[column].AppendKey(r.keys, m.row)
	}
	return unsafe.String(&r.keys[start], len(r.keys)-start), true
}
