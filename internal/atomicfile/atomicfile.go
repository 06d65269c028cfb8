// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write is [os.WriteFile], except that a failure, such as a full disk, leaves the file as it was.
// A symbolic link is followed, and a pipe, a device or the standard output is written in place.
func Write(path string, content []byte) error {
	old, _ := os.Stat(path)
	if stdout, err := os.Stdout.Stat(); err == nil && os.SameFile(old, stdout) {
		_, err := os.Stdout.Write(content) // Replacing its file would lose all else that is printed.
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o666)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := replace(path, old, content); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func replace(path string, old fs.FileInfo, content []byte) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return errors.Unwrap(err) // The draft's name would mean nothing to a user.
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // After the rename it is gone.
	_, err = draft.Write(content)
	if err := errors.Join(errors.Unwrap(err), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
