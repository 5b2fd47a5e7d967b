// Package storagetest holds every kind of storage to the same promises.
package storagetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/storage"
)

// Names are those that a URL would have to encode.
var Names = []string{"a b", "50%", "a%20b", "a+b", "é/日本語 🙂", "q?x=1&y", "#1", `"so"`, "t=10:00/it's"}

// Text fills a file.
func Text(text string) func(io.Writer) error {
	return func(out io.Writer) error {
		_, err := io.WriteString(out, text)
		return err
	}
}

// Read returns a file's contents.
func Read(t *testing.T, f storage.Folder, name string) (string, error) {
	var contents strings.Builder
	err := f.Read(t.Context(), name, func(in io.Reader) error {
		_, err := io.Copy(&contents, in)
		return err
	})
	return contents.String(), err
}

// Expect requires a file's contents.
func Expect(t *testing.T, f storage.Folder, name, want string) {
	t.Helper()
	if got, err := Read(t, f, name); err != nil || got != want {
		t.Errorf("%s holds %.40q, %v; want %.40q", name, got, err, want)
	}
}

func expectListing(t *testing.T, f storage.Folder, want ...string) {
	t.Helper()
	files, err := f.List(t.Context(), folder.Reach{Depth: folder.Unlimited})
	var got []string
	for _, file := range files {
		got = append(got, file.Path)
	}
	if err != nil || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s lists %q, %v; want %q", f, got, err, want)
	}
}

func expectError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) || fault.IsTransient(err) {
		t.Errorf("got %v, want %v", err, want)
	}
}

// Run checks an empty folder. It leaves a file of each of the Names under names/.
func Run(t *testing.T, f storage.Folder) {
	f, release := f.Hold()
	defer release()
	for name, check := range map[string]func(*testing.T, storage.Folder){"create": create, "race": race, "missing": missing, "names": names} {
		t.Run(name, func(t *testing.T) { check(t, f.Sub(name)) })
	}
}

func create(t *testing.T, f storage.Folder) {
	ctx, broken := t.Context(), errors.New("broken")
	// The large file goes to a bucket in parts.
	for name, contents := range map[string]string{"a/small": "first", "empty": "", "large": strings.Repeat("0123456789", 1_800_000)} {
		expectError(t, f.Create(ctx, name, func(out io.Writer) error { return errors.Join(Text(contents)(out), broken) }), broken)
		expectError(t, f.Create(ctx, name, Text(contents)), nil)
		expectError(t, f.Create(ctx, name, Text(contents+"second")), fs.ErrExist)
		Expect(t, f, name, contents)
	}
	expectError(t, f.ProveCreate(ctx, "a/small"), nil)
	expectError(t, f.Tidy(ctx, "a"), nil)
	Expect(t, f, "a/small", "first")
	expectListing(t, f, "a/small", "empty", "large")

	expectError(t, f.Delete(ctx, "empty"), nil)
	expectError(t, f.Create(ctx, "empty", Text("again")), nil)
	Expect(t, f, "empty", "again")
	if err := f.Create(ctx, "../out", Text("")); !fault.IsUsage(err) {
		t.Errorf("a name outside the folder gave %v", err)
	}
}

func race(t *testing.T, f storage.Folder) {
	for round := range 5 {
		name, outcomes := fmt.Sprint(round, "/manifest"), make([]error, 6)
		var racers, filled sync.WaitGroup
		filled.Add(len(outcomes))
		for i := range outcomes {
			racers.Go(func() {
				arrive := sync.OnceFunc(filled.Done)
				defer arrive()
				outcomes[i] = f.Create(t.Context(), name, func(out io.Writer) error {
					defer filled.Wait()
					defer arrive()
					return Text(fmt.Sprint(i))(out)
				})
			})
		}
		racers.Wait()
		winner := slices.Index(outcomes, nil)
		Expect(t, f, name, fmt.Sprint(winner))
		for i, err := range outcomes {
			if i != winner {
				expectError(t, err, fs.ErrExist)
			}
		}
	}
}

func missing(t *testing.T, f storage.Folder) {
	expectError(t, f.Write(t.Context(), "there", Text("")), nil)
	for _, name := range []string{"absent", "no/folder"} {
		expectError(t, f.Delete(t.Context(), name), fs.ErrNotExist)
		expectError(t, f.ProveCreate(t.Context(), name), fs.ErrNotExist)
		_, err := Read(t, f, name)
		expectError(t, err, fs.ErrNotExist)
	}
	expectListing(t, f, "there")
}

func names(t *testing.T, f storage.Folder) {
	for _, name := range Names {
		expectError(t, f.Create(t.Context(), name, Text(name)), nil)
		inner := f.Sub("in " + name)
		expectError(t, inner.Write(t.Context(), name, Text(name)), nil)
		expectListing(t, inner, name)
		Expect(t, f, "in "+name+"/"+name, name)
		expectError(t, inner.Delete(t.Context(), name), nil)
	}
	expectListing(t, f, Names...)
	for _, name := range Names {
		Expect(t, f, name, name)
	}
}
