// Package replay runs a trace of messages through a [prioritize.Prioritizer] in
// simulated time, to compare policies or to size an edge node.
//
// A [Trace] comes from [Read], from [Generate] or from your own code. [Run]
// replays it, [Bound] gives a makespan that no policy can beat, and [Oracle] is
// the policy that knows every ratio in advance.
package replay
