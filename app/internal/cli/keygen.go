package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/schema/secrets"
)

func init() { commands = append(commands, keygenCommand) }

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen",
		Short: "Print a new master key",
		Long: "Print a new master key, for SEED_AGENTS_MASTER_KEY. Keep a copy away from the server:\n" +
			"a restored database cannot be opened without it.",
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), secrets.GenerateKey())
			return err
		},
	}
}
