package binlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// ErrPatch says that a JSON patch does not fit the document.
var ErrPatch = errors.New("a partial JSON update does not fit its document")

// The operations of a patch.
const (
	patchReplace = iota
	patchInsert
	patchRemove
)

// node is a value that a patch may change. Only containers on a patched path
// are opened into members.
type node struct {
	jsonValue
	key     []byte
	opened  bool
	members []node
}

// AppendPatchedJSON appends the document that a Patch makes of an old one, as
// the server prints it.
func AppendPatchedJSON(dst, old, patch []byte) ([]byte, error) {
	root := node{jsonValue: readDocument(old)}
	for c := (cursor{rest: patch}); len(c.rest) > 0; {
		operation, path := c.int(1), string(c.take(c.packed()))
		var value jsonValue
		if operation != patchRemove {
			value = readDocument(c.take(c.packed()))
		}
		if c.failed || operation > patchRemove {
			return nil, ErrMalformed
		}
		if err := root.patch(operation, strings.TrimPrefix(path, "$"), value); err != nil {
			return nil, err
		}
	}
	return root.print(dst)
}

func (n *node) patch(operation int, path string, value jsonValue) error {
	if path == "" {
		*n = node{jsonValue: value, key: n.key}
		return nil
	}
	if err := n.open(); err != nil {
		return err
	}
	i, key, found, rest := n.find(path)
	switch {
	case i < 0:
		return ErrPatch
	case rest == "" && operation == patchInsert && (!found || !n.isObject()):
		n.members = slices.Insert(n.members, i, node{jsonValue: value, key: key})
	case !found:
		return ErrPatch
	case rest == "" && operation == patchRemove:
		n.members = slices.Delete(n.members, i, i+1)
	default:
		return n.members[i].patch(operation, rest, value)
	}
	return nil
}

func (n *node) open() error {
	if !n.isContainer() {
		return ErrPatch
	}
	if n.opened {
		return nil
	}
	n.opened = true
	return n.each(func(_ int, key []byte, member jsonValue) error {
		n.members = append(n.members, node{jsonValue: member, key: key})
		return nil
	})
}

// find follows the first step of a path to where its member is or would go, or
// to -1.
func (n *node) find(path string) (i int, key []byte, found bool, rest string) {
	if !n.isObject() {
		step, rest, _ := strings.Cut(path, "]")
		i, ok := arrayIndex(step, len(n.members))
		if !ok {
			return -1, nil, false, ""
		}
		return min(i, len(n.members)), nil, i < len(n.members), rest
	}
	name, rest, ok := cutKey(path)
	if !ok {
		return -1, nil, false, ""
	}
	// The server keeps an object's members in order of length, then of bytes.
	i, found = slices.BinarySearchFunc(n.members, []byte(name), func(member node, key []byte) int {
		return cmp.Or(cmp.Compare(len(member.key), len(key)), bytes.Compare(member.key, key))
	})
	return i, []byte(name), found, rest
}

// arrayIndex reads "[3", "[last" or "[last-3".
func arrayIndex(step string, length int) (int, bool) {
	if back, fromEnd := strings.CutPrefix(step, "[last"); fromEnd {
		i, err := strconv.Atoi(cmp.Or(back, "0"))
		return max(length-1+i, 0), err == nil
	}
	digits, isIndex := strings.CutPrefix(step, "[")
	i, err := strconv.Atoi(digits)
	return i, isIndex && err == nil && i >= 0
}

// cutKey reads .name or ."quoted name" from the front of a path.
func cutKey(path string) (name, rest string, ok bool) {
	if path, ok = strings.CutPrefix(path, "."); !ok {
		return "", "", false
	}
	if strings.HasPrefix(path, `"`) {
		decoder := json.NewDecoder(strings.NewReader(path))
		err := decoder.Decode(&name)
		return name, path[decoder.InputOffset():], err == nil
	}
	end := strings.IndexAny(path+".", ".[")
	return path[:end], path[end:], true
}

func (n *node) print(dst []byte) (_ []byte, err error) {
	if !n.opened {
		return n.append(dst, 0)
	}
	dst = append(dst, n.brackets()[0])
	for i := range n.members {
		if dst, err = n.members[i].print(n.appendLead(dst, i, n.members[i].key)); err != nil {
			return nil, err
		}
	}
	return append(dst, n.brackets()[1]), nil
}
