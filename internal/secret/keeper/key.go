package keeper

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/storage"
)

const keySize = 32

// Key says where a local store's key is: in secret.KeyVariable, or else in a file.
type Key struct {
	given secret.Value
	path  string
}

// FindKey takes the user's own file if path is "". It reads no file yet.
func FindKey(lookupEnv func(string) (string, bool), path string) Key {
	if text, _ := lookupEnv(secret.KeyVariable); text != "" {
		return Key{given: secret.NewValue(text)}
	}
	config, _ := lookupEnv("XDG_CONFIG_HOME")
	if home, _ := lookupEnv("HOME"); !filepath.IsAbs(config) {
		config = filepath.Join(home, ".config")
	}
	if path == "" && filepath.IsAbs(config) {
		path = filepath.Join(config, "millrace", "secrets.key")
	}
	return Key{path: path}
}

// String is the variable's name or the file's path.
func (k Key) String() string {
	if k.path == "" {
		return secret.KeyVariable
	}
	return k.path
}

func (k Key) read() ([]byte, error) {
	text := k.given.Reveal()
	if k.path != "" {
		info, err := os.Stat(k.path)
		if err != nil {
			return nil, fault.Usagef("cannot read the key: %w; restore that file, or put the key in %s", err, secret.KeyVariable)
		}
		if info.Mode().Perm()&0o077 != 0 {
			return nil, fault.Usagef("the key %s is open to other users; run chmod 600 on it", k)
		}
		contents, err := os.ReadFile(k.path)
		if err != nil {
			return nil, fault.Usagef("cannot read the key: %w", err)
		}
		text = string(contents)
	} else if text == "" {
		return nil, fault.Usagef("there is no home folder to keep a key in; set HOME, or put a key from openssl rand -base64 32 in %s", k)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != keySize {
		return nil, fault.Usagef("%s holds no key; it takes 32 bytes in Base64, as from openssl rand -base64 32", k)
	}
	return key, nil
}

// readOrMake lets the first of several makers win.
func (k Key) readOrMake() ([]byte, error) {
	key, err := k.read()
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	key = make([]byte, keySize)
	_, _ = rand.Read(key) // it never fails
	if err := storage.CreatePrivate(k.path, []byte(base64.StdEncoding.EncodeToString(key)+"\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("make a key: %w; or put one from openssl rand -base64 32 in %s", err, secret.KeyVariable)
	}
	return k.read()
}
