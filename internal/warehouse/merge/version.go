package merge

import "github.com/millrace/millrace/internal/change"

// image points at one row of a batch. The zero image points at nothing.
type image struct {
	rows *change.Rows
	row  int
}

// imagesOf returns a change's row after it and, if the log gave that, before.
func imagesOf(b *change.Batch, i int) (after, old image) {
	if row := b.Changes[i].Old; row != change.NoImage {
		old = image{&b.Before, int(row)}
	}
	return image{&b.After, i}, old
}

func (m image) state(column int) change.State {
	if m.rows == nil {
		return change.Unchanged
	}
	return (*m.rows)[column].States[m.row]
}

func (m image) has(column int) bool { return m.state(column) != change.Unchanged }

// copyTo appends a field; one that the image lacks will load as NULL.
func (m image) copyTo(v *change.Vector, column int) {
	if m.rows == nil {
		v.AddState(change.Null)
	} else {
		v.AddFrom(&(*m.rows)[column], m.row)
	}
}

func either(preferred, other image, column int) image {
	if preferred.has(column) {
		return preferred
	}
	return other
}

// version is what one change left under one key.
type version struct {
	batch *change.Batch
	// patch is nil if the change itself has all that is needed.
	patch *patch
	index int32
	// next is the key's next version; zero for the last.
	next int32
	// gone means that the change took the row away from the key.
	gone bool
	// first marks the earliest version of a key.
	first bool
}

// patch is a row pieced together from several changes.
type patch struct {
	fields []image
	// origin is the change that first met the row. The fields that are still
	// missing are in the target, under the key that the row had before that
	// change. It is nil if the target has nothing to add.
	origin *version
}

// The memory that reducing takes, in bytes: for each change, and for each field
// of one that needs a patch.
const (
	versionCost = 120
	fieldCost   = 16
)

func (v *version) change() *change.Change { return &v.batch.Changes[v.index] }

func (v *version) images() (after, old image) { return imagesOf(v.batch, int(v.index)) }

// oldKey returns a key field as it was before the change. An old image lacks
// only key fields that the change left alone.
func (v *version) oldKey(column int) image {
	after, old := v.images()
	return either(old, after, column)
}

func (v *version) field(column int) image {
	switch {
	case v.patch != nil:
		return v.patch.fields[column]
	case v.gone:
		return v.oldKey(column)
	default:
		return image{&v.batch.After, int(v.index)}
	}
}

// incomplete reports whether the version needs fields from the target.
func (v *version) incomplete() bool { return v.patch != nil && v.patch.origin != nil }
