package folder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/names"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// asidePrefix starts the name of a subfolder that holds one file during its removal.
const asidePrefix = ".edgesched-aside-"

func isAside(base string) bool { return strings.HasPrefix(base, asidePrefix) }

// ErrOpen reports that a file may still grow.
var ErrOpen = errors.New("a program has it open for writing")

// HasWriter reports whether a program has the file open for writing, and whether the system can tell.
func (f *File) HasWriter() (has, known bool) { return hasWriter(f.file, f.folder.locate(f.Name)) }

// Remove deletes the file, if its name still leads to the version that was
// opened. Otherwise it returns [ErrChanged]. With a folder in moveTo, the file is
// first made durable there, under the same name or beside what has that.
func (f *File) Remove(ctx context.Context, moveTo string) error {
	if now, err := f.file.Stat(); err != nil {
		return err
	} else if stampOf(now) != stampOf(f.opened) {
		return ErrChanged
	}
	if has, _ := f.HasWriter(); has {
		return ErrOpen
	}
	durable.AfterStep("checked")
	if moveTo == "" {
		return f.unlink()
	}
	moved, err := f.duplicate(ctx, moveTo)
	if err != nil {
		return fmt.Errorf("moving it to %s: %w", moveTo, err)
	}
	if err = f.unlink(); err != nil && isAt(f.opened, moved) && isAt(f.opened, f.folder.locate(f.Name)) {
		_ = os.Remove(moved) // A second name for a file that stays would change along with it.
	}
	return err
}

// CheckOutsideStore refuses a folder within a gateway's store, where the copy
// that a gateway confirms could be the very file that is then deleted.
func (f *Folder) CheckOutsideStore() error {
	dir, err := filepath.EvalSymlinks(f.Path)
	for below := ""; err == nil && dir != below; below, dir = dir, filepath.Dir(dir) {
		if _, absent := os.Stat(filepath.Join(dir, wire.StoreDir, "store.json")); absent == nil {
			return fmt.Errorf("%s is in the gateway's store %s, so deleting originals could delete the only copies", f.Path, dir)
		}
	}
	return err
}

// unlink takes the file aside and looks at it there. Deleting by its name could
// hit a new file that took the name an instant before.
func (f *File) unlink() (err error) {
	root, err := os.OpenRoot(f.folder.Path)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	f.folder.removing.RLock()
	defer f.folder.removing.RUnlock()

	aside := path.Join(path.Dir(f.Name), asidePrefix+rand.Text())
	name := path.Join(aside, path.Base(f.Name))
	if err = root.Mkdir(aside, 0o777); err == nil {
		defer func() { err = errors.Join(err, putBack(root, aside)) }()
		durable.AfterStep("made room")
		err = root.Rename(f.Name, name)
	}
	switch {
	case durable.IsFull(err): // Only deleting makes room, so the look must do without the step aside.
		name = f.Name
	case errors.Is(err, fs.ErrNotExist):
		return ErrChanged
	case err != nil:
		return err
	}
	durable.AfterStep("took aside")
	if has, _ := hasWriter(f.file, f.folder.locate(name)); has {
		return ErrOpen
	}
	if info, err := root.Lstat(name); err != nil {
		return err
	} else if !os.SameFile(info, f.opened) || !f.matches(info) {
		return ErrChanged
	}
	defer durable.AfterStep("deleted")
	f.Close() // NFS and Windows keep the name of an open file.
	return root.Remove(name)
}

// recoverAside undoes a removal that a crash cut short.
func (f *Folder) recoverAside(aside string) error {
	root, err := os.OpenRoot(f.Path)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	f.removing.Lock()
	defer f.removing.Unlock()
	if _, err := root.Lstat(aside); errors.Is(err, fs.ErrNotExist) {
		return nil // That removal was still under way.
	}
	return putBack(root, aside)
}

// putBack returns what is aside to its folder, beside any file that has taken its name.
func putBack(root *os.Root, aside string) error {
	dir, err := root.Open(aside) // Not through root.FS, which refuses a path that is not UTF-8.
	if err != nil {
		return err
	}
	bases, err := dir.Readdirnames(0)
	if err := errors.Join(err, dir.Close()); err != nil {
		return err
	}
	for _, base := range bases {
		if _, err := renameBeside(root, path.Join(aside, base), path.Join(path.Dir(aside), base), func(string) bool { return false }); err != nil {
			return err
		}
	}
	return root.Remove(aside)
}

// renameBeside gives a file the first free name of a.tif, a~2.tif and so on, unless
// it comes to one that has the same content already.
func renameBeside(root *os.Root, from, to string, isSame func(name string) bool) (name string, err error) {
	for taken := 0; ; taken++ {
		name = names.Beside(to, strconv.Itoa(taken+1), min(taken, 1))
		if err := durable.RenameIfFree(root, from, name); !errors.Is(err, fs.ErrExist) {
			return name, err
		} else if isSame(name) {
			return name, root.Remove(from)
		}
	}
}
