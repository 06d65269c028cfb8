package placement

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/topology"
)

// A Recording is a log of real events, by column. [NewTrace] makes a [Trace] of it.
type Recording struct {
	// Times are when the events came, from any origin.
	Times []time.Duration
	// Weights, if not nil, say how hard each event is. An event with twice the mean
	// weight takes twice the work, at every operator that it reaches.
	Weights []float64
	// Sizes, if not nil, are the events' bytes, and scale all that they cause likewise.
	Sizes []float64
	// Origin says where the columns were read, so that a scenario file can name them.
	Origin TraceOrigin

	_ struct{}
}

// A TraceOrigin names a CSV file and its columns, and says how they were read, in the
// words of a scenario file.
type TraceOrigin struct {
	File                                 string
	Time, Weight, Size, Count, PerSecond string // columns
	Unit, Format, Resolution             string // of the times
	Rows                                 int    // of the file, if each stands for many events

	_ struct{}
}

// A Trace is a checked recording that sources replay in the order of its times, from
// a random row and round and round. It is immutable, and any number of sources may
// share one. Make one with [NewTrace].
type Trace struct {
	rows                           Recording
	meanGap, meanWeight, meanSize  float64              // the gap is in nanoseconds
	weightVariation, sizeVariation float64              // the variance over the square of the mean
	log                            func() *dataflow.Log // played when a problem first needs it
	busiestMinute                  func() float64       // its events per second
	wasUnsorted                    bool
}

// NewTrace checks a recording, which needs at least two different times, and sorts
// it if need be. The trace keeps the recording's slices: do not change them afterwards.
func NewTrace(r Recording) (*Trace, error) {
	t := &Trace{rows: r, wasUnsorted: !slices.IsSorted(r.Times)}
	n := len(r.Times)
	if n < 2 {
		return nil, fmt.Errorf("a trace needs at least 2 events; this one has %d", n)
	}
	var badWeights, badSizes error
	t.meanWeight, t.weightVariation, badWeights = moments("weight", r.Weights, n)
	t.meanSize, t.sizeVariation, badSizes = moments("size", r.Sizes, n)
	if err := errors.Join(badWeights, badSizes); err != nil {
		return nil, err
	}
	if t.wasUnsorted {
		t.rows = r.sorted()
	}
	span := t.rows.Times[n-1] - t.rows.Times[0]
	switch {
	case span == 0:
		return nil, fmt.Errorf("all %d events of the trace have the same time, so it has no rate", n)
	case span < 0:
		return nil, errors.New("the trace spans more than 292 years")
	}
	t.meanGap = float64(span) / float64(n-1)
	t.busiestMinute = sync.OnceValue(func() float64 { return mostPerSecond(t.rows.Times) })
	t.log = sync.OnceValue(func() *dataflow.Log {
		return dataflow.NewLog(n, func(i int) (gap, weight float64) {
			gap, weight, _ = t.Event(i)
			return gap, weight
		})
	})
	return t, nil
}

// moments returns the mean of a column, and its variance over the square of that.
func moments(what string, column []float64, rows int) (mean, variation float64, err error) {
	if column == nil {
		return 0, 0, nil
	}
	if len(column) != rows {
		return 0, 0, fmt.Errorf("the trace has %d times but %d %ss", rows, len(column), what)
	}
	for i, v := range column {
		if !(v >= 0 && v <= math.MaxFloat64) {
			return 0, 0, fmt.Errorf("event %d of the trace: %s %v is negative or not finite", i+1, what, v)
		}
		mean += v / float64(rows)
	}
	if mean == 0 {
		return 0, 0, fmt.Errorf("every %s in the trace is 0", what)
	}
	for _, v := range column {
		variation += (v/mean - 1) * (v/mean - 1)
	}
	return mean, variation / float64(rows), nil
}

