package gateway

import (
	"errors"
	"io/fs"
	"path"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/modtime"
	"github.com/edgesched/edgesched/prioritize/internal/names"
)

// promote gives the plain name to a published upload that lies beside it, unless a
// newer file has it, and returns the upload's path. No content is ever
// overwritten, and a repeat of the upload finishes what a crash broke off.
func (s *store) promote(u upload, r receipt) (string, error) {
	s.naming.Lock()
	defer s.naming.Unlock()
	if !s.owns(u, r) { // Another version has just moved it.
		var found bool
		if r, found = s.find(u); !found {
			return "", errors.New("the file was moved before it had its name")
		}
	}
	part := u.parts[len(u.parts)-1]
	if !isAlternative(path.Base(r.Stored), part, r.SHA256[:names.MarkDigits]) {
		return r.Stored, nil
	}
	if u.Time.IsZero() {
		u.Time = time.Now()
	}
	plain := path.Join(path.Dir(r.Stored), part)
	switch holder, err := s.root.Lstat(plain); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case !holder.Mode().IsRegular() || holder.ModTime().After(u.Time):
		return r.Stored, nil
	default:
		if err := s.moveAside(u, plain); err != nil {
			return "", err
		}
	}
	_ = modtime.Set(s.root, r.Stored, u.Time) // A version that has come back is new again.
	return plain, s.rename(receiptPath(u), r, plain)
}

// owns reports whether u's receipt is still r, which is far quicker than find.
func (s *store) owns(u upload, r receipt) bool {
	now, ok := s.readReceipt(receiptPath(u))
	return ok && now.Stored == r.Stored && now.SHA256 == r.SHA256
}

// moveAside frees the plain name for u.
func (s *store) moveAside(u upload, plain string) error {
	digest, size, err := s.sum(plain)
	if err != nil {
		return err
	}
	aside, _, err := s.choosePath(plain, 1, size, digest)
	if err != nil {
		return err
	}
	u.Digest, u.Original = digest, digest
	if name, r, found := s.receiptOf(plain, u); found {
		return s.rename(name, r, aside)
	}
	if err := s.root.Rename(plain, aside); err != nil {
		return err
	}
	return durable.FlushNames(s.root, aside)
}

// receiptOf finds the receipt of a stored file. It is where that of u would be,
// unless the file was processed: then the stream's receipts must be searched.
func (s *store) receiptOf(stored string, u upload) (name string, r receipt, found bool) {
	matches := func(name string) bool {
		r, found = s.readReceipt(name)
		return found && r.Stored == stored && r.SHA256 == u.Digest.Hex()
	}
	if name = receiptPath(u); matches(name) {
		return name, r, true
	}
	dir := path.Dir(name)
	entries, _ := fs.ReadDir(s.root.FS(), dir) // A receipt that is missed just stops counting.
	for _, entry := range entries {
		if name = path.Join(dir, entry.Name()); matches(name) {
			return name, r, true
		}
	}
	return "", receipt{}, false
}

// rename moves a stored file durably, and then has its receipt follow.
func (s *store) rename(name string, r receipt, to string) error {
	if err := s.root.Rename(r.Stored, to); err != nil {
		return err
	}
	r.Stored = to
	if err := s.writeReceipt(name, r); err != nil {
		return err
	}
	return s.settle(name, to)
}
