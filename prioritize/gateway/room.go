package gateway

import (
	"fmt"
	"sync"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
)

// resumeWithin is how long the room for an upload is kept after it has broken off.
const resumeWithin = 10 * time.Minute

// room shares the store's free space among the uploads under way. Without it, eight
// uploads could fill the disk side by side, and none of them ever finish.
type room struct {
	mu       sync.Mutex
	reserved map[string]reservation // By the upload's ID.
}

type reservation struct {
	bytes int64
	until time.Time
}

// reserve keeps room for the bytes that an upload has yet to write, or fails as a full
// disk does. An upload that still has its reservation is not asked to fit again.
func (r *room) reserve(s *store, id string, bytes int64, d time.Duration) error {
	const receiptBytes = 16 << 10
	r.mu.Lock()
	defer r.mu.Unlock()
	free, known := freeBytes(s.root.Name())
	for other, held := range r.reserved {
		if time.Now().After(held.until) {
			delete(r.reserved, other)
		} else {
			free -= held.bytes
		}
	}
	if _, has := r.reserved[id]; known && !has && bytes+receiptBytes > free {
		return fmt.Errorf("%w: an upload needs %d bytes, and %d are free for it", durable.ErrFull, bytes, max(free, 0))
	}
	r.reserved[id] = reservation{bytes + receiptBytes, time.Now().Add(d)}
	return nil
}

func (r *room) release(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.reserved, id)
}
