package project

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/gitinfo"
	"github.com/millrace/millrace/internal/yamlfile"
)

// StateFolder is where a project keeps what is not for Git.
const StateFolder = ".millrace"

// Checkouts is the folder that has the commits to which environments are pinned.
func (p *Project) Checkouts() string { return filepath.Join(p.Dir, StateFolder, "commits") }

// For gives the version of the project that an environment runs: the commit to
// which it is pinned, or else p itself. A blank name means the first.
func (p *Project) For(environment string) (*Project, error) {
	if environment == "" {
		environment = p.EnvironmentNames()[0]
	}
	keys, _ := p.file.Environments.Get(environment)
	if keys.Git.Value == "" || p.Commit != "" {
		return p, nil
	}
	pinned := &Project{Dir: p.Dir, Name: p.Name}
	var err error
	if pinned.Definitions, pinned.Commit, err = gitinfo.Checkout(p.Dir, keys.Git.Value, p.Checkouts()); err == nil {
		err = pinned.read()
	}
	if _, has := pinned.file.Environments.Get(environment); err == nil && !has {
		err = fmt.Errorf("its %s has no such environment; commit that there", FileName)
	}
	if err != nil {
		return nil, yamlfile.Errorf(p.path(), keys.Git.Line, "environment %q is pinned to %s: %w", environment, keys.Git.Value, err)
	}
	return pinned, nil
}

// fingerprint changes with the settings that a running sync depends on, and not with comments or schedules.
func fingerprint(file *yaml.Node) string {
	var settings map[string]any
	_ = file.Decode(&settings) // it has been decoded before
	sum := sha256.Sum256(fmt.Append(nil, settings["connections"], settings["environments"], settings["secrets"]))
	return fmt.Sprintf("%x", sum[:8])
}
