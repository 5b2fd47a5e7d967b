package settings

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/secret/keeper"
	"github.com/millrace/millrace/internal/yamledit"
)

// Password is a setting that can be written but not read. With neither key, it stays as it is.
type Password struct {
	Secret string `json:"secret,omitempty" pattern:"^[\\w.-]+$" doc:"The name of the secret that holds it; absent if the file spells it out"`
	Value  string `json:"value,omitempty" writeOnly:"true" doc:"A new one, which goes into the local store"`
}

// passwordOf describes what is written, and is nil for nothing.
func passwordOf(written string) *Password {
	if written == "" {
		return nil
	}
	return &Password{Secret: secret.NameIn(written)}
}

func reference(name string) string { return "${secret." + name + "}" }

// password is on its way into the stores.
type password struct {
	name   string
	value  secret.Value
	stores []*keeper.Local
}

// vault turns the passwords of one setting into what the file is to say.
type vault struct {
	file *File
	at   Place
	// moved says that the setting leads to another host or user now. A pinned commit may still need the old secret.
	moved bool
	// spell, if set, takes the place of storing.
	spell func(string) string
	err   error
}

// written gives the text for a password that was old, and keeps the first error.
func (v *vault) written(p *Password, role, old string) string {
	switch {
	case p == nil:
		return ""
	case p.Value == "" && p.Secret == "":
		return old
	case p.Value == "":
		return reference(p.Secret)
	case v.spell != nil:
		return v.spell(p.Value)
	}
	v.file.secrets.Add(p.Value)
	stores, err := v.stores()
	var name string
	if err == nil {
		name, err = v.nameFor(role, secret.NameIn(old), stores)
	}
	if v.err == nil {
		v.err = err
	}
	v.file.passwords = append(v.file.passwords, password{name, secret.NewValue(p.Value), stores})
	return reference(name)
}

// stores are those of the environments that use the setting.
func (v *vault) stores() (stores []*keeper.Local, _ error) {
	f := v.file
	for _, name := range f.project.EnvironmentNames() {
		own := yamledit.Get(f.root, "environments", name)
		hasItsOwn := v.at[0] == "connections" && yamledit.Get(own, v.at...) != nil || v.at[0] == "mail" && yamledit.Get(own, "mail", "password") != nil
		if hasItsOwn || v.at[0] == "environments" && v.at[1] != name {
			continue
		}
		env, err := f.project.Environment(name, f.secrets)
		if err != nil {
			return nil, err
		}
		store, err := env.LocalSecrets()
		if err != nil {
			return nil, fault.Usagef("%w; then give the secret's name in place of its value", err)
		}
		stores = append(stores, store)
	}
	if stores == nil {
		return nil, fault.Usagef("every environment has its own %s; set the password there", v.at[len(v.at)-1])
	}
	return stores, nil
}

var nonWord = regexp.MustCompile(`\W+`)

// nameFor keeps the old secret's name only if nothing else in the file could be hurt by its new value.
func (v *vault) nameFor(role, old string, stores []*keeper.Local) (string, error) {
	f := v.file
	var taken []string
	for _, store := range stores {
		names, err := store.Names()
		if err != nil {
			return "", err
		}
		taken = append(taken, names...)
	}
	for _, waiting := range f.passwords {
		taken = append(taken, waiting.name)
	}
	isOverruled := func(name string) bool {
		_, inVariable := f.secrets.InVariable(name)
		return inVariable
	}
	if old != "" && !v.moved && !isOverruled(old) && bytes.Count(f.text, []byte(old)) == 1 && slices.Contains(taken, old) {
		return old, nil
	}
	words := slices.DeleteFunc(slices.Clone(v.at), func(word string) bool { return word == "environments" || word == "connections" })
	stem := strings.Trim(nonWord.ReplaceAllString(strings.Join(append(words, role), "_"), "_"), "_")
	name := stem
	for n := 2; slices.Contains(taken, name) || isOverruled(name) || name != old && bytes.Contains(f.text, []byte(name)); n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	return name, nil
}

// StorePasswords stores those that the changes came with. It is for after Text has succeeded.
func (f *File) StorePasswords(ctx context.Context) error {
	for _, p := range f.passwords {
		for _, store := range p.stores {
			if err := store.Set(ctx, p.name, p.value); err != nil {
				return err
			}
		}
	}
	return nil
}
