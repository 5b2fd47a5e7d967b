package metl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/millrace/millrace/internal/bounded"
	"github.com/millrace/millrace/internal/job"
)

// gitRoot is the folder that holds the jobs of a Git repository.
const gitRoot = "ROOT"

var (
	extensions   = []string{".json", ".melt", ".orchestration", ".transformation"}
	errNotExport = errors.New("it holds no Matillion ETL job; name a JSON export, a .melt file or a Git folder")
)

// readPath reads a file, or every export below a folder.
func (im *importer) readPath(path string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		im.note(path, im.readFile(path, filepath.Dir(path)))
		return
	}
	found := false
	err := filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		extension := strings.ToLower(filepath.Ext(file))
		switch {
		case err != nil:
			im.note(file, err)
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "__MACOSX"):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains(extensions, extension):
			// Repositories hold JSON of all sorts.
			if err := im.readFile(file, path); extension != ".json" || !errors.Is(err, errNotExport) {
				im.note(file, err)
				found = true
			}
		}
		return nil
	})
	if err != nil || !found {
		im.note(path, cmp.Or(err, errNotExport))
	}
}

// note records how the reading of a file went.
func (im *importer) note(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%w; check the path", pathErr.Err)
	}
	if err != nil {
		im.report.Failed = append(im.report.Failed, Failure{Path: path, Message: err.Error()})
	}
}

func (im *importer) readFile(path, top string) error {
	if im.seen[path] {
		return nil
	}
	im.seen[path] = true
	var file exportFile
	if err := decodeFile(path, &file); err != nil {
		return err
	}
	before := len(im.jobs)
	if file.Job != nil {
		im.addGitJob(path, top, file)
	}
	im.addExportedJobs(path, file)
	for _, object := range file.Objects {
		if object.Metadata != nil {
			im.addShared(path, *object.Metadata, object.OrchestrationJobs, object.TransformationJobs)
		} else {
			folders := object.Path
			if len(folders) > 0 && folders[0] == gitRoot {
				folders = folders[1:]
			}
			im.add(&found{origin: path, kind: kindNamed(object.Info.Type), folders: folders, jobInfo: object.Info, old: object.JobObject})
		}
	}
	if len(im.jobs) == before && file.JobsTree == nil {
		return errNotExport
	}
	im.report.Files++
	im.addPlatform(string(cmp.Or(file.DBEnvironment, file.Environment)))
	im.variables = append(im.variables, file.Variables...)
	im.environments = append(im.environments, file.Environments...)
	return nil
}

// decodeFile repeats nothing of the file in an error: it may hold passwords.
func decodeFile(path string, into any) error {
	data, err := bounded.ReadFile(path, largestExport)
	if errors.As(err, new(bounded.TooLarge)) {
		return fmt.Errorf("%w; export the project folder by folder, and name all the files", err)
	} else if err != nil {
		return err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil || !utf8.Valid(data) {
		return errors.New("it is not UTF-8 text; unpack it if it is an archive, or save it as UTF-8")
	}
	hasComponents := bytes.Contains(data, []byte(`"implementationID"`))
	if err := checkShape(data); err != nil && hasComponents {
		return err
	} else if err != nil {
		return errNotExport
	}
	err = json.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return fmt.Errorf("line %d: it is not JSON, or is cut short; export it again", line)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if !hasComponents {
			return errNotExport
		}
		return fmt.Errorf("the key %q holds another kind of value than in a Matillion ETL export; export it again", mismatch.Field)
	}
	return err
}

func kindNamed(name string) job.Kind {
	if strings.EqualFold(name, string(job.Transformation)) {
		return job.Transformation
	}
	return job.Orchestration
}

func (im *importer) add(f *found) {
	if f.old != nil {
		im.jobs = append(im.jobs, f)
	}
}

func (im *importer) addPlatform(name string) {
	if name = strings.ToLower(name); name != "" && !slices.Contains(im.platforms, name) {
		im.platforms = append(im.platforms, name)
	}
}

// addGitJob takes a job's folders from below ROOT, or else from below the folder given.
func (im *importer) addGitJob(path, top string, file exportFile) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == gitRoot {
			top = dir
			break
		}
	}
	if !im.seen[top] {
		im.seen[top] = true
		var build exportFile
		if decodeFile(filepath.Join(filepath.Dir(top), ".build_version"), &build) == nil {
			im.addPlatform(string(build.Environment))
		}
	}
	extension := filepath.Ext(path)
	f := &found{origin: top, kind: kindNamed(cmp.Or(file.Info.Type, strings.TrimPrefix(extension, "."))), jobInfo: file.Info, old: file.Job}
	f.Name = cmp.Or(f.Name, strings.TrimSuffix(filepath.Base(path), extension))
	if inside, err := filepath.Rel(top, filepath.Dir(path)); err == nil && inside != "." {
		f.folders = strings.Split(inside, string(filepath.Separator))
	}
	im.add(f)
}

func (im *importer) addExportedJobs(path string, file exportFile) {
	listed := map[int64]found{}
	var walk func(folder, []string)
	walk = func(f folder, folders []string) {
		for _, info := range f.Jobs {
			listed[info.ID] = found{folders: folders, jobInfo: info}
		}
		for _, child := range f.Children {
			walk(child, append(slices.Clone(folders), child.Name))
		}
	}
	if file.JobsTree != nil {
		walk(*file.JobsTree, nil)
	}
	eachJob(file.OrchestrationJobs, file.TransformationJobs, func(kind job.Kind, _ string, old *oldJob) {
		f := listed[old.ID]
		f.origin, f.kind, f.old = path, kind, old
		f.Name = cmp.Or(f.Name, old.Name, fmt.Sprintf("job %d", old.ID))
		im.add(&f)
	})
}

func eachJob(orchestrations, transformations keyed[*oldJob], visit func(kind job.Kind, key string, old *oldJob)) {
	for i, e := range slices.Concat(orchestrations, transformations) {
		kind := job.Orchestration
		if i >= len(orchestrations) {
			kind = job.Transformation
		}
		if e.value != nil {
			visit(kind, e.key, e.value)
		}
	}
}
