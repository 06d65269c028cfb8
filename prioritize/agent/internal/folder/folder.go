// Package folder lists, reads and removes the files of a watched folder.
// Names are relative to the folder and separated by slashes.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// Entry is one version of a file.
type Entry struct {
	Name string
	Stamp
}

// Folder is a tree of files, less those that are not to be sent.
type Folder struct {
	Path string // Absolute.
	// Unwanted are the files and subfolders to leave out, whatever is included.
	Unwanted Patterns
	// Wanted are the files to list, even if they are not included.
	Wanted   Patterns
	include  Patterns
	excluded []string     // Absolute, and free of links.
	removing sync.RWMutex // Read-held while a file is aside.

	// As of the last scan.
	root   fs.FileInfo
	listed int
}

// New returns the folder at dir. With patterns, only files that match one count.
func New(dir string, include []string) (*Folder, error) {
	p, err := NewPatterns(include)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("folder to watch: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	dir, err = filepath.Abs(dir)
	return &Folder{Path: dir, include: p}, err
}

// Exclude leaves out the file or subfolder at a path, now or later, by whatever path it is met.
func (f *Folder) Exclude(name string) error {
	name, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	name = withoutLinks(name)
	if root, err := os.Stat(f.Path); err == nil && isAt(root, name) {
		return fmt.Errorf("%s is the watched folder itself; choose another place, which may be a subfolder", name)
	}
	f.excluded = append(f.excluded, name)
	return nil
}

func withoutLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil || name == filepath.Dir(name) {
		return cmp.Or(resolved, name)
	}
	return filepath.Join(withoutLinks(filepath.Dir(name)), filepath.Base(name))
}

// Listing is the result of one scan.
type Listing struct {
	Start, End time.Time
	Files      []Entry
	Unmatched  int // Files that the patterns leave out. An unwanted subfolder counts as one.
	// Empty names the subfolders that hold nothing.
	Empty []string
	// Transient names the hidden, temporary and system files and subfolders that
	// no pattern asks for.
	Transient []string
	// Special names symbolic links, pipes, sockets, devices and gateways' stores.
	Special []string
	// Unreadable holds the files and subfolders that could not be examined. The
	// folder itself is ".".
	Unreadable map[string]error
}

// Hides reports whether a file may exist although it is not listed.
func (l *Listing) Hides(name string) bool {
	for l.Unreadable[name] == nil {
		if name == "." {
			return false
		}
		name = path.Dir(name)
	}
	return true
}

// Scan lists the folder. The listing is incomplete if ctx ends. Scans must not overlap.
func (f *Folder) Scan(ctx context.Context) *Listing {
	l := &Listing{Start: time.Now(), Files: make([]Entry, 0, f.listed+f.listed/16), Unreadable: map[string]error{}}
	f.scan(ctx, l, ".", false)
	switch root, err := os.Stat(f.Path); {
	case err != nil: // It may have gone midway.
		l.Unreadable["."] = err
	case f.root != nil && !os.SameFile(f.root, root) && len(l.Files) == 0:
		l.Unreadable["."] = fmt.Errorf("an empty folder has taken the place of %s; is a disk not mounted?", f.Path)
	default:
		f.root = root
	}
	l.End, f.listed = time.Now(), len(l.Files)
	return l
}

func (f *Folder) scan(ctx context.Context, l *Listing, dir string, inTransient bool) {
	bases, err := f.namesIn(dir)
	if slices.ContainsFunc(bases, isAside) {
		for _, base := range slices.DeleteFunc(bases, func(base string) bool { return !isAside(base) }) {
			if err := f.recoverAside(path.Join(dir, base)); err != nil {
				l.Unreadable[path.Join(dir, base)] = err
			}
		}
		bases, err = f.namesIn(dir)
	}
	if err != nil && (dir == "." || !errors.Is(err, fs.ErrNotExist)) {
		l.Unreadable[dir] = err
	}
	if err == nil && dir != "." && len(bases) == 0 {
		l.Empty = append(l.Empty, dir)
	}
	// The gateway may be storing what we send, which we would send again without end.
	if dir != "." && slices.Contains(bases, wire.StoreDir) {
		l.Special = append(l.Special, dir)
		return
	}
	for _, base := range bases {
		if ctx.Err() != nil {
			return
		}
		if isAside(base) {
			continue
		}
		name, transient := path.Join(dir, base), inTransient || isTransient(base)
		// On Windows, a directory's own record of a file being written is stale.
		info, err := os.Lstat(f.locate(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && f.excludes(info):
		case f.Unwanted.match(name, err == nil && info.IsDir()):
			l.Unmatched++
		case transient && !slices.Concat(f.include, f.Wanted).askFor(name, err == nil && info.IsDir()):
			l.Transient = append(l.Transient, name)
		case err != nil:
			l.Unreadable[name] = err
		case info.IsDir():
			f.scan(ctx, l, name, transient)
		case len(f.include) > 0 && !f.include.Match(name) && !f.Wanted.Match(name):
			l.Unmatched++
		case info.Mode().IsRegular():
			l.Files = append(l.Files, Entry{name, stampOf(info)})
		default:
			l.Special = append(l.Special, name)
		}
	}
}

func (f *Folder) namesIn(dir string) ([]string, error) {
	d, err := os.OpenFile(f.locate(dir), readWithoutBlocking, 0)
	if err != nil {
		return nil, err
	}
	names, err := d.Readdirnames(0)
	return names, errors.Join(err, d.Close())
}

func (f *Folder) excludes(info fs.FileInfo) bool {
	return slices.ContainsFunc(f.excluded, func(name string) bool {
		return strings.EqualFold(filepath.Base(name), info.Name()) && isAt(info, name)
	})
}

// isAt reports whether a path now leads to a file.
func isAt(file fs.FileInfo, name string) bool {
	there, err := os.Lstat(name)
	return err == nil && os.SameFile(file, there)
}

func (f *Folder) locate(name string) string { return filepath.Join(f.Path, filepath.FromSlash(name)) }
