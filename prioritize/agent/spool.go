package agent

import (
	"os"
	"path/filepath"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const copyPattern = "processed-*.spool"

// A spool is the folder of processed copies and of bookmarks, and the account of its space.
type spool struct {
	dir  string
	free int64
	full bool // A reservation has failed since space was last freed.
}

// A payload is what an upload carries: a processed copy on disk or, if it has only a
// digest, the original. A backlog has one for each file, so it is kept small.
type payload struct {
	File     string      `json:"copy,omitempty"` // Within the spool.
	Size     int64       `json:"bytes,omitempty"`
	SHA256   wire.Digest `json:"sha256"`
	Original wire.Digest `json:"original_sha256,omitzero"`
	Suffix   string      `json:"suffix,omitempty"`
	Lossless bool        `json:"lossless,omitempty"`
}

// needsRestoring reports whether there is a copy, and only a Restorer can use it.
func (c *payload) needsRestoring() bool { return c != nil && c.Lossless && c.Suffix == "" }

func (s *spool) reserve(size int64) bool {
	if s.full = size > s.free; !s.full {
		s.free -= size
	}
	return !s.full
}

func (s *spool) release(size int64) { s.free, s.full = s.free+size, false }

// create may be called from any goroutine.
func (s *spool) create(pattern string) (*os.File, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(s.dir, pattern)
}

func (s *spool) pathOf(c *payload) string { return filepath.Join(s.dir, c.File) }

func (s *spool) remove(c *payload) {
	_ = os.Remove(s.pathOf(c)) // If this fails, clear tries again.
	s.release(c.Size)
}

// clear removes the copies that no bookmark needs, and returns the bookmarks by their keys.
func (s *spool) clear() map[string]*bookmark {
	entries, _ := os.ReadDir(s.dir)
	marks, needed := map[string]*bookmark{}, map[string]bool{}
	for _, e := range entries {
		if ours, _ := filepath.Match(bookmarkPattern, e.Name()); !ours {
			continue
		}
		path := filepath.Join(s.dir, e.Name())
		if b, ok := readBookmark(path); !ok || marks[b.Key] != nil {
			_ = os.Remove(path)
		} else {
			marks[b.Key], needed[b.File] = b, true
		}
	}
	for _, e := range entries {
		if ours, _ := filepath.Match(copyPattern, e.Name()); ours && !needed[e.Name()] {
			_ = os.Remove(filepath.Join(s.dir, e.Name()))
		}
	}
	return marks
}
