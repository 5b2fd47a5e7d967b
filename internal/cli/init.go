package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/project"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project",
		Args:  arguments(0, 1, "at most one folder"),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.projectDir = args[0]
			}
			dir := a.absolute(a.projectDir)
			written, err := project.Init(dir)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(struct {
					outcome
					Dir     string   `json:"dir"`
					Written []string `json:"written"`
				}{outcomeOf(nil), dir, orEmpty(written)})
			case !slices.Contains(written, project.FileName):
				a.printf("%s is a project already; nothing was changed.\n", dir)
			default:
				a.printf("Wrote %s in %s.\n\nPut your database's URL in %s, then:\n  export MILLRACE_SECRET_SOURCE_PASSWORD=...\n  %s\n  %s\n",
					strings.Join(written, ", "), dir, project.FileName,
					a.commandLine("check", project.StarterSync), a.commandLine("sync", project.StarterSync))
			}
			return nil
		},
	}
}
