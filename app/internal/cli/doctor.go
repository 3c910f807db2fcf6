package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/app/internal/doctor"
)

func init() { commands = append(commands, doctorCommand) }

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, disk, key, database and replica",
		Long: "Check the settings, disk, key, database and replica, and say how to mend each fault.\n" +
			"Run it as the server's user, with the server's flags and variables; the server may be\n" +
			"running. It writes and deletes one small object in the replica. It exits with 1 on a fault.",
		Args: noArguments,
		RunE: examine,
	}
	shareSettings(command, slices.Concat(fileSettings, keySettings, replicaSettings)...)
	return command
}

func examine(command *cobra.Command, _ []string) error {
	out, failures := command.OutOrStdout(), 0
	report := func(f doctor.Finding) {
		_, _ = fmt.Fprintf(out, "%-6s%-16s%s\n", f.Level, f.Subject, f.Text)
		if f.Fix != "" {
			_, _ = fmt.Fprintf(out, "%22sFix: %s\n", "", f.Fix)
		}
		if f.Level == doctor.Fail {
			failures++
		}
	}
	if c, err := config.Load(command.Flags(), config.Getenv); err != nil {
		report(doctor.Finding{Level: doctor.Fail, Subject: "settings", Text: err.Error(), Fix: "correct it; `seed-agents --help` lists the settings"})
	} else {
		ctx, stop := untilSignal(command)
		defer stop()
		doctor.Examine(ctx, c, report)
	}
	if failures > 0 {
		return fmt.Errorf("%d of the checks failed", failures)
	}
	_, err := fmt.Fprintln(out, "All is well.")
	return err
}
