// Compare runs placers on a scenario, or on many, and reports how they fare.
//
// With no arguments it generates a scenario like the Lapse paper's and prints a
// table. docs/experiments.md is its manual, and -help lists the flags.
package main

import (
	"context"
	"io"
	"os"

	"github.com/edgesched/edgesched/examples/internal/cli"
)

const program cli.Program = "compare"

func main() { os.Exit(run(cli.Interruptible(), os.Args[1:], os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout)
	return program.Run(stderr, err, func() error { return (&command{c, stdout, stderr}).run(ctx) })
}
