package placement

import (
	"time"

	"github.com/edgesched/edgesched/latency"
)

// A Verdict says whether an application keeps its SLA.
type Verdict string

// Only Held counts as keeping an SLA.
const (
	Held    Verdict = "held"    // a simulation has shown that the latency is within the SLA
	Missed  Verdict = "missed"  // the latency is above the SLA, or keeps rising, or events are lost
	Unknown Verdict = "unknown" // there is too little evidence for either
	Down    Verdict = "down"    // the application cannot run
)

// VerdictOn returns the verdict on a latency that is known to lie between two bounds. With an SLA
// of 50 ms, 40 to 48 ms is held, 45 to 55 ms is unknown, and 52 to 60 ms is missed.
func VerdictOn(low, high, sla time.Duration) Verdict {
	switch {
	case low > sla || low == latency.Never:
		return Missed
	case high <= sla && high != latency.Never:
		return Held
	}
	return Unknown
}

// Violated reports whether the verdict counts as a violation.
func (v Verdict) Violated() bool { return v == Missed || v == Down }

// Evidence says where a latency comes from.
type Evidence string

// A latency is the model's own or corrected estimate, was measured in a simulation
// of that very placement, or has nothing to be trusted for.
const (
	Estimated  Evidence = "estimated"
	Simulated  Evidence = "simulated"
	NoEvidence Evidence = "unknown"
)
