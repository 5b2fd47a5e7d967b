package project

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/gitinfo"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Checkouts is the folder that has the commits to which environments are pinned.
func (p *Project) Checkouts() string { return filepath.Join(p.Dir, StateFolder, "commits") }

// Pin reports whether an environment is pinned, and gives the commit that its revision now names, if there is one.
func (p *Project) Pin(environment string) (commit string, isPinned bool) {
	keys, _ := p.file.Environments.Get(environment)
	if keys.Git.Value == "" {
		return "", false
	}
	return gitinfo.Resolve(p.Dir, keys.Git.Value), true
}

// CheckPins refuses an environment that has lost its pin by omission, as when an older branch is checked out.
func (p *Project) CheckPins(before *Project) error {
	for _, now := range p.file.Environments {
		if was, _ := before.file.Environments.Get(now.Key); was.Git.Value != "" && now.Value.Git.Line == 0 {
			return yamlfile.Errorf(p.path(), now.Line, `environment %q was pinned, and has lost its git: %s; put that back, or write git: "" to run the working tree`, now.Key, was.Git.Value)
		}
	}
	return nil
}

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
	return p.At(environment, keys.Git.Value)
}

// At is For with any revision.
func (p *Project) At(environment, revision string) (*Project, error) {
	keys, _ := p.file.Environments.Get(environment)
	pinned := &Project{Dir: p.Dir, Name: p.Name}
	var err error
	if pinned.Definitions, pinned.Commit, err = gitinfo.Checkout(p.Dir, revision, p.Checkouts()); err == nil {
		err = pinned.read()
	}
	if _, has := pinned.file.Environments.Get(environment); err == nil && !has {
		err = fmt.Errorf("its %s has no such environment; commit that there", FileName)
	}
	if err != nil {
		return nil, yamlfile.Errorf(p.path(), keys.Git.Line, "environment %q is pinned to %s: %w", environment, revision, err)
	}
	return pinned, nil
}

// syncSettings are those of the project's file that a sync depends on.
type syncSettings struct {
	common       string
	environments map[string]any
}

// Fingerprint changes with what an environment's syncs depend on, and not with comments, schedules or other environments.
func (p *Project) Fingerprint(environment string) string {
	own, _ := p.settings.environments[environment].(map[string]any)
	sum := sha256.Sum256(fmt.Append(nil, p.settings.common, own["warehouse"], own["connections"], own["secrets"], own["cloud"], own["buckets"]))
	return fmt.Sprintf("%x", sum[:8])
}

func settingsOf(file *yaml.Node) syncSettings {
	var settings map[string]any
	_ = file.Decode(&settings) // it has been decoded before
	environments, _ := settings["environments"].(map[string]any)
	return syncSettings{common: fmt.Sprint(settings["connections"], settings["secrets"]), environments: environments}
}
