package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/job/jobtext"
)

// editedFile is printed by --json: keys may be added, never changed.
type editedFile struct {
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	Message string `json:"message"`

	absolute string
	original []byte
	job      *job.Job
}

func (a *app) editCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "edit JOB...",
		Short: "Set a component's parameters in job files",
		Long: "Sets parameters of a component in job files, or in all those in folders, and changes\n" +
			"no other line. After a mistake in any file, none is saved.",
		Args: arguments(1, math.MaxInt, "job files, or folders of them"),
	}
	component := command.Flags().String("component", "", "the component's `NAME`; files without it are passed over")
	settings := command.Flags().StringArray("set", nil, "set a parameter to a text, as `KEY=VALUE`; may be repeated")
	command.RunE = func(_ *cobra.Command, args []string) error {
		for _, setting := range *settings {
			if strings.Index(setting, "=") < 1 {
				return fault.Usagef("--set takes KEY=VALUE")
			} else if *component == "" {
				return fault.Usagef("--set needs --component NAME")
			}
		}
		files, err := a.openJobFiles(args)
		if err != nil {
			return err
		}
		if *component != "" {
			if err := a.setParameters(files, *component, *settings); err != nil {
				return fault.Usagef("%w", err)
			}
		}
		return a.saveJobFiles(files)
	}
	return command
}

func (a *app) openJobFiles(args []string) ([]*editedFile, error) {
	env, err := a.environment()
	if err != nil {
		return nil, err
	}
	paths, err := a.filesIn(env, args, job.Orchestration.Extension(), job.Transformation.Extension())
	if err != nil {
		return nil, err
	}
	folder := job.Folder(env.Project.Dir)
	var files []*editedFile
	for _, path := range paths {
		// The bytes come first, so that saving notices any change after them.
		original, unread := os.ReadFile(folder.Abs(path))
		j, err := folder.ReadJob(path)
		if err := cmp.Or(err, unread); err != nil {
			return nil, fault.Usagef("%w", err)
		}
		files = append(files, &editedFile{Path: path, absolute: folder.Abs(path), original: original, job: j})
	}
	return files, nil
}

// setParameters edits the jobs in memory.
func (a *app) setParameters(files []*editedFile, component string, settings []string) (err error) {
	if !slices.ContainsFunc(files, func(f *editedFile) bool { return f.job.Component(component) != nil }) {
		if _, err = files[0].job.Find(component); len(files) > 1 {
			err = fmt.Errorf("none of the %d files has the component: %w", len(files), err)
		}
		return err
	}
	specs := a.catalog.Components.Specs()
	for _, file := range files {
		if file.job.Component(component) == nil {
			file.Message = "no such component"
			continue
		}
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			if file.job, err = file.job.WithParameter(specs, component, key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// saveJobFiles goes on after a file that cannot be written, and reports on each.
func (a *app) saveJobFiles(files []*editedFile) (err error) {
	var changed int64
	for _, file := range files {
		saved, failure := jobtext.Save(file.absolute, file.original, file.job.Node)
		state := "unchanged"
		if failure != nil {
			file.Message = "not saved"
			err = errors.Join(err, fmt.Errorf("save %s: %w", file.Path, failure))
		} else if file.Changed = !bytes.Equal(saved, file.original); file.Changed {
			state = "changed"
			changed++
		}
		if !a.json {
			a.printf("%s: %s\n", visible(file.Path), strings.TrimSuffix(state+": "+file.Message, ": "))
		}
	}
	if a.json {
		return errors.Join(err, a.printJSON(struct {
			outcome
			Files []*editedFile `json:"files"`
		}{outcomeOf(err), files}))
	}
	a.printf("%s, %d changed.\n", count(int64(len(files)), "file"), changed)
	return err
}
