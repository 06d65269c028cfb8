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
// message in any state. There is no clock, goroutine or I/O here, so a
// simulator and a real agent drive the same code.
package prioritize
