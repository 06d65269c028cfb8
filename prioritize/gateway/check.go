package gateway

import (
	"errors"
	"io/fs"
	"net/http"
	"path"
	"slices"

	"github.com/edgesched/edgesched/prioritize/internal/names"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// serveCheck tells what has become of a file, which it reads to find out.
func (g *Gateway) serveCheck(w http.ResponseWriter, r *http.Request, stream string) error {
	if err := allow(w, r, http.MethodGet); err != nil {
		return err
	}
	u, err := g.admitAnnounced(r, stream, r.Header, 0)
	if err != nil {
		return err
	}
	if u.Digest.IsZero() {
		return refusal{http.StatusBadRequest, wire.HeaderWholeDigest + ": want the file's digest"}
	}
	w.Header().Set("Cache-Control", "no-store")
	stored, state := u.store.examine(u)
	reply(w, wire.Reply{Stored: stored, State: state})
	return nil
}

// examine returns the state of u's original, and its path unless it is missing. An
// operator's output does not count.
func (s *store) examine(u upload) (stored, state string) {
	want, plain := u.origin().Hex(), path.Join(u.parts...)
	r, found := s.readReceipt(u, want)
	// The files may have been copied here without their receipts, or a crash may have left one behind.
	state = wire.Missing
	for _, name := range slices.Compact([]string{r.Stored, plain, names.Beside(plain, want[:names.MarkDigits], 1)}) {
		if info, err := s.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		digest, _, _ := wire.SumFile(s.root, name, -1) // What cannot be read has no digest.
		if digest.Hex() == want {
			return name, wire.Sound
		}
		if _, isOtherVersion := s.readReceipt(u, digest.Hex()); found && name == r.Stored && r.SHA256 == want && !isOtherVersion {
			stored, state = name, wire.Damaged
		}
	}
	return stored, state
}

// setDamagedAside frees the path of u's file if that is damaged: a.tif becomes a~damaged.tif.
func (s *store) setDamagedAside(u upload) error {
	stored, state := s.examine(u)
	if state != wire.Damaged {
		return nil
	}
	for taken := 1; ; taken++ {
		aside := names.Beside(stored, "damaged", taken)
		if _, err := s.root.Lstat(aside); errors.Is(err, fs.ErrNotExist) {
			return s.root.Rename(stored, aside)
		} else if err != nil {
			return err
		}
	}
}
