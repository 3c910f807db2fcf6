// Command sockets opens many subscribed WebSockets, leaves them idle through the
// server's pings, and then has every one receive a turn. It reports the server's
// peak resident memory, and fails if a socket was lost or the peak is over
// -max-memory-mb. Run it inside the module, on Linux.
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
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
)

type options struct {
	sockets, accounts int
	idle              time.Duration
	maxMemoryMB       int64
	binary            string
}

func main() {
	var o options
	flag.IntVar(&o.sockets, "sockets", 5000, "how many to open")
	flag.IntVar(&o.accounts, "accounts", 500, "accounts that share them, each with one session")
	flag.DurationVar(&o.idle, "idle", 100*time.Second, "how long to leave them; the server pings every 30 s")
	flag.Int64Var(&o.maxMemoryMB, "max-memory-mb", 300, "what the server's resident memory must stay under")
	flag.StringVar(&o.binary, "binary", "", "the server's `file` (default build it)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sockets:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	if o.sockets < 1 || o.accounts < 1 {
		return errors.New("-sockets and -accounts must be positive")
	}
	root, err := os.MkdirTemp("", "seed-agents-sockets-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	if o.binary == "" {
		if o.binary, err = harness.Build(root); err != nil {
			return err
		}
	}
	server := harness.NewServer(o.binary, filepath.Join(root, "data"))
	defer server.KillAll()
	if err := server.Start(); err != nil {
		return err
	}
	model := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("Hello.")), fakemodel.WithoutRecording())
	defer model.Close()
	return measure(ctx, o, server, model.URL, out)
}
