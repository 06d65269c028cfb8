package prioritize_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize"
)

// A timedNode has one core and eight slots. A message of 100 MB shrinks to 30 MB in a
// second, and takes as long to restore.
type timedNode struct {
	*testing.T
	p     *prioritize.Prioritizer
	now   time.Time
	added int64
	wait  time.Duration // What a busy machine adds to each job.
}

func newTimedNode(t *testing.T) *timedNode {
	n := &timedNode{T: t}
	n.p = newPrioritizer(t, &prioritize.Options{Clock: func() time.Time { return n.now }})
	return n
}

// send delivers so many messages, which arrive at once, and returns how many were processed.
func (n *timedNode) send(count int, link prioritize.BitRate) (processed int) {
	const step = 10 * time.Millisecond
	type upload struct {
		prioritize.Job
		left    float64
		restore time.Duration
	}
	for range count {
		must(n, n.p.Add(prioritize.Message{Index: n.added, Size: 100e6}))
		n.added++
	}
	var job prioritize.Job
	var jobLeft time.Duration
	for uploads := []*upload{}; n.p.Len() > 0; {
		if ok := false; jobLeft == 0 {
			if job, ok = n.p.NextProcess(); ok {
				jobLeft = time.Second + n.wait
			}
		}
		for len(uploads) < 8 {
			next, ok := n.p.NextUpload()
			if !ok {
				break
			}
			uploads = append(uploads, &upload{Job: next, left: float64(next.Size)})
		}
		n.now = n.now.Add(step)
		if jobLeft > 0 {
			if jobLeft -= step; jobLeft == 0 {
				must(n, n.p.Processed(job.Index, prioritize.Outcome{Size: 30e6, CPU: time.Second}))
				processed++
			}
		}
		sending := len(slices.DeleteFunc(slices.Clone(uploads), func(u *upload) bool { return u.left <= 0 }))
		uploads = slices.DeleteFunc(uploads, func(u *upload) bool {
			switch {
			case u.left > 0:
				u.left -= float64(link) / 8 * step.Seconds() / float64(sending)
			case u.Processed && u.restore < time.Second:
				u.restore += step
			default:
				must(n, n.p.Delivered(u.Index, prioritize.Receipt{Sent: u.Size, Restore: u.restore}))
				return true
			}
			return false
		})
	}
	return processed
}

func TestWithAClockOnlyWhatPaysIsProcessed(t *testing.T) {
	// A lone message saves 70 MB for 2 s, which pays below 280 Mbit/s. In a burst, the link has
	// other work meanwhile, but for the last message.
	for link, want := range map[prioritize.BitRate][2]int{16e6: {1, 9}, 100e6: {1, 9}, 250e6: {1, 8}, 320e6: {0, 8}, 2e9: {0, 0}} {
		n := newTimedNode(t)
		n.send(1, link)
		if s := n.p.Status(); math.Abs(float64(s.Uplink/link)-1) > 0.1 || s.Restore != 1 {
			t.Errorf("%v: got %+v", link, s)
		}
		if got := [2]int{n.send(1, link), n.send(9, link)}; got != want {
			t.Errorf("%v: got %v processed, want %v", link, got, want)
		}
	}
}

func TestWithAClockALinkThatChangesIsFollowed(t *testing.T) {
	n := newTimedNode(t)
	for i, link := range []prioritize.BitRate{2e9, 16e6, 2e9} {
		for range 5 {
			n.send(1, link)
		}
		if got := n.send(1, link); got != i%2 {
			t.Errorf("step %d, at %v: got %d processed", i, link, got)
		}
	}
}

func TestWithAClockABusyMachineProcessesLess(t *testing.T) {
	n := newTimedNode(t)
	n.wait = 4 * time.Second
	n.send(1, 200e6)
	if got := n.send(1, 200e6); got != 0 || n.p.Status().Slowdown != 5 {
		t.Errorf("got %d processed, with %+v", got, n.p.Status())
	}
}
