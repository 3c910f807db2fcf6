// Command execute measures what running code costs. Run it inside the module, on
// Linux with bubblewrap:
//
//	execute overhead   a call of `true`, beside bare bubblewrap
//	execute files      the same with many unchanged files in memory
//	execute commit     chat's latency while a call's large changes are saved
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

type options struct {
	calls, files, mib int
	replica           bool
	dir, binary       string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "execute:", err)
		os.Exit(1)
	}
}

var commands = map[string]struct {
	measure  func(*rig) error
	defaults options
}{
	"overhead": {(*rig).overhead, options{calls: 201}},
	"files":    {(*rig).overhead, options{calls: 51, files: 20_000}},
	"commit":   {(*rig).commit, options{calls: 200, files: 8, mib: 1024}},
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	if len(args) == 0 || commands[args[0]].measure == nil {
		return errors.New("name a measurement: overhead, files or commit")
	}
	o, flags := commands[args[0]].defaults, flag.NewFlagSet(args[0], flag.ContinueOnError)
	flags.IntVar(&o.calls, "calls", o.calls, "how many calls to time, or for commit, quiet turns")
	flags.IntVar(&o.files, "files", o.files, "how many files the code writes")
	flags.IntVar(&o.mib, "mib", o.mib, "their size together (default 100 bytes each)")
	flags.BoolVar(&o.replica, "replica", false, "replicate to a folder")
	flags.StringVar(&o.dir, "dir", "", "the `folder` to keep the data under (default the system's temporary one)")
	flags.StringVar(&o.binary, "binary", "", "the server's `file` (default build it)")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	if o.calls < 1 || o.files < 0 || o.mib < 0 {
		return errors.New("-calls must be positive, and -files and -mib cannot be negative")
	}

	root, err := os.MkdirTemp(o.dir, "seed-agents-execute-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	if root, err = filepath.Abs(root); err != nil {
		return err
	}
	if o.binary == "" {
		if o.binary, err = harness.Build(root); err != nil {
			return err
		}
	}
	server := harness.NewServer(o.binary, filepath.Join(root, "data"))
	if o.replica {
		server.Args = []string{"--replica-url=file://" + filepath.Join(root, "replica")}
		server.Env = []string{"SEED_AGENTS_MASTER_KEY=" + secrets.GenerateKey()}
	}
	defer server.KillAll()
	if err := server.Start(); err != nil {
		return err
	}
	model := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("Hello.")), fakemodel.WithoutRecording())
	defer model.Close()
	return commands[args[0]].measure(&rig{o, ctx, server, model.URL, out})
}
