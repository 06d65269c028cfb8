package durable_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
)

func TestCommitFlushesTheContentBeforeItsNameAndEveryFolderAfter(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a folder cannot be flushed")
	}
	top := t.TempDir()
	var flushed []string
	durable.Sync = func(f *os.File) error {
		_, err := os.Stat(filepath.Join(top, "root/a/b"))
		flushed = append(flushed, fmt.Sprint(strings.TrimPrefix(f.Name(), top), " ", err == nil))
		return nil
	}
	defer func() { durable.Sync = (*os.File).Sync }()
	must(t, durable.MkdirAll(filepath.Join(top, "root/a"), 0o777))
	root, err := os.OpenRoot(filepath.Join(top, "root"))
	must(t, err)
	defer func() { must(t, root.Close()) }()
	draft, err := durable.NewDraft(root, "draft", 0o666)
	must(t, err)
	must(t, draft.Commit("a/b", durable.RenameIfFree))
	if diff := cmp.Diff([]string{" false", "/root false", "/root/draft false", "/root/a true", "/root true"}, flushed); diff != "" {
		t.Error(diff)
	}

	draft, err = durable.NewDraft(root, "draft", 0o666)
	must(t, err)
	if err := draft.Commit("a/b", durable.RenameIfFree); !errors.Is(err, fs.ErrExist) {
		t.Errorf("over a file: got %v", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
