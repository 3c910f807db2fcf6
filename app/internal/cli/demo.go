package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/chat"
	"github.com/seed-agents/seed-agents/app/internal/demo"
)

func init() { commands = append(commands, demoCommand) }

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a turn survive the loss of its machine",
		Long: "Start a real server with a replica, begin a turn, kill the server, delete its disk, and\n" +
			"watch a new server finish the turn. The model is a script, so no key or network is\n" +
			"needed. Your settings and data are not used, and nothing is left behind.",
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			// Neither a closed pipe nor a closed terminal may skip the cleaning up.
			signal.Ignore(syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return demo.Run(ctx, chat.NewScreen(os.Stdout, os.Stdout))
		},
	}
}
