// Package keeper has the places that keep a project's secrets: a folder of
// plain files, the local encrypted store, and the clouds' services.
package keeper

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
)

// Files is a folder with a file for each secret, as Docker and Kubernetes mount them.
type Files struct{ Dir string }

// Read implements secret.Keeper.
func (f Files) Read(_ context.Context, id string) (string, error) {
	if !filepath.IsLocal(id) {
		return "", secret.ErrMissing
	}
	path := filepath.Join(f.Dir, id)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		// A volume that is not mounted must not pass the search on to another store.
		if _, err := os.Stat(f.Dir); err != nil {
			return "", fault.Usagef("the folder is not there; make it, or correct its dir under secrets in millrace.yaml")
		}
		return "", secret.ErrMissing
	} else if err != nil {
		return "", fault.Usagef("%v; check the file and its permissions", err)
	}
	defer file.Close()
	return ReadValue(file, path)
}

// Fix implements secret.Keeper.
func (f Files) Fix(id string) string { return "in the file " + f.Dir + "/" + id }

const longestValue = 1 << 20

// ReadValue reads a secret from a file or a pipe, which from names. It drops
// what editors add: a byte order mark, and one line ending.
func ReadValue(in io.Reader, from string) (string, error) {
	contents, err := io.ReadAll(io.LimitReader(in, longestValue+1))
	text, endsLine := strings.CutSuffix(strings.TrimPrefix(string(contents), "\ufeff"), "\n")
	if endsLine {
		text = strings.TrimSuffix(text, "\r")
	}
	switch {
	case err != nil:
		return "", fault.Usagef("%v; put the secret's value in %s", err, from)
	case len(contents) > longestValue:
		return "", fault.Usagef("%s holds more than 1 MiB; put only the secret's value there", from)
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return "", fault.Usagef("%s is in UTF-16; write it as UTF-8", from)
	case text == "":
		return "", fault.Usagef("%s is empty; put the secret's value there", from)
	}
	return text, nil
}
