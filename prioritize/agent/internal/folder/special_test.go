//go:build linux || darwin

package folder

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"
)

func TestLinksAndPipesAreNeitherFollowedNorOpened(t *testing.T) {
	dir, elsewhere := create(t, "a"), create(t, "b")
	if err := errors.Join(os.Symlink(dir, dir+"/loop"), os.Symlink(elsewhere+"/b", dir+"/out"),
		syscall.Mkfifo(dir+"/pipe", 0o600), os.Symlink(dir, elsewhere+"/root")); err != nil {
		t.Fatal(err)
	}
	f, l, names := scan(t, elsewhere+"/root")
	slices.Sort(l.Special)
	if !slices.Equal(names, []string{"a"}) || !slices.Equal(l.Special, []string{"loop", "out", "pipe"}) {
		t.Fatalf("got files %q and special files %q", names, l.Special)
	}

	if err := os.Rename(dir+"/pipe", dir+"/a"); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Open(l.Files[0]); !errors.Is(err, ErrChanged) {
		t.Errorf("opening a file that has become a pipe: got %v", err)
	}
}
