package cli_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/edgesched/edgesched/examples/internal/cli"
)

func TestFailedWorkLeavesFilesAsTheyWere(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("old", []byte("kept"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"old", "new"} {
		if err := cli.CheckOutputs(nil, path); err != nil {
			t.Error(err)
		}
		if cli.WriteFile(path, func(io.Writer) error { return errors.New("failed") }) == nil {
			t.Errorf("writing %s hid the error", path)
		}
	}
	files, _ := filepath.Glob("*")
	if content, _ := os.ReadFile("old"); string(content) != "kept" || len(files) != 1 {
		t.Errorf("old holds %q, and the files are %v", content, files)
	}
}

func TestCheckOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("log.csv", []byte("kept"), 0o600), os.Link("log.csv", "alias")); err != nil {
		t.Fatal(err)
	}
	absolute, _ := filepath.Abs("new")
	for _, c := range []struct {
		outputs []string
		status  int
	}{
		{[]string{"", "", "new", "other"}, 0},
		{[]string{os.DevNull, os.DevNull}, 0},
		{[]string{"absent/file"}, 1},
		{[]string{"."}, 1},
		{[]string{"new", "./log.csv"}, 2},
		{[]string{"alias"}, 2},
		{[]string{"new", absolute}, 2},
	} {
		status := cli.Program("demo").Run(io.Discard, nil, func() error { return cli.CheckOutputs([]string{"", "log.csv"}, c.outputs...) })
		if files, _ := filepath.Glob("*"); status != c.status || len(files) != 2 {
			t.Errorf("%q: the status is %d, want %d; the files are %v", c.outputs, status, c.status, files)
		}
	}
}
