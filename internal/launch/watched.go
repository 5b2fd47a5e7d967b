package launch

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/secret"
)

// target is a job or a sync in an environment.
type target struct {
	environment, file string
	isSync            bool
}

func targetOf(s project.Schedule) target { return target{s.Environment, s.File, s.IsSync} }

// watched is how a target's files stood when they were last read.
type watched struct {
	at          time.Time
	version     *project.Project
	fingerprint string
	tape        *tape
	err         error
	// good is the last version without an error, or nil. It has the jobs that the target calls, too.
	good Texts
}

// holds reports whether nothing has changed since. It may be asked of nil.
func (w *watched) holds(version *project.Project, seen map[string]stamp) bool {
	return w != nil && w.version == version && !w.tape.outdated(seen)
}

// examine reads a target, and connects to nothing. Before may be nil.
func (s *Service) examine(version *project.Project, t target, before *watched) *watched {
	w := &watched{at: time.Now(), version: version, fingerprint: version.Fingerprint(t.environment), tape: newTape(version.Definitions)}
	env, err := s.offline(version.With(w.tape.read), t.environment)
	switch {
	case err != nil:
		w.err = err
	case t.isSync:
		w.err = s.Catalog.CheckSync(env, t.file)
	default:
		if mistakes := s.Catalog.NewRunner(env, catalog.Host{}).Validate(t.file).Of(job.Error); len(mistakes) > 0 {
			w.err = mistakes
		}
	}
	kept := keepsakeOf(s.Dir, t.environment, t.file)
	_, absent := os.Stat(job.Folder(version.Definitions).Abs(t.file))
	switch {
	case w.err == nil:
		w.good = w.tape.texts
		s.keep(kept, w.good)
	case errors.Is(absent, fs.ErrNotExist): // whoever removed it does not want it run
	case before != nil && before.good != nil:
		w.good = before.good
	default:
		w.good = kept.load()
	}
	return w
}

// offline is an environment for reading files. Whether a secret can be had is no matter of theirs.
func (s *Service) offline(version *project.Project, environment string) (*project.Environment, error) {
	secrets := secret.NewStore(s.Secrets.LookupEnv)
	secrets.Redactor, secrets.Offline, secrets.Assume = s.Secrets.Redactor, true, secret.Placeholder
	return s.Catalog.Environment(version, environment, secrets)
}

// standing is how a target stands at this moment, whether or not a schedule runs it.
func (s *Service) standing(version *project.Project, t target) *watched {
	w := s.versions.lookup(t)
	if !w.holds(version, map[string]stamp{}) {
		return s.examine(version, t, w)
	}
	return w
}

// lastGoodNote is logged by a run that uses the last good version.
func lastGoodNote(broken error) string {
	return "running the last good version, since the files are now broken: " + broken.Error()
}
