// Microscopy replays the experiment of "Resource- and Message Size-Aware
// Scheduling of Stream Processing at the Edge with application to Realtime
// Microscopy" by Blamey, Sintorn, Hellander and Toor. It prints the makespans of
// that paper's Table I, beside those of better policies and a lower bound.
//
// docs/prioritize.md is its manual, and -help lists the flags.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit status: 1 if anything failed, and 2 for bad flags.
func run(args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "microscopy: %s\nmicroscopy: -help lists the flags\n", printable(err.Error()))
		return 2
	}
	if err := c.run(stdout); err != nil {
		fmt.Fprintln(stderr, "microscopy:", printable(err.Error()))
		return 1
	}
	return 0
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
		err = writeJSON(out, results)
	} else {
		err = writeTable(out, e, results)
	}
	if err != nil || c.plotDir == "" {
		return err
	}
	return plotAll(c.plotDir, e, results, c.plotPolicy)
}
