package launch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/project"
)

// Order asks for a run. It has one of File, Schedule and Resume.
type Order struct {
	// File is a job or a sync, as Find takes it.
	File string
	// Schedule is run now, with its environment and variables.
	Schedule string
	// Resume is a job's run to go on with.
	Resume int64

	// Environment is the first if blank.
	Environment string
	// Variables must be declared and public. A grid's value is JSON, as for --var.
	Variables map[string]string
	// Cause is ByAPI or ByQueue, and By names who asks.
	Cause history.Cause
	By    string
	// Key, if set, makes an order that comes again find its run.
	Key string
}

// ErrNotFound says that an order names what the project does not have.
var ErrNotFound = errors.New("there is no")

// Launch queues a run, and gives its ID. An order that is wrong gives a usage error, unless it
// is ByQueue: no one would hear of that, so it becomes a run that has failed.
func (s *Service) Launch(ctx context.Context, order Order) (id int64, isNew bool, err error) {
	request, err := s.requestFor(ctx, order)
	if request.Key = order.Key; err != nil {
		if order.Cause != history.ByQueue || !fault.IsUsage(err) || fault.IsTransient(err) {
			return 0, false, s.redact(err)
		}
		request.Status, request.Message = history.Failed, s.Secrets.Redact(err.Error())
	}
	return s.History.Enqueue(ctx, request)
}

// requestFor says as much as it can even with an error.
func (s *Service) requestFor(ctx context.Context, order Order) (r history.Request, err error) {
	files := s.versions.withPins()
	r.Job, r.Environment, r.Variables, r.Cause, r.LaunchedBy = order.File, order.Environment, order.Variables, order.Cause, order.By
	switch {
	case order.Schedule != "":
		i := slices.IndexFunc(files.schedules, func(o project.Schedule) bool { return o.Name == order.Schedule })
		if i < 0 {
			return r, fault.Usagef("%w schedule %q", ErrNotFound, order.Schedule)
		}
		if len(order.Variables) > 0 {
			return r, fault.Usagef("a schedule has its own variables; launch its job to give others")
		}
		r = requestOf(files.schedules[i])
		if r.LaunchedBy = order.By; r.Kind == history.Follow {
			r.Kind, r.Schedule = history.Sync, ""
		}
		return r, nil
	case order.Resume != 0:
		last, err := s.History.Run(ctx, order.Resume)
		if err != nil {
			return r, err
		}
		if last.Kind != history.Job || last.State == nil {
			return r, fault.Usagef("run %d has no steps to go on from; launch %s again", last.ID, last.Job)
		}
		r.Job, r.Environment, r.ResumedFrom = last.Job, last.Environment, last.ID
	}
	version, environment, err := files.of(r.Environment)
	if err != nil {
		return r, err
	}
	r.Environment = environment
	file, err := Find(version, r.Job)
	if err != nil {
		return r, err
	}
	if r.Job = file; !IsSync(file) && !slices.ContainsFunc(files.schedules, func(o project.Schedule) bool { return o.IsSync && o.File == file }) {
		_, err = s.prepare(ctx, r.Run, r.Variables, catalog.Host{})
		return r, err
	}
	r.Kind, r.Slot, r.Agent = history.Sync, SyncSlot(environment, file), AgentOf(files.schedules, environment, file)
	if len(r.Variables) > 0 {
		return r, fault.Usagef("%s is a sync, which has no variables", file)
	}
	if w := s.standing(version, target{environment, file, true}); w.good == nil || !isUnattended(r.Run) {
		err = w.err
	}
	return r, err
}

// IsSync tells a sync's file from a job's.
func IsSync(file string) bool { return strings.HasSuffix(file, syncExtension) }

const syncExtension = ".sync.yaml"

// extensions are in the order in which they win a name.
var extensions = []string{job.Orchestration.Extension(), job.Transformation.Extension(), syncExtension}

// Find gives the path of a job or a sync from its path, with or without the extension, or from its bare name.
func Find(p *project.Project, name string) (string, error) {
	if err := p.CheckPath(name); err != nil {
		return "", err
	}
	for _, extension := range slices.Concat([]string{""}, extensions) {
		file := path.Clean(name + extension)
		if info, err := os.Stat(filepath.Join(p.Definitions, file)); err == nil && info.Mode().IsRegular() && slices.Contains([]string{".yaml", ".yml"}, path.Ext(file)) {
			return file, p.CheckPath(file)
		}
	}
	all, err := List(p)
	if err != nil {
		return "", err
	}
	for _, extension := range extensions {
		found := slices.DeleteFunc(slices.Clone(all), func(file string) bool { return path.Base(file) != name+extension })
		if len(found) > 1 {
			return "", fault.Usagef("%q may be %s; name it by its path", name, strings.Join(found, " or "))
		} else if len(found) == 1 {
			return found[0], p.CheckPath(found[0])
		}
	}
	names := make([]string, len(all))
	for i, file := range all {
		names[i] = history.JobName(file)
	}
	return "", fault.Usagef("%w job or sync %q in the project%s", ErrNotFound, name, fault.Suggest(history.JobName(name), names))
}

// List gives the paths of the project's jobs and syncs.
func List(p *project.Project) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(p.Definitions), ".", func(file string, entry fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil && file == ".":
			return unreadable
		case unreadable != nil, entry.IsDir() && file != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && slices.ContainsFunc(extensions, func(e string) bool { return strings.HasSuffix(file, e) }):
			files = append(files, file)
		}
		return nil
	})
	return files, err
}
