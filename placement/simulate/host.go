package simulate

import "slices"

// A meter sums, over time, how much of a server is in use and how many wait for it.
type meter struct{ busy, waiting float64 }

// A processor names a host's own cores, or its accelerators of one kind.
type processor struct{ host, accelerator string }

// A host is a processor, which shares its cores equally among its running operators. They all advance
// at one speed, so a single figure of progress serves them all.
type host struct {
	timer    int
	cores    int
	running  []*server // the last is the first to be done
	progress float64   // the time on a core that each has had
	ringing  bool

	meter
	metered float64

	name     string
	tenants  int
	occupied bool    // it has an operator, or one of its accelerators has
	sending  int     // operators that have left, and whose memory it still sends
	sent     float64 // when the last of those was done
	resource
	offered
}

// account brings progress and the meter up to date. It precedes any change to running.
func (h *host) account(now float64) {
	passed, n := now-h.metered, len(h.running)
	h.metered = now
	h.busy += passed * float64(min(n, h.cores))
	if n > h.cores {
		h.waiting += passed * float64(n-h.cores)
		passed *= float64(h.cores) / float64(n)
	}
	h.progress += passed
}

// admit runs an operator until it has had so many seconds on a core.
func (h *host) admit(e *engine, o *server, effort float64) {
	if !h.ringing {
		h.account(e.now)
	}
	o.done = h.progress + effort
	i := len(h.running)
	h.running = append(h.running, o)
	for ; i > 0 && h.running[i-1].done <= o.done; i-- {
		h.running[i] = h.running[i-1]
	}
	h.running[i] = o
	if !h.ringing {
		h.arm(e)
	}
}

// evict stops an operator. What it has done of its event is wasted.
func (h *host) evict(e *engine, o *server) {
	h.account(e.now)
	h.running = slices.DeleteFunc(h.running, func(r *server) bool { return r == o })
	h.arm(e)
}

func (h *host) arm(e *engine) {
	left := endless
	if n := len(h.running); n > 0 {
		left = h.running[n-1].done - h.progress
		if left < 0 {
			left = 0
		} else if n > h.cores {
			left *= float64(n) / float64(h.cores)
		}
	}
	e.agenda.set(h.timer, e.now+left)
}

// ring finishes what the first operator to be done has in service.
func (h *host) ring(e *engine) {
	h.account(e.now)
	o := h.running[len(h.running)-1]
	h.running = h.running[:len(h.running)-1]
	h.ringing = true
	o.finish(e)
	h.ringing = false
	h.arm(e)
}

// crowded reports whether its operators can slow each other.
func (h *host) crowded() bool { return h.tenants > h.cores }
