// Command upload sends one large incompressible file to a server in chunks while
// another account chats, reads it back, and reports the server's peak resident
// memory and the chat's latency. It fails if the bytes differ or the peak is over
// -max-memory. With -publish it measures an agent that publishes the file to a
// site instead. Run it inside the module, on Linux.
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
	"regexp"
	"strconv"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

type options struct {
	size, maxMemory  int64
	replica, publish bool
	dir, binary      string
}

func main() {
	o := options{size: 2 << 30, maxMemory: 200e6}
	flag.Func("size", "the file's `size`, in KiB, MiB, GiB or MB (default 2GiB)", sizeInto(&o.size))
	flag.Func("max-memory", "the `size` that the server's resident memory must stay under (default 200MB)", sizeInto(&o.maxMemory))
	flag.BoolVar(&o.replica, "replica", false, "replicate to a folder, and wait for that with every chunk")
	flag.BoolVar(&o.publish, "publish", false, "measure publishing the file to a fake site, which holds all of it in this process")
	flag.StringVar(&o.dir, "dir", "", "the `folder` to keep the data under (default the system's temporary one)")
	flag.StringVar(&o.binary, "binary", "", "the server's `file` (default build it)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "upload:", err)
		os.Exit(1)
	}
}

var sizeText = regexp.MustCompile(`^([1-9]\d{0,8})(KiB|MiB|GiB|MB)$`)

func sizeInto(size *int64) func(string) error {
	return func(text string) error {
		match := sizeText.FindStringSubmatch(text)
		if match == nil {
			return errors.New("give a whole number and a unit, such as 200MiB")
		}
		count, err := strconv.ParseInt(match[1], 10, 64)
		*size = count * map[string]int64{"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "MB": 1e6}[match[2]]
		return err
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	root, err := os.MkdirTemp(o.dir, "seed-agents-upload-")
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
	site := fakesite.New()
	defer site.Close()
	server.Args = append(server.Args, site.Flag())
	defer server.KillAll()
	if err := server.Start(); err != nil {
		return err
	}
	model := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("Hello.")), fakemodel.WithoutRecording())
	defer model.Close()
	report := func(subject, format string, args ...any) {
		_, _ = fmt.Fprintf(out, "%-18s%s\n", subject, fmt.Sprintf(format, args...))
	}
	if o.publish {
		return measurePublishing(ctx, o, server, site, model.URL, report)
	}
	return measure(ctx, o, server, model.URL, report)
}