// sorted returns a copy by rising time. Events of one time keep their order.
func (r Recording) sorted() Recording {
	order := make([]int32, len(r.Times))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(r.Times[a], r.Times[b]), int(a-b)) })
	r.Times, r.Weights, r.Sizes = inOrder(r.Times, order), inOrder(r.Weights, order), inOrder(r.Sizes, order)
	return r
}

func inOrder[T time.Duration | float64](column []T, order []int32) []T {
	ordered := slices.Clone(column)
	for i := range ordered {
		ordered[i] = column[order[i]]
	}
	return ordered
}

// Len returns the number of events.
func (t *Trace) Len() int { return len(t.rows.Times) }

// Rate returns the mean events per second, as recorded.
func (t *Trace) Rate() float64 { return 1e9 / t.meanGap }

// EventSize returns the mean of the sizes, or 0 if there are none.
func (t *Trace) EventSize() topology.Bytes { return wholeBytes(t.meanSize) }

// Recording returns the events by rising time. Its slices must not be changed.
func (t *Trace) Recording() Recording { return t.rows }

// String says what was read, for a user to check against what they know of the log:
//
//	log.csv: 6082 rows over 2m0s, 50.7/s on average and 51.4/s in the busiest minute
func (t *Trace) String() string {
	if t == nil || t.Len() == 0 {
		return "an empty trace"
	}
	times, origin := t.rows.Times, t.rows.Origin
	rows := fmt.Sprintf("%d rows", len(times))
	if origin.Rows > 0 {
		rows = fmt.Sprintf("%d rows for %d events", origin.Rows, len(times))
	}
	span, busiest := times[len(times)-1]-times[0], ""
	if span >= time.Minute {
		span, busiest = span.Round(time.Second), " and "+rateText(t.busiestMinute())+" in the busiest minute"
	} else if span >= time.Second {
		span = span.Round(time.Millisecond)
	}
	return fmt.Sprintf("%s: %s over %v, %s on average%s", filepath.Base(cmp.Or(origin.File, "a trace")), rows, span, rateText(t.Rate()), busiest)
}

// mostPerSecond returns the highest rate over any minute of sorted times.
func mostPerSecond(times []time.Duration) float64 {
	first, most := 0, 0
	for last, at := range times {
		for at-times[first] >= time.Minute {
			first++
		}
		most = max(most, last-first+1)
	}
	return float64(most) / time.Minute.Seconds()
}

// rateText rounds to three digits.
func rateText(rate float64) string {
	return strconv.FormatFloat(rate, 'f', max(0, 2-int(math.Floor(math.Log10(rate)))), 64) + "/s"
}

// Equal reports whether two traces have the same events and origin, for packages such as go-cmp.
func (t *Trace) Equal(other *Trace) bool {
	if t == nil || other == nil {
		return t == other
	}
	a, b := &t.rows, &other.rows
	return a.Origin == b.Origin && slices.Equal(a.Times, b.Times) && slices.Equal(a.Weights, b.Weights) && slices.Equal(a.Sizes, b.Sizes)
}

// Event returns the gap from event i to the next, its weight and its size, each as
// a multiple of its mean. The gap from the last event to the first is the mean gap,
// and a column that was not recorded is 1 throughout.
func (t *Trace) Event(i int) (gap, weight, size float64) {
	gap, weight, size = 1, 1, 1
	if times := t.rows.Times; i+1 < len(times) {
		gap = float64(times[i+1]-times[i]) / t.meanGap
	}
	if t.rows.Weights != nil {
		weight = t.rows.Weights[i] / t.meanWeight
	}
	if t.rows.Sizes != nil {
		size = t.rows.Sizes[i] / t.meanSize
	}
	return gap, weight, size
}

// MeanRate returns the source's events per second: its Rate, or else that of its trace.
func (s Source) MeanRate() float64 {
	if s.Rate == 0 && s.Trace != nil {
		return s.Trace.Rate()
	}
	return s.Rate
}

func (s Source) meanSize() topology.Bytes {
	if s.EventSize == 0 && s.Trace != nil {
		return s.Trace.EventSize()
	}
	return s.EventSize
}
