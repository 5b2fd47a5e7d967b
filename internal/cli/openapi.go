package cli

import (
	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/server"
)

func (a *app) openAPICommand() *cobra.Command {
	return &cobra.Command{
		Use: "openapi", Short: "Print the OpenAPI document of the server's API", Args: arguments(0, 0, "no arguments"),
		RunE: func(*cobra.Command, []string) error {
			document, err := server.New(server.Config{}).OpenAPI()
			if err != nil {
				return err
			}
			a.reported = true
			_, err = a.Stdout.Write(document)
			return err
		},
	}
}
