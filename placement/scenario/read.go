package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/edgesched/edgesched/placement/scenario/internal/document"
)

const maxFileSize = 256 << 20

var errUnknownFormat = errors.New(`unknown format: expected a scenario (YAML or JSON with "version" and "switches"), ` +
	`an EdgeSimPy dataset (JSON with "NetworkSwitch" and "NetworkLink") or, as a network alone, GraphML`)

// ErrXML is the error for a file that may be a network for package graphml.
var ErrXML = errors.New("this is XML; a scenario is edgesched's YAML or JSON or an EdgeSimPy dataset, and GraphML holds only a network")

// Read reads a scenario in this package's format, as JSON of up to 256 MiB or YAML
// of up to 8 MiB, or an EdgeSimPy dataset with stream fields, whose things are
// named by their ids. It opens no files, so a scenario whose traces are in files
// needs [ReadFile].
//
// It reports what is wrong with the file, such as a missing unit or an unknown name, by
// line and column. What is wrong with the scenario, such as a cycle, is for
// [Scenario.Problem] to find. For a dataset without stream fields, the error wraps
// [ErrNoStreamFields].
func Read(r io.Reader) (*Scenario, error) { return read(r, "") }

// ReadFile is [Read] for a path. It also loads the CSV files that the sources
// name, from the scenario's folder: each once, and of up to 20 million rows. A
// scenario may name any file, so give one that you do not trust to Read.
func ReadFile(path string) (*Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	return read(file, path)
}

// read takes an empty path for a scenario that is not in a file.
func read(r io.Reader, path string) (*Scenario, error) {
	root, isDataset, err := parse(r, path)
	if err != nil {
		return nil, err
	}
	if isDataset {
		return readDataset(root)
	}
	s, file, err := decode(root)
	if err != nil {
		return nil, err
	}
	for _, log := range file.logs {
		if err := log.load(path); err != nil {
			file.Add(log.field, "%s: %v", log.name(), err)
		}
		s.Notes = append(s.Notes, log.notes...)
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// parse reads a file and tells a scenario from a dataset.
func parse(r io.Reader, path string) (root *document.Node, isDataset bool, err error) {
	root, err = parseText(r, path)
	has := func(name string) bool { return root.Field(name) != nil }
	if isDataset = has("NetworkSwitch"); err == nil && !isDataset && !has("switches") && (!has("version") || !has("applications")) {
		err = errUnknownFormat
	}
	return root, isDataset, err
}

// parseText takes a file for JSON if it begins with a brace, or with a comment that
// neither format has, and is not named as YAML.
func parseText(r io.Reader, path string) (*document.Node, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	start, extension := bytes.TrimSpace(text), strings.ToLower(filepath.Ext(path))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileSize:
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", maxFileSize>>20)
	case bytes.HasPrefix(start, []byte("<")):
		return nil, ErrXML
	case (bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("//"))) && extension != ".yaml" && extension != ".yml":
		return document.ParseJSON(string(text))
	}
	return document.ParseYAML(text)
}
