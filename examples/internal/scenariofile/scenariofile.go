// Package scenariofile gives the programs one way to load a scenario, and one set of flags to adjust it.
package scenariofile

import (
	"bufio"
	"bytes"
	"cmp"
	"flag"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// Flags are those with which every program adjusts a scenario.
type Flags struct {
	Model   latency.Model     // nil leaves it to the scenario
	Margin  *placement.Margin // likewise
	Options placement.Options // for [scenario.Scenario.Problem]
}

// Define adds -margin, -switch-off and, unless the program has set the Model itself, -model.
func (f *Flags) Define(flags *flag.FlagSet) {
	const (
		margin = "keep the SLAs also with all rates and all work higher by this `PERCENT`, such as 10%; " +
			"rate=30% raises only the rates (default: the file's, or else none)"
		model = "the `MODEL` of latency: queueing, or paper, in which nothing waits (default: the scenario's)"
	)
	flags.BoolVar(&f.Options.SwitchOffEmptyHosts, "switch-off", false, "hosts without operators draw no power")
	flags.Func("margin", margin, func(text string) error {
		parsed, err := placement.ParseMargin(text)
		f.Margin = &parsed
		return err
	})
	if f.Model == nil {
		flags.Func("model", model, func(name string) (err error) {
			f.Model, err = latency.Named(name)
			return err
		})
	}
}

// Apply gives a scenario the model and the margin that the flags ask for.
func (f *Flags) Apply(s *scenario.Scenario) {
	s.Latency, s.Margin = cmp.Or(f.Model, s.Latency), *cmp.Or(f.Margin, &s.Margin)
}

// Read reads a scenario, applies the flags and checks it.
func (f *Flags) Read(path string) (*scenario.Scenario, error) {
	s, err := scenario.ReadFile(path)
	if _, unopened := err.(*fs.PathError); unopened { //nolint:errorlint // Only the scenario's own path speaks for itself.
		return nil, err
	}
	if err == nil {
		f.Apply(s)
		_, err = s.Problem(&f.Options)
	}
	if err != nil {
		return nil, fileError{path, err}
	}
	return s, nil
}

// Read is [Flags.Read] for a program without these flags. A model that is not nil replaces the file's.
func Read(path string, model latency.Model) (*scenario.Scenario, error) {
	return (&Flags{Model: model}).Read(path)
}

// Logs returns the files that a scenario's sources replay, which no output may replace.
func Logs(s *scenario.Scenario) (paths []string) {
	apps := slices.Clone(s.Applications)
	for _, change := range s.Timeline {
		if change.Deployed != nil {
			apps = append(apps, *change.Deployed)
		}
	}
	for _, app := range apps {
		for _, source := range app.Sources {
			if source.Trace != nil {
				paths = append(paths, source.Trace.Recording().Origin.File)
			}
		}
	}
	return paths
}

// Open calls read on a file, and puts the file's name before each line of an error.
func Open(path string, read func(*bufio.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	if err := read(bufio.NewReader(file)); err != nil {
		return fileError{path, err}
	}
	return nil
}

type fileError struct {
	path string
	err  error
}

func (e fileError) Unwrap() error { return e.err }
func (e fileError) Error() string {
	return e.path + ": " + strings.ReplaceAll(e.err.Error(), "\n", "\n"+e.path+": ")
}

// IsXML reports whether a file begins with a tag. Pipes have no name to tell by.
func IsXML(r *bufio.Reader) bool {
	start, _ := r.Peek(r.Size())               // Reading meets any error again.
	const before = " \t\r\n\x00\ufeff\xff\xfe" // space and byte order marks, in UTF-8 or UTF-16
	return bytes.HasPrefix(bytes.TrimLeft(start, before), []byte("<"))
}
