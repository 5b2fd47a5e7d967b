package secret

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fault"
)

const (
	// VariablePrefix starts the name of each environment variable that holds a secret.
	VariablePrefix = "MILLRACE_SECRET_"
	// KeyVariable may hold the key of the local store.
	KeyVariable = "MILLRACE_SECRETS_KEY"
)

// Store looks secrets up, and redacts each one that it has ever given out. The
// stores that are made from it share its Redactor.
type Store struct {
	*Redactor
	LookupEnv func(string) (string, bool)
	// Assume, if set, gives a value for each secret that cannot be had.
	Assume func(*Error) string
	// Offline leaves out the sources that are remote.
	Offline bool

	sources []*Source
	// ctx bounds the lookups, which come from deep in expressions that have none.
	ctx context.Context
	// since is how new an answer that a source remembers must be.
	since time.Time
}

// NewStore returns a store over environment variables, as os.LookupEnv gives them.
func NewStore(lookupEnv func(string) (string, bool)) *Store {
	return &Store{Redactor: new(Redactor), LookupEnv: lookupEnv, ctx: context.Background()}
}

// Placeholder is an Assume for reading files, where any value will do.
func Placeholder(*Error) string { return "unset-secret" }

// Over returns a store that looks in the variables and then in these sources.
func (s *Store) Over(sources ...*Source) *Store {
	over := *s
	over.sources = sources
	return &over
}

// Afresh returns a store that takes nothing which was read before now. It reads
// each secret once, so that the keys of one JSON secret go together.
func (s *Store) Afresh(ctx context.Context) *Store {
	fresh := *s
	fresh.ctx, fresh.since = ctx, time.Now()
	return &fresh
}

var nonWord = regexp.MustCompile(`\W`)

// Variable is the environment variable for a secret.
func Variable(name string) string {
	return VariablePrefix + strings.ToUpper(nonWord.ReplaceAllString(name, "_"))
}

// InVariable returns a secret that its Variable holds, or one spelled exactly as it is.
func (s *Store) InVariable(name string) (string, bool) {
	if text, found := s.LookupEnv(Variable(name)); found {
		return text, true
	}
	return s.LookupEnv(VariablePrefix + name)
}

// MayChange reports whether a text names a secret that is in no variable, and
// so may be rotated while this process runs.
func (s *Store) MayChange(text string) bool {
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if _, fixed := s.InVariable(match[1]); !fixed {
			return true
		}
	}
	return false
}

// Get returns a secret from its variable, or else from the source that maps its
// name, or else from the first source that has it. Its error is an *Error.
func (s *Store) Get(name string) (Value, error) {
	text, found := s.InVariable(name)
	if !found {
		var err *Error
		if text, err = s.search(name); err != nil && s.Assume != nil {
			text = s.Assume(err)
		} else if err != nil {
			return Value{}, err
		}
	}
	s.Add(text)
	s.AddURL(text)
	return Value{&text}, nil
}

func (s *Store) search(name string) (string, *Error) {
	sources := s.sources
	for _, source := range sources {
		if _, mapped := source.Names[name]; mapped {
			sources = []*Source{source}
			break
		}
	}
	failure, fixes := &Error{Name: name}, "put it in the environment variable "+Variable(name)
	for _, source := range sources {
		id, key := source.locate(name)
		failure.spellings = append(failure.spellings, id)
		text, err := source.read(s, id)
		if errors.Is(err, ErrMissing) {
			fixes += ", or " + source.Fix(id)
			continue
		}
		if err == nil && key != "" {
			s.Add(text)
			text, err = pick(text, id, key)
		}
		if err == nil {
			return text, nil
		}
		// A later source may have an outdated secret of that name, so the search ends.
		failure.cause = fmt.Errorf("cannot be read from %s: %w", source.Title, err)
		return "", failure
	}
	failure.Missing, failure.cause = true, fault.Usagef("is not set: %s", fixes)
	return "", failure
}

// Error says why a secret cannot be had.
type Error struct {
	Name string
	// Missing says that every source has answered, and none has it.
	Missing bool

	cause error
	// spellings are its names in the sources.
	spellings []string
}

func (e *Error) Error() string { return "secret " + e.Name + " " + e.cause.Error() }

func (e *Error) Unwrap() error { return e.cause }

// Nameless is the text after "secret NAME", for where the name may be a
// password that was typed in its place.
func (e *Error) Nameless() string {
	text := strings.ReplaceAll(e.cause.Error(), Variable(e.Name), VariablePrefix+"NAME")
	var names Redactor
	for _, spelling := range append([]string{e.Name}, e.spellings...) {
		names.Add(spelling)
	}
	return strings.ReplaceAll(names.Redact(text), Mask, "NAME")
}
