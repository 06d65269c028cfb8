package placement

import (
	"time"

	"github.com/edgesched/edgesched/topology"
)

// A Buffer makes a sender hold what it puts on a stream until its clock ticks, or
// until it holds Size bytes for one receiver, as Flink does. With a tick every
// 100 ms, an event is held for 50 ms on average. The zero value is no buffer.
type Buffer struct {
	Every time.Duration
	Size  topology.Bytes // zero means that only the clock counts
	// InStep gives the application's senders at one switch a single clock, in place of one each. Flink's
	// clocks fall into step on a quiet machine. An event that leaves one buffer at a tick then just
	// misses that tick at the next, and is held there for nearly 100 ms.
	InStep bool

	_ struct{}
}

// A Batch makes an operator handle several events at once, as a detector on a GPU
// does. When idle, it starts once Count events wait or the oldest has waited Within.
// It takes up to Count, and all leave at the end. The zero value is no batching.
type Batch struct {
	Count  int
	Within time.Duration
	Work   float64 // millions of instructions for each batch, besides the work of each event
	// WorkOn is that work on hosts or accelerators of a kind.
	WorkOn map[string]float64

	_ struct{}
}

// A Margin is how much more load than declared a placement must bear: 0.1 is 10%.
// An SLA is then kept only if it holds both as declared and with all rates and all
// work raised. Operators must fit at the raised load, which also decides
// [AutoReplicas]. Power is that of the declared load.
type Margin struct {
	Rate, Work float64

	_ struct{}
}
