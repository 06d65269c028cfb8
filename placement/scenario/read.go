package scenario

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/edgesched/edgesched/placement/scenario/internal/jsondoc"
)

const maxFileSize = 256 << 20

// Read reads a scenario of at most 256 MiB, in this package's format or as an
// EdgeSimPy dataset with stream fields, whose things are named by their ids.
//
// It reports what is wrong with the file, by line and column. What is wrong
// with the scenario, such as a cycle, is for [Scenario.Problem] to find. For a
// dataset without stream fields, the error wraps [ErrNoStreamFields].
func Read(r io.Reader) (*Scenario, error) {
	root, isDataset, err := parse(r)
	switch {
	case err != nil:
		return nil, err
	case isDataset:
		return readDataset(root)
	}
	return decode(root)
}

// parse reads a file and tells the two formats apart.
func parse(r io.Reader) (root *jsondoc.Object, isDataset bool, err error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, false, err
	}
	if len(text) > maxFileSize {
		return nil, false, fmt.Errorf("the file is larger than the limit of %d MiB", maxFileSize>>20)
	}
	value, err := jsondoc.Parse(text)
	if err != nil {
		return nil, false, err
	}
	// The probe is an object of its own, to keep these names out of later messages.
	switch probe := value.Object(); {
	case probe.Optional("NetworkSwitch").Present():
		return probe, true, nil
	case probe.Optional("version").Present(), probe.Optional("switches").Present():
		return value.Object(), false, nil
	}
	return nil, false, errors.New(`unknown format: expected a scenario, which is an object with "version", "switches", ` +
		`"hosts" and "applications", or an EdgeSimPy dataset, which has "NetworkSwitch" and "NetworkLink"`)
}
