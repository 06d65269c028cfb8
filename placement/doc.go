// Package placement decides which host runs each operator of a set of stream
// applications, so that latency SLAs hold at the least power.
//
// Describe the [Application]s, make a [Problem] of them and a network, and call
// [Place] with a [Placer]. The [Result] explains itself. [Evaluate] checks and
// scores an assignment made elsewhere, and [Problem.Apply] asks what would happen
// after a [Change], such as more load or the loss of a host.
//
// This package has the five placers of the Lapse paper: [Lapse], [AELS],
// [AELSPA], [Storm] and [StormLA]. The packages search, exact and verified below
// it find better placements. All of them work on a [State], as yours can, and
// [Rank] says which of two placements is the better.
//
// In the source, paper_*.go are the five placers, state*.go what they work on, and compile*.go
// the making of a problem. None of the three has to be read to follow another.
//
// Descriptions, results and errors use names. Placers use dense IDs; as with a
// slice, an ID that is out of range is a programming error and panics.
package placement
