package secret

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/fault"
)

// ErrMissing is a Keeper's answer for a secret that it does not have.
var ErrMissing = errors.New("there is no such secret")

// Keeper is one place that keeps secrets, by ids of its own.
type Keeper interface {
	Read(ctx context.Context, id string) (string, error)
	// Fix says how to put a secret there, to follow "or".
	Fix(id string) string
}

// Source is a Keeper as a project uses it.
type Source struct {
	Keeper
	// Title names it in messages.
	Title string
	// Remote says that it is reached over a network.
	Remote bool
	// Names maps a secret's name to ID, or to ID#KEY for one key of a JSON object.
	Names map[string]string
	// Prefix and Respell, which may be nil, make an id of any other name.
	Prefix  string
	Respell *strings.Replacer

	mu      sync.Mutex
	answers map[string]answer
	// trouble is kept only for a store that assumes, which would wait out each lookup.
	trouble error
}

type answer struct {
	text  string
	err   error
	asked time.Time
}

// answerLife spares a loop in a job a request for each pass.
const answerLife = 30 * time.Second

func (s *Source) locate(name string) (id, key string) {
	if mapped, found := s.Names[name]; found {
		id, key, _ = strings.Cut(mapped, "#")
		return id, key
	}
	if id, key, _ = strings.Cut(name, "#"); s.Respell != nil {
		id = s.Respell.Replace(id)
	}
	return s.Prefix + id, key
}

func (s *Source) read(store *Store, id string) (string, error) {
	if s.Remote && store.Offline {
		return "", ErrMissing
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, found := s.answers[id]; found && !known.asked.Before(store.since) && time.Since(known.asked) < answerLife {
		return known.text, known.err
	}
	if s.trouble != nil {
		return "", s.trouble
	}
	asked := time.Now()
	text, err := s.Read(store.ctx, id)
	switch {
	case err == nil || errors.Is(err, ErrMissing):
		if s.answers == nil {
			s.answers = map[string]answer{}
		}
		s.answers[id] = answer{text, err, asked}
	case store.Assume != nil && fault.IsTransient(err):
		s.trouble = err
	}
	return text, err
}

// pick gives a key of a JSON object: text as it is, anything else as JSON. Its
// errors quote nothing of the object, not even its keys.
func pick(object, id, key string) (string, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(object), &fields) != nil {
		return "", fault.Usagef("%s is no JSON object; leave out #%s to take the whole of it", id, key)
	}
	field, found := fields[key]
	if !found || string(field) == "null" {
		return "", fault.Usagef("%s has no key %q; check its spelling and case", id, key)
	}
	var text string
	if json.Unmarshal(field, &text) != nil {
		text = string(field)
	}
	return text, nil
}
