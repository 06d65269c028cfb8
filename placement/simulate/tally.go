package simulate

import (
	"math"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/confidence"
)

// A tally holds the latencies of one path. Those of consecutive events are alike,
// so a measurement is cut into batches, and the confidence interval comes from those.
type tally struct {
	finished     int64
	spent        spent[float64]
	batch, total histogram

	values, means []float64 // the SLA's statistic and the mean of each batch that had events
}

const (
	batches = 20 // in a measurement

	// An interval needs so many batches with events, and so many events.
	fewestBatches, fewestEvents = 5, 30
	// With fewer than so many events past a percentile, the batches alone make too
	// narrow an interval.
	ampleTail = 100
	// A run with fewer than so many events tends to miss the rare slow ones, and so
	// to understate both the mean and its error. This number and the widening that it
	// brings are fitted; see TestHighIsHonest.
	ampleEvents = 2000
)

func (t *tally) add(ev *event, now float64) {
	t.batch.add(now - ev.birth)
	t.spent.propagation += float64(ev.spent.propagation)
	t.spent.transfer += float64(ev.spent.transfer)
	t.spent.processing += float64(ev.spent.processing)
	t.spent.holding += float64(ev.spent.holding)
}

func (t *tally) endBatch(percentile float64) {
	if t.batch.count > 0 {
		t.values, t.means = append(t.values, t.batch.statistic(percentile)), append(t.means, t.batch.mean())
		t.batch.drainInto(&t.total)
	}
}

// isStuck reports whether an event that is still under way is older than the mean of
// those that have finished, both with and without holding. A younger one would
// flatter the figures, and one that a window has just let go would spoil them.
func (t *tally) isStuck(ev *event, now float64) bool {
	if t.total.count == 0 {
		return true
	}
	older := now - ev.birth - t.total.mean()
	return older > 0 && older > float64(ev.spent.holding)-t.spent.holding/float64(t.total.count+t.batch.count)
}

// report fills in what was measured on a path.
func (t *tally) report(r *PathResult) {
	t.batch.drainInto(&t.total) // the stuck events
	if t.total.count == 0 {
		return
	}
	r.Events, r.Latency, r.Mean = t.finished, duration(t.total.statistic(r.Percentile)), duration(t.total.mean())
	mean := func(sum float64) float64 { return sum / float64(t.total.count) }
	r.Breakdown = placement.Breakdown{
		Propagation: duration(mean(t.spent.propagation)), Transfer: duration(mean(t.spent.transfer)),
		Processing: duration(mean(t.spent.processing)), Holding: duration(mean(t.spent.holding)),
		Waiting: duration(t.total.mean() - mean(t.spent.sum())),
	}
}

// interval returns the 95% confidence interval of the mean or a percentile, from a measurement of so many seconds.
func (t *tally) interval(percentile float64, c cycle, seconds float64) (low, high float64) {
	if t.total.count >= fewestBatches && (percentile == 0 || percentile >= 50) {
		low = t.total.least // So many in a row are hardly all among the slower half.
	}
	if len(t.values) < fewestBatches || t.finished < fewestEvents || seconds < c.seconds() {
		return low, endless
	}
	value, count := t.total.statistic(percentile), float64(t.total.count)
	margin := confidence.Margin(t.values, value) * confidence.Dependence(t.values)
	low, high = value-margin, value+margin
	if percentile == 0 {
		high = value + margin*max(1, math.Pow(ampleEvents/count, 0.25))
	} else {
		// The bursts of a trace that has gone round are all there are, and no sample of more.
		if c.traces == 0 {
			count = t.independentEvents()
		}
		byRankLow, byRankHigh := t.rankInterval(percentile, count)
		low, high = min(low, byRankLow), max(high, byRankHigh)
	}
	// If the warm-up went on into the measurement, the later batches alone say more.
	if settled := t.values[confidence.WarmUp(t.values):]; c.traces == 0 && len(settled) < len(t.values) {
		mean := confidence.Mean(settled)
		high = max(high, mean+confidence.Margin(settled, mean))
	}
	return max(low, 0), high
}

// rises reports whether the latency grew from nearly every batch to the next, and by much in all.
func (t *tally) rises() bool {
	falls := 0
	for i := 1; i < len(t.means); i++ {
		if t.means[i] <= t.means[i-1] {
			falls++
		}
	}
	return len(t.means) >= fewestBatches && falls <= len(t.means)/7 && t.means[len(t.means)-1] > 2*t.means[0]
}

// independentEvents returns how many unrelated events would tell as much about the
// mean as the path's do, which come in runs of slow ones and of quick ones.
func (t *tally) independentEvents() float64 {
	count, n, squares := float64(t.total.count), float64(len(t.means)), 0.0
	for _, mean := range t.means {
		squares += (mean - t.total.mean()) * (mean - t.total.mean())
	}
	if t.total.greatest-t.total.least < 1e-9 || squares == 0 {
		return count
	}
	return min(count, t.total.variance()/(squares/(n-1)/n))
}

// rankInterval bounds a percentile by the events of higher and lower rank, if few
// of so many independent ones lie past it. Their number has about a Poisson
// distribution, whose square root has a standard deviation of a half. So a 99th
// percentile has no upper bound with fewer than about 400 events.
func (t *tally) rankInterval(percentile, events float64) (low, high float64) {
	const reach = 1.96 / 2
	past := events * (1 - percentile/100)
	if past >= ampleTail {
		return endless, 0 // no objection
	}
	fewest, most := math.Pow(max(math.Sqrt(past)-reach, 0), 2), math.Pow(math.Sqrt(past+1)+reach, 2)
	high = endless
	if fewest >= 1 {
		high = t.total.statistic(100 * (1 - (fewest-0.5)/events))
	}
	if most < events {
		low = t.total.statistic(100 * (1 - most/events))
	}
	return low, high
}
