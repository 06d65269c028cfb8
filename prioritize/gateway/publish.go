package gateway

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/modtime"
	"github.com/edgesched/edgesched/prioritize/internal/names"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// publish gives the content a path in the store, unless it has one already.
func (s *store) publish(u upload, content *staged) (r receipt, repeat bool, err error) {
	if !u.Time.IsZero() {
		_ = modtime.Set(s.root, content.Path, u.Time) // Not every file system can, and the receipt has it too.
	}
	if err := durable.Sync(content.File); err != nil {
		return r, false, err
	}
	s.naming.Lock()
	defer s.naming.Unlock()
	if r, repeat = s.find(u, content.digest); repeat { // It may have come in on another connection.
		return r, true, nil
	}
	if u.Repair {
		if err := s.setDamagedAside(u); err != nil {
			return r, false, err
		}
	}
	dir, err := s.makeFolders(u.parts[:len(u.parts)-1])
	if err != nil {
		return r, false, err
	}
	stored, repeat, err := s.choosePath(path.Join(dir, u.parts[len(u.parts)-1]), 0, content.size, content.digest)
	if err != nil {
		return r, false, err
	}
	// A store may have the receipt of an operator's output under the original's digest.
	if output, found := s.readReceipt(u, content.digest.Hex()); found && output.Original == content.digest.Hex() {
		if err := s.writeReceipt(u, output); err != nil {
			return r, false, err
		}
	}
	// The receipt goes first, since without its file it counts for nothing.
	r = newReceipt(u, stored, content)
	if err := s.writeReceipt(u, r); err != nil || repeat {
		return r, repeat, err
	}
	return r, false, s.move(content, stored)
}

// makeFolders returns the innermost folder. Where a file or a link is in the
// way, the folder goes beside it.
func (s *store) makeFolders(parts []string) (dir string, err error) {
	for _, part := range parts {
		if dir, err = s.makeFolder(dir, part); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func (s *store) makeFolder(parent, part string) (string, error) {
	for taken := 0; ; taken++ {
		dir := path.Join(parent, names.Beside(part, "dir", taken))
		switch info, err := s.root.Lstat(dir); {
		case errors.Is(err, fs.ErrNotExist):
			return dir, s.inFolder(parent, func() error { return s.root.Mkdir(dir, 0o777) })
		case err != nil:
			return "", err
		case info.IsDir() && !os.SameFile(info, s.own): // Windows also knows ownDir as EDGESC~1.
			return dir, nil
		}
	}
}

// choosePath returns the first path, after so many taken ones, that is free or holds this
// very content. Asking the file system covers those that ignore case or
// normalize Unicode.
func (s *store) choosePath(plain string, taken int, size int64, digest wire.Digest) (name string, held bool, err error) {
	for ; ; taken++ {
		name = names.Beside(plain, digest.Hex()[:names.MarkDigits], taken)
		switch _, err := s.root.Lstat(name); {
		case errors.Is(err, fs.ErrNotExist):
			return name, false, nil
		case err != nil:
			return "", false, err
		case s.holds(name, size, digest.Hex()):
			return name, true, nil
		}
	}
}

// holds reports whether there is a plain file with this content at name.
func (s *store) holds(name string, size int64, sha256 string) bool {
	digest, _, err := wire.SumFile(s.root, name, size)
	return err == nil && !digest.IsZero() && digest.Hex() == sha256
}
