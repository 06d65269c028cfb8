package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/internal/atomicfile"
)

// Path returns the setter of a flag that names a file or a folder.
func Path(into *string) func(string) error {
	return func(text string) error {
		if text == "" || strings.HasPrefix(text, "-") {
			return errors.New("want a path; start it with ./ if it begins with a hyphen")
		}
		*into = text
		return nil
	}
}

// WriteFile writes a file whole or not at all. It does nothing for an empty path, which is a
// flag that was not given.
func WriteFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, content.Bytes())
}

// errOverwrite is a mistake in the flags, though it may show only once the inputs are read.
var errOverwrite = errors.New("would overwrite")

// CheckOutputs refuses, before any long work, an output that cannot be written, or that is one
// of the inputs or another output. It changes no file, and skips empty paths.
func CheckOutputs(inputs []string, outputs ...string) error {
	for i, path := range outputs {
		info, _ := os.Stat(path)
		isIt := func(other string) bool {
			otherInfo, _ := os.Stat(other)
			return os.SameFile(info, otherInfo)
		}
		switch {
		case path == "" || info != nil && !info.Mode().IsRegular() && !info.IsDir():
			continue // A pipe or a device loses nothing, and closing a pipe would end it for its reader.
		case slices.ContainsFunc(inputs, isIt):
			return fmt.Errorf("the output %s %w an input", path, errOverwrite)
		case slices.ContainsFunc(outputs[:i], isIt):
			return fmt.Errorf("the output %s %w another output", path, errOverwrite)
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		file.Close() //nolint:errcheck // Nothing was written.
		// A new file stays until all are checked, so that another name for it is found out.
		if created, err := filepath.EvalSymlinks(path); info == nil && err == nil {
			defer os.Remove(created) //nolint:errcheck // It is empty.
		}
	}
	return nil
}
