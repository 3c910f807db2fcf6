package doctor

import (
	"os"
	"os/exec"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// plugins starts none of them: a second copy could disturb one that the server is running.
func (e *exam) plugins() {
	const subject = "plug-in"
	for _, p := range e.Plugins {
		program, err := exec.LookPath(p.Command)
		folder, folderErr := os.Stat(p.Dir)
		switch {
		case err != nil && strings.Contains(p.Command, " "):
			e.fail(subject, p.Name+": "+err.Error(), "give only the program as command, and the rest as args")
		case err != nil:
			e.fail(subject, p.Name+": "+err.Error(), "install it, or give its full path as command")
		case folderErr != nil || !folder.IsDir():
			e.fail(subject, p.Name+": "+p.Dir+" is not a folder", "create it, or correct dir")
		case p.Accounts == nil:
			e.ok(subject, "%s runs %s for all accounts", p.Name, program)
		default:
			e.ok(subject, "%s runs %s for %s", p.Name, program, english.Plural(len(p.Accounts), "account", ""))
		}
	}
}
