// Command seed-agents is the server and its command line.
package main

import (
	"os"

	"github.com/seed-agents/seed-agents/app/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
