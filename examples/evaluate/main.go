// Evaluate scores placements for programs in other languages.
//
// It answers each line of JSON on its standard input with one on its standard
// output, until the input ends. docs/experiments.md is its manual.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/scenariofile"
)

const program cli.Program = "evaluate"

const usage = `Usage: evaluate -scenario FILE [flags]

Scores placements, a line of JSON for a line of JSON, on standard input and output.
  In:  {"assignments": [{"application": "cam", "operator": "detect", "host": "pole"}, ...]}
  Out: {"feasible": true, "excess": 0, "violations": 0, "power_w": 68.93, "applications": [...]}
A placement file, as plan -o writes it, is such a line.

`

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var adjust scenariofile.Flags
	flags := flag.NewFlagSet(string(program), flag.ContinueOnError)
	path := flags.String("scenario", "", "read the scenario from `FILE`: edgesched's YAML or JSON, or an EdgeSimPy dataset")
	list := flags.Bool("list", false, "print the hosts and the operators to place, as JSON, and exit")
	adjust.Define(flags)
	err := cli.Parse(flags, args, usage, stdout)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; the file follows -scenario, and placements come on standard input", flags.Arg(0))
	} else if err == nil && *path == "" {
		err = errors.New("-scenario is required; compare -save FILE writes one")
	}
	return program.Run(stderr, err, func() error {
		s, err := adjust.Read(*path)
		if err != nil {
			return err
		}
		for _, note := range s.Notes {
			program.Say(stderr, "note: "+note)
		}
		problem, err := s.Problem(&adjust.Options)
		if err != nil {
			return err
		}
		if *list {
			return writeList(stdout, problem)
		}
		return serve(problem, stdin, stdout)
	})
}
