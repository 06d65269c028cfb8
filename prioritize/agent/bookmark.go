package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

const (
	bookmarkPattern = "unfinished-*.json"
	bookmarkVersion = 1
	// abandonWait is short because the end of a run waits for it. The next run tries again.
	abandonWait = 3 * time.Second
)

// A bookmark lets an unfinished upload be resumed, after a restart too. It keeps
// the processed copy, since only the same bytes can continue what has arrived.
// Losing one costs no more than those bytes, so it is not flushed to disk.
type bookmark struct {
	Version     int    `json:"version"`
	Key         string `json:"key"`
	Destination string `json:"destination"`
	Place       string `json:"place"` // The uploader's name for the upload.
	payload

	path string // Of its JSON file in the spool. Empty if that could not be written.
}

// copy returns the processed copy, or nil if the original is being sent.
func (b *bookmark) copy() *payload {
	if b.File == "" {
		return nil
	}
	return &b.payload
}

// bookmarkKey stands for all that must be as it was, for an upload to be resumed.
func (a *Agent) bookmarkKey(e folder.Entry) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %T %q %d", a.Stream(), a.uploader.Destination(), a.opts.Operator, e.Name, e.Stamp)))
}

func (s *spool) save(b *bookmark) error {
	file, err := s.create(bookmarkPattern)
	if err != nil {
		return err
	}
	b.path = file.Name()
	return errors.Join(json.NewEncoder(file).Encode(b), file.Close())
}

func readBookmark(path string) (b *bookmark, ok bool) {
	b = &bookmark{path: path}
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, b) != nil || b.Version != bookmarkVersion {
		return nil, false
	}
	inSpool, _ := filepath.Match(copyPattern, b.File)
	return b, b.File == "" || inSpool && b.Size > 0
}

// forget removes a bookmark, if there is one, but not its copy.
func (s *spool) forget(b *bookmark) {
	if b != nil && b.path != "" {
		_ = os.Remove(b.path) // If this fails, the next run abandons it.
	}
}

func (t *transfer) remember(place string) {
	a, p := t.agent, t.try.progress
	if p.mark != nil {
		a.spool.forget(p.mark)
		p.restart()
	}
	p.mark = &bookmark{
		Version: bookmarkVersion, Key: a.bookmarkKey(t.try.Entry), Destination: a.uploader.Destination(), Place: place,
		payload: *cmp.Or(t.try.copy, &payload{SHA256: t.upload.SHA256}),
	}
	if err := a.spool.save(p.mark); err != nil {
		a.opts.Logger.Warn("cannot write a bookmark; a restart would begin this upload anew", "file", t.try.Name, "error", err)
	}
}

// placeFor returns the unfinished upload of a body, or "". It abandons that of another body.
func (a *Agent) placeFor(p *progress, body [sha256.Size]byte) string {
	if p.body != body && p.body != [sha256.Size]byte{} {
		p.restart()
	}
	p.body = body
	if p.mark != nil && p.mark.SHA256 != body {
		a.abandon(p.mark)
		p.mark = nil
	}
	if p.mark == nil {
		return ""
	}
	return p.mark.Place
}

// abandon clears an unfinished upload at the destination, and then its bookmark.
func (a *Agent) abandon(b *bookmark) {
	if resumer, ok := a.uploader.(Resumer); ok && b.Destination == resumer.Destination() {
		ctx, cancel := context.WithTimeout(context.Background(), abandonWait)
		defer cancel()
		if err := resumer.Abandon(ctx, b.Place); err != nil && !errors.Is(err, ErrRefused) {
			return
		}
	}
	a.spool.forget(b)
}

// resume gives a file that has just been found what an earlier run left of its upload.
func (d *dispatcher) resume(f *file) {
	if len(d.bookmarks) == 0 {
		return
	}
	b := d.bookmarks[d.bookmarkKey(f.Entry)]
	if b == nil {
		return
	}
	delete(d.bookmarks, b.Key)
	f.progress, f.copy = &progress{mark: b}, b.copy()
	d.spool.free -= b.Size // The copy is there, whether or not there is room.
}

// abandonUpload gives up what has arrived of a file.
func (d *dispatcher) abandonUpload(f *file) {
	if f.isBegun() {
		b := f.progress.mark
		f.progress.mark = nil
		d.cleanups.Go(func() { d.abandon(b) })
	}
}

// abandonUnmatched gives up the uploads of earlier runs whose files have changed or gone.
func (d *dispatcher) abandonUnmatched() {
	for _, b := range d.bookmarks {
		if c := b.copy(); c != nil {
			_ = os.Remove(d.spool.pathOf(c))
		}
		d.cleanups.Go(func() { d.abandon(b) })
	}
	clear(d.bookmarks)
}
