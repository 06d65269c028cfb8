package gateway

import (
	"errors"
	"fmt"
	"io"
	"time"
)

// Stats count what a [Gateway] has done since [New].
type Stats struct {
	// Delivered counts the uploads that were stored, and Repeats those among them that
	// the store held already.
	Delivered, Repeats int64
	// Refused counts the requests that were at fault or came too late, and Failed
	// those that the store was at fault for.
	Refused, Failed int64
	// ReceivedBytes is the size of the delivered uploads as they came, and
	// StoredBytes that of the new files that they made.
	ReceivedBytes, StoredBytes int64
	// BacklogBytes is what has arrived of the uploads that have no answer yet.
	BacklogBytes int64
	// LastDelivery is zero before the first.
	LastDelivery time.Time

	_ struct{}
}

// Stats returns the present counts.
func (g *Gateway) Stats() Stats {
	g.counting.Lock()
	defer g.counting.Unlock()
	return g.stats
}

func (g *Gateway) count(update func(*Stats)) {
	g.counting.Lock()
	defer g.counting.Unlock()
	update(&g.stats)
}

// A backlog is one upload's part of [Stats.BacklogBytes].
type backlog struct {
	g     *Gateway
	bytes int64
}

func (b *backlog) Write(p []byte) (int, error) {
	b.bytes += int64(len(p))
	b.g.count(func(s *Stats) { s.BacklogBytes += int64(len(p)) })
	return len(p), nil
}

func (b *backlog) clear() { b.g.count(func(s *Stats) { s.BacklogBytes -= b.bytes }) }

// Check returns nil if the gateway can store an upload now, which it tries with a
// temporary file.
func (g *Gateway) Check() error {
	if !g.enter() {
		return errors.New("gateway: it is closed")
	}
	defer g.serving.RUnlock()
	s, err := g.currentStore()
	if err != nil {
		return fmt.Errorf("gateway: %w", err)
	}
	probe, err := s.stage(func(w io.Writer) error {
		_, err := w.Write(make([]byte, 4096))
		return err
	})
	if err != nil {
		return fmt.Errorf("gateway: the store cannot be written: %w", err)
	}
	probe.discard()
	return nil
}
