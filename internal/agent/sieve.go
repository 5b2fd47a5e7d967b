package agent

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/checksum"
	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/secret"
)

// wordList has the words of Millrace's messages, and of common ones from databases and the network.
// One that it lacks makes a message less clear at the server, and nothing more.
//
//go:embed words.txt
var wordList string

var vocabulary = sync.OnceValue(func() map[string]bool { return wordsOf(map[string]bool{}, wordList) })

const (
	hidden = "…"
	// seeLog ends the message of a failure from which something is hidden.
	seeLog = " (the agent's log has it in full)"
)

var (
	word = regexp.MustCompile(`[\pL\pN\pM\p{So}_]+`)
	// piece is a phrase of ours with a number, a text in quotes, or a word. An apostrophe opens no quote.
	piece = regexp.MustCompile(`(^\d+ of \d+ tables failed|SQLSTATE \w{5}\b|\bERROR \d{4} \(\w{5}\)|trying again in [\d.]+m?s$)` +
		`|("(?:[^"\\]|\\.)*"|\B'(?:[^'\\]|\\.)*')|` + word.String())
	// A hidden word takes with it what is joined to it, and the rest of its brackets: they may be of the same value or row.
	joined    = regexp.MustCompile(`[^\s"'()]*` + hidden + `(?:[^\s"'()]*[\pL\pN` + hidden + `])?`)
	bracketed = regexp.MustCompile(`\([^()]*` + hidden + `[^()]*\)`)
)

func wordsOf(set map[string]bool, text string) map[string]bool {
	for _, w := range word.FindAllString(text, -1) {
		set[strings.ToLower(w)] = true
	}
	return set
}

// sieve keeps rows and secrets from the server. A message may quote a value in any way, so
// nothing is looked for: only what the server has sent, names of tables and columns, and
// outside quotes the vocabulary are let through. It is for one goroutine at a time.
type sieve struct {
	known  map[string]bool
	redact func(string) string
}

func newSieve(command fleet.Command, redact func(string) string) *sieve {
	s := &sieve{known: map[string]bool{}, redact: redact}
	s.learn(command.Definition.File, command.Connection, string(command.Verb))
	s.learn(command.Tables...)
	for name, text := range command.Definition.Texts {
		s.learn(name, string(text))
		for _, match := range secretName.FindAllStringSubmatch(string(text), -1) {
			s.learn(secret.Variable(match[1]))
		}
	}
	return s
}

var secretName = regexp.MustCompile(`\$\{secret\.([^}]+)\}`)

func (s *sieve) learn(texts ...string) { wordsOf(s.known, strings.Join(texts, " ")) }

func (s *sieve) text(message string) string {
	message = piece.ReplaceAllStringFunc(s.redact(message), func(found string) string {
		lower := strings.ToLower(found)
		switch quote := found[:1]; {
		case quote == `"` || quote == `'`:
			words := word.FindAllString(lower, -1)
			if len(words) == 0 || slices.ContainsFunc(words, func(w string) bool { return !s.known[w] }) {
				return quote + hidden + quote
			}
		case !strings.Contains(found, " ") && !s.known[lower] && !vocabulary()[lower]:
			return hidden
		}
		return found
	})
	return bracketed.ReplaceAllString(joined.ReplaceAllString(message, hidden), "("+hidden+")")
}

// problem keeps its Fix, which is made of the catalog's names.
func (s *sieve) problem(p replicate.Problem) replicate.Problem {
	p.Fix = s.redact(p.Fix)
	s.learn(p.Table, p.Fix)
	p.Message = s.text(p.Message)
	return p
}

func (s *sieve) table(t replicate.TableResult) replicate.TableResult {
	s.learn(t.Name, t.Target, t.Cursor)
	t.Message, t.Recopy.Message = s.text(t.Message), s.text(t.Recopy.Message)
	return t
}

// each leaves the list as it is, which the sync may still have.
func each[T any](list []T, change func(T) T) []T {
	list = slices.Clone(list)
	for i := range list {
		list[i] = change(list[i])
	}
	return list
}

func (s *sieve) reply(r fleet.Reply) fleet.Reply {
	if r.Result != nil {
		result := *r.Result
		result.Tables = each(result.Tables, s.table)
		result.Message, r.Result = s.text(result.Message), &result
	}
	if status := r.Status; status != nil {
		status.Tables, status.Warnings = each(status.Tables, s.table), each(status.Warnings, s.text)
		for i, c := range status.SchemaChanges {
			s.learn(c.Table, c.Column)
			status.SchemaChanges[i].Detail = s.text(c.Detail)
		}
	}
	if r.Plan != nil {
		for _, t := range r.Plan.Tables {
			s.learn(append(t.Key, t.Name, t.Target, t.Cursor)...)
		}
		r.Plan.Problems = each(r.Plan.Problems, s.problem)
	}
	if r.Verification != nil {
		r.Verification.Tables = each(r.Verification.Tables, func(t replicate.TableVerdict) replicate.TableVerdict {
			s.learn(t.Name)
			t.Message, t.Differences = s.text(t.Message), []checksum.Difference{} // which are keys
			return t
		})
	}
	for _, t := range r.Tables {
		for i := range t.Columns {
			t.Columns[i].Fill = nil
		}
	}
	if r.Warning != nil {
		r.Warning = new(s.problem(*r.Warning))
	}
	if r.Notice = s.text(r.Notice); r.Failure != nil {
		if r.Failure.Message = s.text(r.Failure.Message); strings.Contains(r.Failure.Message, hidden) {
			r.Failure.Message += seeLog
		}
	}
	return r
}
