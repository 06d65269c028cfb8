package gateway

import (
	"errors"
	"io/fs"
	"net/http"
	"path"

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

// examine returns a file's state, and its path unless it is missing.
func (s *store) examine(u upload) (stored, state string) {
	r, found := s.readReceipt(receiptPath(u))
	if !found { // The files may have been copied here without their receipts.
		r = receipt{Stored: path.Join(u.parts...), SHA256: u.origin().Hex()}
	}
	if info, err := s.root.Lstat(r.Stored); err != nil || !info.Mode().IsRegular() {
		return "", wire.Missing
	}
	digest, _, err := s.sum(r.Stored)
	switch {
	case err != nil:
		return r.Stored, wire.Damaged
	case digest.Hex() == r.SHA256:
		return r.Stored, wire.Sound
	}
	u.Digest, u.Original = digest, digest
	if _, _, isOtherVersion := s.receiptOf(r.Stored, u); isOtherVersion || !found {
		return "", wire.Missing
	}
	return r.Stored, wire.Damaged
}

// setDamagedAside frees the path of u's file if that is damaged: a.tif becomes a~damaged.tif.
func (s *store) setDamagedAside(u upload) error {
	stored, state := s.examine(u)
	if state != wire.Damaged {
		return nil
	}
	for taken := 1; ; taken++ {
		aside := path.Join(path.Dir(stored), names.Beside(path.Base(stored), "damaged", taken))
		if _, err := s.root.Lstat(aside); errors.Is(err, fs.ErrNotExist) {
			return s.root.Rename(stored, aside)
		} else if err != nil {
			return err
		}
	}
}
