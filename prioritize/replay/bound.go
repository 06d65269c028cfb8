package replay

import (
	"cmp"
	"math/bits"
	"slices"
	"time"
)

// Bound returns a makespan that no policy can beat on the node, even one that
// knows the future. It takes O(n log n) time for n messages.
//
// The messages from any arrival onwards need at least the least time T in which
// their bytes pass the link, less the most that Cores × T of CPU time could save
// if messages could be processed in part. The bound is the latest such end.
func Bound(trace Trace, node Node) (time.Duration, error) {
	if err := node.validate(); err != nil {
		return 0, err
	}
	if _, err := trace.positions(); err != nil {
		return 0, err
	}
	trace = trace.byArrival()
	sack := newKnapsack(trace)
	rate, dead, cores := node.bytesPerSecond(), node.DeadTime.Seconds(), float64(max(node.Cores, 1))
	var bound, raw float64
	for i, r := range slices.Backward(trace) {
		raw += float64(r.RawSize)
		if node.Cores > 0 {
			sack.offer(i)
		}
		least := sack.leastTime(raw+rate*dead, rate, cores) // Nothing is sent during the first dead time.
		if dead > 0 {
			// A message holds a slot for its dead time and then at least for its sending.
			least = max(least, sack.leastTime(raw+rate*dead*float64(len(trace)-i), rate*float64(node.slots()), cores))
		}
		bound = max(bound, r.Arrival.Seconds()+least)
	}
	if !(bound <= maxTime.Seconds()) {
		return 0, errTooLong
	}
	return toDuration(bound), nil
}

// saving is bytes saved for CPU seconds.
type saving struct{ bytes, cpu float64 }

func (s saving) plus(t saving) saving { return saving{s.bytes + t.bytes, s.cpu + t.cpu} }

// knapsack solves the fractional knapsack problem for a growing set of messages.
type knapsack struct {
	savings []saving // Of all messages that shrink, best ratio first.
	rank    []int    // Each message's position in savings, plus one; 0 if it has none.
	offered []saving // A Fenwick tree over the savings offered so far.
}

func newKnapsack(trace Trace) *knapsack {
	savingOf := func(i int) saving {
		return saving{float64(trace[i].RawSize - trace[i].ProcessedSize), trace[i].CPU.Seconds()}
	}
	var order []int
	for i := range trace {
		if savingOf(i).bytes > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := savingOf(i), savingOf(j)
		return cmp.Compare(a.cpu/a.bytes, b.cpu/b.bytes)
	})
	k := &knapsack{rank: make([]int, len(trace)), offered: make([]saving, len(order)+1)}
	for _, i := range order {
		k.savings = append(k.savings, savingOf(i))
		k.rank[i] = len(k.savings)
	}
	return k
}

func (k *knapsack) offer(message int) {
	rank := k.rank[message]
	for i := rank; 0 < i && i < len(k.offered); i += i & -i {
		k.offered[i] = k.offered[i].plus(k.savings[rank-1])
	}
}

// leastTime returns the least T for which raw bytes, less the best saving within
// cores × T CPU seconds, pass the link in T.
func (k *knapsack) leastTime(raw, rate, cores float64) float64 {
	// While the cores work for a saving, the link is sending too.
	cleared := func(s saving) float64 { return s.bytes + rate*s.cpu/cores }
	var whole saving
	taken := 0
	for step := 1 << bits.Len(uint(len(k.savings))); step > 0; step /= 2 {
		if next := taken + step; next < len(k.offered) && cleared(whole.plus(k.offered[next])) < raw {
			taken, whole = next, whole.plus(k.offered[next])
		}
	}
	if taken == len(k.savings) {
		return (raw - whole.bytes) / rate
	}
	last := k.savings[taken]
	return (whole.cpu + last.cpu*(raw-cleared(whole))/cleared(last)) / cores
}
