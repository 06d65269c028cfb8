// Package durable writes files so that they appear whole or not at all, and survive a loss of power.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
)

// Sync is the one call that waits for the disk. Tests replace it, to see what is flushed and when.
var Sync = (*os.File).Sync

// A Draft is a file that is written under a temporary name.
type Draft struct {
	*os.File // Nil for a second name of a file that exists.
	Root     *os.Root
	Path     string // Within Root. Empty once the draft is renamed or discarded.
}

// NewDraft creates a draft, in place of any that a crash has left under that name.
func NewDraft(root *os.Root, name string, perm fs.FileMode) (*Draft, error) {
	_ = root.Remove(name) // If it stays, creating it fails.
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	return &Draft{file, root, name}, err
}

// Commit flushes the content, gives it its name by rename, which is [os.Root.Rename]
// or [RenameIfFree], and flushes that name.
func (d *Draft) Commit(name string, rename func(root *os.Root, from, to string) error) error {
	if d.File != nil {
		if err := errors.Join(Sync(d.File), d.Close()); err != nil {
			return err
		}
	}
	if err := rename(d.Root, d.Path, name); err != nil {
		return err
	}
	d.Path = ""
	return FlushNames(d.Root, name)
}

// Discard removes a draft that has not got its name.
func (d *Draft) Discard() {
	if d.Path != "" {
		_, _ = d.Close(), d.Root.Remove(d.Path)
		d.Path = ""
	}
}

// AfterStep is called after each step of moving or removing a file, for tests to crash or interfere there.
var AfterStep = func(string) {}

// RenameIfFree returns [fs.ErrExist] rather than replace a file. Where there are
// no hard links, it can only look first.
func RenameIfFree(root *os.Root, from, to string) error {
	source, err := root.Lstat(from)
	if err != nil {
		return err
	}
	_ = root.Link(from, to) // What is there now tells how that went.
	AfterStep("linked")
	switch target, err := root.Lstat(to); {
	case errors.Is(err, fs.ErrNotExist):
		return root.Rename(from, to)
	case err != nil:
		return err
	case !os.SameFile(source, target):
		return fs.ErrExist
	}
	return root.Remove(from)
}

// FlushNames makes the way to each file durable: every folder up to the root.
func FlushNames(root *os.Root, files ...string) error {
	done := map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file); !done[dir]; dir = path.Dir(dir) {
			if err := Flush(filepath.Join(root.Name(), dir)); err != nil {
				return err
			}
			done[dir] = true
		}
	}
	return nil
}

// MkdirAll is [os.MkdirAll], and flushes each folder that gains a name.
func MkdirAll(dir string, perm fs.FileMode) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return os.MkdirAll(dir, perm)
	}
	if err := MkdirAll(parent, perm); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, perm); err != nil {
		return err
	}
	return Flush(parent)
}

// Flush writes a folder's names to disk. Windows and some network file systems cannot,
// but NTFS journals a new name, and flushing any file commits the journal.
func Flush(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	if err = Sync(d); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, d.Close())
}

// ErrFull is an error for which [IsFull] is true.
var ErrFull error = syscall.ENOSPC

// IsFull reports whether an error is that of a full disk or quota.
func IsFull(err error) bool {
	const handleDiskFull, diskFull = syscall.Errno(39), syscall.Errno(112)
	return errors.Is(err, ErrFull) || errors.Is(err, syscall.EDQUOT) ||
		runtime.GOOS == "windows" && (errors.Is(err, handleDiskFull) || errors.Is(err, diskFull))
}
