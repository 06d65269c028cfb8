//go:build unix

package gateway

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestNoStoreIsMadeOnAnotherFileSystem(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	k, err := newLocation(dir)
	if err != nil {
		t.Fatal(err)
	}
	k.volume.Sys().(*syscall.Stat_t).Dev++ // As if it had been on a volume that is now unmounted.
	if err := errors.Join(os.RemoveAll(dir), k.close()); err != nil {
		t.Fatal(err)
	}
	_, _, err = k.current()
	if _, made := os.Stat(dir); !errors.Is(err, ErrStoreLost) || !errors.Is(made, fs.ErrNotExist) {
		t.Errorf("got %v, and for the folder %v", err, made)
	}
}
