package experiment

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// ourMetrics are in the order of the table's columns.
var ourMetrics = []Metric{
	{Name: "admitted", Format: decimals(0), meanFormat: decimals(1), shown: inTable,
		Of: func(_ *placement.Problem, o Outcome) float64 { return o.ifAny(float64(o.admitted)) }},
	{Name: "rejected", Format: decimals(0), meanFormat: decimals(1), shown: inTable | inSweep,
		Of: func(_ *placement.Problem, o Outcome) float64 { return o.ifAny(float64(o.rejected)) }},
	{Name: "acceptance", Heading: "admitted (%)", Percent: true, Format: decimals(1), shown: everywhere &^ inTable,
		Of: func(_ *placement.Problem, o Outcome) float64 { return o.acceptance() }},
	{Name: "violations", Format: decimals(0), meanFormat: decimals(2), shown: everywhere,
		Of: func(_ *placement.Problem, o Outcome) float64 { return float64(o.Violations) }},
	{Name: "slas_claimed", Heading: "SLAs claimed", Format: decimals(0), meanFormat: decimals(2), shown: inTable | inSweep,
		Of: func(_ *placement.Problem, o Outcome) float64 { return float64(claimed(o.Result)) }},
	{Name: "slas_held", Heading: "SLAs held", Format: decimals(0), meanFormat: decimals(2), shown: everywhere, Of: verdicts(placement.Held)},
	{Name: "slas_unknown", Heading: "unknown", Format: decimals(0), meanFormat: decimals(2), shown: inTable | inSweep | unlessZero,
		Of: verdicts(placement.Unknown)},
	{Name: "power_w", Heading: "power (W)", meanFormat: decimals(0), shown: everywhere, difference: "power_difference_w",
		Of: func(_ *placement.Problem, o Outcome) float64 { return float64(o.Power) }},
	{Name: "link_power_w", Heading: "of it links (W)",
		Of: func(_ *placement.Problem, o Outcome) float64 { return float64(o.Evaluated.LinkPower) }},
	{Name: "cost_per_hour", Heading: "cost (/h)", Format: decimals(4), shown: everywhere, difference: "cost_difference_per_hour",
		Of: func(p *placement.Problem, o Outcome) float64 { return ifBilled(p, o.Bill) }},
	{Name: "fees_per_hour", Heading: "of it fees", Format: decimals(4), shown: inTable | unlessZero,
		Of: func(p *placement.Problem, o Outcome) float64 { return ifBilled(p, o.Evaluated.Fees) }},
	{Name: "mean_latency_ms", Heading: "mean latency (ms)", Format: decimals(1), shown: inTable,
		Of: meanOver(func(app placement.ApplicationResult) time.Duration { return app.Latency })},
	{Name: "mean_holding_ms", Heading: "of it holding", Format: decimals(1), shown: inTable | unlessZero,
		Of: meanOver(func(app placement.ApplicationResult) time.Duration { return app.Breakdown.Holding })},
	{Name: "network_usage_kb", Heading: "network usage (kB)", Format: decimals(1), Of: networkUsage},
	{Name: "hosts_used", Heading: "hosts used", Format: decimals(0), meanFormat: decimals(1), shown: inTable, Of: hostsUsed},
	{Name: "overloads", Format: decimals(0), meanFormat: decimals(1), shown: inTable, Of: overloads},
	{Name: "seconds", Heading: "time", Format: brief, shown: inTable | inSweep,
		Of: func(_ *placement.Problem, o Outcome) float64 { return o.Elapsed.Seconds() }},

	{Name: "admitted", Format: decimals(0), meanFormat: decimals(1), shown: inTable,
		OfPlay: func(p Play) float64 { return p.ifAny(float64(p.admitted)) }},
	{Name: "rejected", Format: decimals(0), meanFormat: decimals(1), shown: inTable | inSweep,
		OfPlay: func(p Play) float64 { return p.ifAny(float64(p.rejected)) }},
	{Name: "acceptance", Heading: "admitted (%)", Percent: true, Format: decimals(1), shown: everywhere &^ inTable,
		OfPlay: Play.acceptance},
	{Name: "held_share", Heading: "SLAs held (%)", Percent: true, Format: decimals(1), shown: everywhere,
		OfPlay: func(p Play) float64 { return p.held }},
	{Name: "unknown_share", Heading: "unknown (%)", Percent: true, Format: decimals(1), shown: inTable | unlessZero,
		OfPlay: func(p Play) float64 { return p.History.Unknown }},
	{Name: "power_w", Heading: "power (W)", Format: decimals(0), shown: everywhere, difference: "power_difference_w",
		OfPlay: func(p Play) float64 { return float64(p.History.Power) }},
	{Name: "moves", Format: decimals(0), meanFormat: decimals(1), shown: everywhere &^ paired,
		OfPlay: func(p Play) float64 { return float64(p.History.Moves) }},
	{Name: "lost", Heading: "events lost", Format: decimals(0), shown: everywhere &^ paired,
		OfPlay: func(p Play) float64 { return float64(p.lost) }},
}

// claimed counts the SLAs that hold by a result's latencies, less any whose evidence is unknown.
func claimed(r *placement.Result) int {
	return countIf(r.Applications, func(app placement.ApplicationResult) bool {
		return app.Slack >= 0 && app.Evidence != placement.NoEvidence
	})
}

// verdicts counts the applications that have a verdict in the simulation.
func verdicts(verdict placement.Verdict) func(*placement.Problem, Outcome) float64 {
	return func(_ *placement.Problem, o Outcome) (n float64) {
		if o.Simulation == nil {
			return math.NaN()
		}
		for app := range o.Simulation.Applications {
			if o.verdict(app) == verdict {
				n++
			}
		}
		return n
	}
}

func ifBilled(p *placement.Problem, price topology.Price) float64 {
	if !p.Billed() {
		return math.NaN()
	}
	return float64(price)
}

// meanOver gives the mean of a time over the applications, in milliseconds.
func meanOver(of func(placement.ApplicationResult) time.Duration) func(*placement.Problem, Outcome) float64 {
	return func(_ *placement.Problem, o Outcome) float64 {
		return stat.Mean(each(each(o.Evaluated.Applications, of), milliseconds), nil)
	}
}

// networkUsage is the data in flight: each stream's bytes per second times the delay of its route.
func networkUsage(_ *placement.Problem, o Outcome) (kB float64) {
	for _, app := range o.Evaluated.Applications {
		for _, stream := range app.Streams {
			kB += stream.Rate * float64(stream.EventSize) * stream.Delay.Seconds() / 1000
		}
	}
	return kB
}

func hostsUsed(_ *placement.Problem, o Outcome) float64 {
	return float64(countIf(o.Evaluated.Hosts, func(h placement.HostResult) bool { return h.Tenants > 0 }))
}

// overloads counts the queues that grow without end or, under the paper's model, the overloaded links.
func overloads(p *placement.Problem, o Outcome) float64 {
	if queues(p.Options().Latency) {
		return float64(len(o.Evaluated.Overloaded))
	}
	return float64(len(o.Evaluated.OverloadedLinks))
}
