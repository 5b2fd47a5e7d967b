package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/project"
)

// environment loads the project and environment that the flags name.
func (a *app) environment() (*project.Environment, error) {
	p, err := project.Load(a.absolute(a.projectDir))
	if err != nil {
		return nil, err
	}
	return a.environmentOf(p, a.environmentName)
}

func (a *app) environmentOf(p *project.Project, name string) (*project.Environment, error) {
	return a.catalog.Environment(p, name, a.secrets)
}

// runningEnvironment is environmentOf for a command that changes data, and so keeps to the commit that the environment is pinned to.
func (a *app) runningEnvironment(p *project.Project, name string) (*project.Environment, error) {
	name = cmp.Or(name, p.EnvironmentNames()[0])
	version, err := p.For(name)
	if err != nil {
		return nil, err
	}
	if version != p {
		a.console.Notice(fmt.Sprintf("using commit %.12s, to which %s is pinned", version.Commit, name))
	}
	return a.environmentOf(version, name)
}

// absolute resolves a path on the command line.
func (a *app) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.Dir, path)
}

// locate finds a file named on the command line: in the working directory, or
// failing that in the project.
func (a *app) locate(env *project.Environment, path string) string {
	nearest := a.absolute(path)
	if within, err := filepath.Rel(env.Project.Dir, nearest); err == nil && filepath.IsLocal(within) {
		nearest = filepath.Join(env.Project.Definitions, within)
	}
	for _, candidate := range []string{nearest, filepath.Join(env.Project.Definitions, path)} {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return nearest
}

// arguments accepts from least to most arguments. Unlike cobra's checks, it
// says what is wanted and repeats nothing that was typed.
func arguments(least, most int, wanted string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s takes %s", command.Name(), wanted)
		}
		return nil
	}
}

// shieldComments keeps SQL that opens with a comment from being read as a flag.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		if shielded[i] = arg; strings.HasPrefix(arg, "-- ") {
			shielded[i] = " " + arg
		}
	}
	return shielded
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range root.Commands() {
		names = append(names, command.Name())
	}
	return fmt.Errorf("unknown command %q (the nearest is %s)", args[0], fault.Nearest(args[0], names))
}

func suggestFlag(command *cobra.Command, err error) error {
	if !command.HasParent() {
		// The flags of a mistyped command are not the mistake.
		if err := unknownCommand(command, command.Flags().Args()); err != nil {
			return err
		}
	}
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	// What follows a single dash may be a password, as in mysql's -pSECRET.
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("unknown flag -%s: flags start with two dashes", unknown.GetSpecifiedName())
	}
	name := "--" + unknown.GetSpecifiedName()
	return fmt.Errorf("unknown flag %s (the nearest is %s)", name, fault.Nearest(name, names))
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine writes a command for the user to paste into a shell. It keeps
// this run's project and environment.
func (a *app) commandLine(args ...string) string {
	if a.projectDir != "" {
		args = append(args, "--project", a.projectDir)
	}
	if a.environmentName != "" {
		args = append(args, "--env", a.environmentName)
	}
	line := a.Program
	for _, arg := range args {
		line += " " + shellQuote(arg)
	}
	return line
}

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
