package gateway

import (
	"errors"
	"io/fs"
	"path"

	"github.com/edgesched/edgesched/prioritize/internal/modtime"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// promote gives the plain name to a published file that lies beside it, and returns the
// file's receipt as it then is. Only another version of the same file makes way. No
// content is overwritten, and a repeat of the upload finishes what a crash broke off.
func (s *store) promote(u upload, sha256 string) (receipt, error) {
	s.naming.Lock()
	defer s.naming.Unlock()
	r, found := s.readReceipt(u, sha256) // Another version may just have moved the file.
	if !found {
		return r, errors.New("the receipt is gone")
	}
	plain := path.Join(path.Dir(r.Stored), u.parts[len(u.parts)-1])
	switch holder, err := s.root.Lstat(plain); {
	case errors.Is(err, fs.ErrNotExist) && r.Stored != plain:
	case err != nil || r.Stored == plain || !holder.Mode().IsRegular():
		return r, err
	default:
		if freed, err := s.moveAside(u, plain); !freed {
			return r, err
		}
	}
	if !u.Time.IsZero() {
		_ = modtime.Set(s.root, r.Stored, u.Time) // A version that has come back is new again.
	}
	return s.rename(u, r, plain)
}

// moveAside frees the plain name, if a version of u's file has it.
func (s *store) moveAside(u upload, plain string) (freed bool, err error) {
	digest, size, err := wire.SumFile(s.root, plain, -1)
	r, isVersion := s.readReceipt(u, digest.Hex())
	if err != nil || !isVersion {
		return false, err
	}
	aside, _, err := s.choosePath(plain, 1, size, digest)
	if err != nil {
		return false, err
	}
	r.Stored = plain
	if r, err = s.rename(u, r, aside); err == nil {
		err = s.flush(u, r)
	}
	return err == nil, err
}

// rename moves a stored file, and then has its receipt follow.
func (s *store) rename(u upload, r receipt, to string) (receipt, error) {
	if err := s.root.Rename(r.Stored, to); err != nil {
		return r, err
	}
	r.Stored = to
	return r, s.writeReceipt(u, r)
}
