// Microscopy replays the experiment of "Resource- and Message Size-Aware
// Scheduling of Stream Processing at the Edge with application to Realtime
// Microscopy" by Blamey, Sintorn, Hellander and Toor. It prints the makespans of
// that paper's Table I, beside those of better policies and a lower bound.
//
// docs/prioritize.md is its manual, and -help lists the flags.
package main

import (
	"io"
	"os"

	"github.com/edgesched/edgesched/examples/internal/cli"
)

const program cli.Program = "microscopy"

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout)
	return program.Run(stderr, err, func() error { return c.run(stdout) })
}

func (c *config) run(out io.Writer) error {
	e, err := c.experiment()
	if err != nil {
		return err
	}
	results, err := e.results()
	if err != nil {
		return err
	}
	if c.json {
		err = writeJSON(out, e, results)
	} else {
		err = writeTable(out, e, results)
	}
	if err != nil || c.plotDir == "" {
		return err
	}
	return plotAll(c.plotDir, e, results, c.plotPolicy)
}
