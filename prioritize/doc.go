// Package prioritize decides which messages get an edge node's scarce CPU
// before they cross a thin uplink, and which go as they are.
//
// It follows "Resource- and Message Size-Aware Scheduling of Stream Processing
// at the Edge with application to Realtime Microscopy" by Blamey, Sintorn,
// Hellander and Toor: process the messages with the highest ratio, that is,
// bytes saved per CPU second, and upload the lowest.
//
// A [Prioritizer] tracks each message through the life cycle of that paper's
// Figure 2, and a [Policy] makes the choices:
//
//	 Add          NextProcess              Processed, ProcessFailed
//	────▶ Waiting ───────────▶ Processing ─────────────────────────▶ Ready
//	         │                                                         │
//	         │ NextUpload                                   NextUpload │
//	         └───────────────▶ Uploading ◀─────────────────────────────┘
//	                               │ Uploaded
//	                               ▼
//
// Requeue takes back a NextProcess or a NextUpload, and Remove withdraws a
// message in any state. There is no goroutine or I/O here, and no clock but one that
// the caller gives, so a simulator and a real agent drive the same code. A call that a message's state
// does not allow returns a [*StateError] and changes nothing. No saving, a negative
// one and zero CPU time are ordinary measurements. Memory follows the backlog, not
// the length of the stream.
//
// # Writing a policy
//
// A [Queue] is asked for a pick only while a message is waiting, and may decline, by
// the load that [Status] shows. So a core that got nothing may get something at the
// next call, with the same messages waiting. Package spline takes measured ratios in any order.
//
// A policy cannot lose a message. If it declines to upload while nothing is in progress,
// or picks a message that is not waiting, the oldest one goes. [Prioritizer.Err]
// reports a wrong pick, and a replay fails on it.
//
// # How Adaptive guesses
//
// Like [Spline], it starts from straight lines between the measured ratios, which are flat beyond
// the outer ones. Distances are counted in messages: it takes the least gap between the indices
// of successive arrivals for one message. The constants below were chosen on synthetic traces.
//
// Far from any measurement, the guess fades into one above the mean, so that the stretch
// gets tried. It has faded fully 24 messages beyond the outer measurements, or 48 from both
// neighbors. The more of the stream the cores get through, the higher that guess is.
//
// Each [Message.Kind] has guesses of its own, and the best messages of the kinds are compared.
// A new kind gets a job first. A kind that seems poor, and has had n jobs, gets another once n³
// jobs (at most 216) have gone to others and as many of its own messages were uploaded. Kinds
// past the 32nd are judged as one; such a kind that comes again replaces one with no messages left.
package prioritize
