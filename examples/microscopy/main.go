// Microscopy replays the experiment of "Resource- and Message Size-Aware
// Scheduling of Stream Processing at the Edge with application to Realtime
// Microscopy" by Blamey, Sintorn, Hellander and Toor. It prints the makespans of
// that paper's Table I, beside those of better policies and a lower bound.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "microscopy:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	c, err := parseFlags(args, out)
	if err != nil {
		return err
	}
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
