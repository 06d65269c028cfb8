package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const (
	partVersion = 1
	maxParts    = 1000
)

// A part is an upload that is not yet whole. It is two files in partsDir: this
// description, whose time is that of the last request, and the bytes so far. Once it
// is stored, the description moves to finishedDir until it expires.
type part struct {
	Version  int         `json:"version"`
	Stream   string      `json:"stream"` // percent-encoded
	Header   http.Header `json:"header"`
	Metadata string      `json:"metadata,omitempty"`
	Length   int64       `json:"length"`
}

func descriptionPath(id string) string { return path.Join(partsDir, id+".json") }
func finishedPath(id string) string    { return path.Join(finishedDir, id+".json") }
func bytesPath(id string) string       { return path.Join(partsDir, id+".part") }

var errNoPart = refusal{http.StatusNotFound, "no such upload: it is deleted or expired"}

// newID is the same each time for an upload that comes with its digest. So a sender who
// missed the answer to its creation, or has lost its state, leaves no part behind.
func (p part) newID() string {
	if p.Header.Get(wire.HeaderWholeDigest) == "" {
		return rand.Text()
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", p.Stream, p.Header, p.Length))
	return base32.StdEncoding.EncodeToString(sum[:20])
}

// addPart makes an empty part if the limits leave room for all of it, or finds the very same one.
func (g *Gateway) addPart(s *store, p part) (id string, offset int64, err error) {
	g.creating.Lock()
	defer g.creating.Unlock()
	id = p.newID()
	_, errDescription := s.readPart(descriptionPath(id))
	if info, err := s.root.Stat(bytesPath(id)); err == nil && errDescription == nil {
		s.touchPart(id)
		return id, info.Size(), nil
	}
	if count, bytes := g.sweep(s); count >= maxParts || p.Length > g.opts.MaxUnfinishedBytes-bytes {
		return "", 0, refusal{http.StatusInsufficientStorage, fmt.Sprintf(
			"no room beside %d unfinished uploads of %d bytes; the limits are %d and %d", count, bytes, maxParts, g.opts.MaxUnfinishedBytes)}
	}
	if err := g.reserve(s, id, p, 0); err != nil {
		return "", 0, err
	}
	description, err := s.stage(asJSON(p))
	if err != nil {
		return "", 0, err
	}
	defer description.discard()
	if err := s.move(description, descriptionPath(id)); err != nil {
		return "", 0, err
	}
	return id, 0, s.root.WriteFile(bytesPath(id), nil, 0o666)
}

// reserve keeps room for the rest of a part, and for the original that it may restore to.
func (g *Gateway) reserve(s *store, id string, p part, offset int64) error {
	about, _ := wire.ParseAnnouncement(p.Header) // It was checked when the part was made.
	return g.room.reserve(s, id, p.Length-offset+about.OriginalSize, resumeWithin)
}

func (s *store) readPart(name string) (p part, err error) {
	text, err := s.root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (json.Unmarshal(text, &p) != nil || p.Version != partVersion) {
		return part{}, errNoPart
	}
	return p, err
}

// openPart returns the bytes so far, and puts off their expiry.
func (s *store) openPart(id string) (*os.File, error) {
	file, err := s.root.OpenFile(bytesPath(id), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		s.removePart(id)
		return nil, errNoPart
	}
	s.touchPart(id)
	return file, err
}

func (s *store) touchPart(id string) {
	_ = s.root.Chtimes(descriptionPath(id), time.Time{}, time.Now())
}

// removePart leaves to the next sweep what it cannot remove.
func (s *store) removePart(id string) {
	_ = s.root.Remove(bytesPath(id))
	_ = s.root.Remove(descriptionPath(id))
	_ = s.root.Remove(finishedPath(id))
}

// sweep removes the parts that have expired or are broken, and measures the others.
func (g *Gateway) sweep(s *store) (count int, bytes int64) {
	entries, _ := fs.ReadDir(s.root.FS(), partsDir)
	seen := map[string]bool{}
	for _, entry := range entries {
		id := strings.TrimSuffix(entry.Name(), path.Ext(entry.Name()))
		if seen[id] {
			continue
		}
		seen[id] = true
		p, err := s.readPart(descriptionPath(id))
		info, errStat := s.root.Stat(descriptionPath(id))
		expired := errStat == nil && time.Since(info.ModTime()) >= g.opts.Expiry
		if (expired || errors.Is(err, errNoPart)) && !g.writers.has(id) {
			s.removePart(id)
		} else {
			count, bytes = count+1, bytes+p.Length
		}
	}
	return count, bytes
}

// keepSweeping sweeps now, and then now and again until the gateway is closed.
func (g *Gateway) keepSweeping() {
	if !g.enter() {
		return
	}
	defer g.serving.RUnlock()
	g.creating.Lock()
	defer g.creating.Unlock()
	s := g.location.latest()
	g.sweep(s)
	finished, _ := fs.ReadDir(s.root.FS(), finishedDir)
	for _, entry := range finished {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= g.opts.Expiry {
			_ = s.root.Remove(path.Join(finishedDir, entry.Name()))
		}
	}
	g.sweeper = time.AfterFunc(min(max(g.opts.Expiry/4, time.Second), time.Hour), g.keepSweeping)
}

// writers gives each part to one request at a time.
type writers struct {
	mu   sync.Mutex
	byID map[string]*writer
}

type writer struct {
	body *timedBody
	done chan struct{}
}

// take interrupts the request that has the part. After a break in the link, that one
// would wait out its timeout for a sender who has long since connected anew.
func (ws *writers) take(ctx context.Context, id string, body *timedBody) (release func(), err error) {
	ours := &writer{body, make(chan struct{})}
	for other := ws.tryTake(id, ours); other != nil; other = ws.tryTake(id, ours) {
		select {
		case <-other.done:
		case <-ctx.Done():
			return nil, refusal{http.StatusRequestTimeout, "the sender left while the upload was busy"}
		}
	}
	return func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.byID, id)
		close(ours.done)
	}, nil
}

// tryTake gives ours the part, or else interrupts and returns the writer that has it.
func (ws *writers) tryTake(id string, ours *writer) *writer {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if other := ws.byID[id]; other != nil {
		other.body.interrupt()
		return other
	}
	if ws.byID == nil {
		ws.byID = map[string]*writer{}
	}
	ws.byID[id] = ours
	return nil
}

func (ws *writers) has(id string) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.byID[id] != nil
}
