package prioritize

import (
	"cmp"
	"math"
	"time"
)

// A meter times uploads and jobs, for a Prioritizer that has a clock.
type meter struct {
	clock func() time.Time
	now   time.Time
	// share is the link's time, in seconds, that an upload has had if it was there from
	// the beginning. Two uploads side by side each get half a second in a second.
	share   float64
	uploads map[int64]instant // When each began.
	jobs    map[int64]time.Time
	lastJob time.Time

	sent    int64
	link    recent // Bytes sent, in seconds of the link's time.
	cores   recent // Bytes processed, in the seconds that their jobs took.
	job     recent // Those seconds, for the CPU seconds.
	restore recent // The destination's seconds, for the CPU seconds of the same messages.
}

type instant struct {
	at    time.Time
	share float64
}

// recent is a quotient of two sums, in which the last 64 MB or 10 s count most.
type recent struct{ amount, seconds float64 }

func (r *recent) add(amount, seconds float64, bytes int64) {
	kept := math.Exp(-float64(bytes)/64e6 - seconds/10)
	r.amount, r.seconds = kept*r.amount+amount, kept*r.seconds+seconds
}

func (r recent) perSecond() float64 { return r.amount / max(r.seconds, minCPU.Seconds()) }

func (m *meter) tick() {
	now := m.clock()
	if len(m.uploads) > 0 {
		m.share += max(now.Sub(m.now).Seconds(), 0) / float64(len(m.uploads))
	}
	m.now = now
}

func (m *meter) observe(t Transition) {
	switch m.tick(); {
	case t.To == Uploading:
		m.uploads[t.Message.Index] = instant{m.now, m.share}
	case t.From == Uploading:
		delete(m.uploads, t.Message.Index)
	case t.To == Processing:
		m.jobs[t.Message.Index], m.lastJob = m.now, m.now
	case t.From == Processing:
		if took := max(m.now.Sub(m.jobs[t.Message.Index]), t.Outcome.CPU).Seconds(); t.Measured {
			m.cores.add(float64(t.Message.Size), took, t.Message.Size)
			m.job.add(took, t.Outcome.CPU.Seconds(), t.Message.Size)
		}
		delete(m.jobs, t.Message.Index)
	}
}

// delivered learns from an upload that is about to end.
func (m *meter) delivered(e *entry, r Receipt) {
	if r.Sent < e.uploadSize/2 {
		return // The destination had most of it, so the time went to something else.
	}
	m.tick()
	start := m.uploads[e.Index]
	sending := 1 - min(r.Restore.Seconds()/max(m.now.Sub(start.at), minCPU).Seconds(), 1)
	m.link.add(float64(r.Sent), sending*(m.share-start.share), r.Sent)
	m.sent += r.Sent
	if r.Restore > 0 && e.cpu > 0 {
		m.restore.add(r.Restore.Seconds(), float64(e.cpu), e.Size)
	}
}

// describe adds what was measured to a status.
func (m *meter) describe(s *Status) {
	const enough = 256e3 // The time of fewer bytes is mostly that of a round trip.
	if measured := BitRate(8 * m.link.perSecond()); m.sent >= enough {
		s.Uplink = min(cmp.Or(s.Uplink, measured), measured)
	}
	s.Slowdown, s.Restore = max(m.job.perSecond(), 1), m.restore.perSecond()
}

// waitsForCores reports whether originals should stay back, because the cores get
// through messages much faster than the link. Eight free slots would otherwise take a
// whole burst as it is, a second before the first job is done.
func (m *meter) waitsForCores(s Status) bool {
	const (
		lead = 1.5
		// The link idles for a job at most for grace, and as long as the job would take at slowestJob.
		grace, slowestJob = 0.25, 20e6
	)
	link := float64(cmp.Or(s.Uplink, 16*Mbps)) / 8
	cores := m.cores.perSecond() * float64(s.Processing.Count)
	if s.Processing.Count == 0 || m.cores.amount > 0 && cores < lead*link {
		return false
	}
	return s.Uploading.Count > 0 || m.clock().Sub(m.lastJob).Seconds() < grace+float64(s.Processing.Bytes)/max(link, slowestJob)
}
