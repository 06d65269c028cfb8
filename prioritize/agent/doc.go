// Package agent watches an instrument's folder, shrinks the files that are worth
// it, and uploads every one: the edge agent of the HASTE paper, built to run
// unattended.
//
// An [Agent] keeps processing slots and upload slots busy around one
// [prioritize.Prioritizer]. The operator and the [Uploader] are the caller's
// to replace; [HTTPUploader] speaks to package gateway or to HASTE's own, and
// package s3 to an object store.
//
// Delivery is at least once. Each one is recorded on disk before its slot is
// used again, so after a crash only the uploads that were in flight are
// repeated, and large ones go on from where they broke off. Originals are never
// altered, and stay unless [Options.Delete] or [Options.MoveTo] is set.
//
// A scan of the folder takes at most a fifth of the time, and memory grows with the number
// of files. Until a drain, an empty file must settle for ten times as long as another.
// Without [Options.Uplink], the lossless operator gets no file under 4 KiB.
//
// When the link fails, uploads pause for up to 8 s. A file that is refused is tried again
// after pauses of up to 17 minutes. Uploads that broke off go on one at a time.
package agent
