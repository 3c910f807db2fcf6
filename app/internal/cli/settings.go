package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/config"
)

var (
	fileSettings    = []string{"data-dir", "db-path"}
	replicaSettings = []string{"replica-url", "litestream-config"}
	keySettings     = []string{"master-key-file", "master-key-command", "previous-master-keys-file"}
)

// shareSettings lets a command take every setting of the server, so that it works
// with the server's own command line, and lists the shown ones in its help.
func shareSettings(command *cobra.Command, shown ...string) {
	config.AddFlags(command.Flags())
	standardHelp := command.HelpFunc()
	command.SetHelpFunc(func(asked *cobra.Command, args []string) {
		standardHelp(asked, args)
		_, _ = io.WriteString(asked.OutOrStdout(), config.Help(shown...))
	})
}

// loadReplicaConfig is loadConfig for a command that needs a replica.
func loadReplicaConfig(command *cobra.Command) (*config.Config, error) {
	c, err := loadConfig(command)
	if err == nil && c.Replica.URL == "" {
		err = usageError{errors.New("no replica is named: give --replica-url or --litestream-config, or run this with the server's variables")}
	}
	return c, err
}
