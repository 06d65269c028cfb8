package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/edgesched/edgesched/placement/internal/hardware"
)

// Notes lists what the problem states to no effect, what had to be mended in it, and what each of its logs holds.
func (p *Problem) Notes() (notes []string) {
	if !p.net.Queueing {
		if unheeded := p.queueingFields(); unheeded != nil {
			notes = append(notes, "in this model a host is one core and nothing waits, so these have no effect: "+strings.Join(unheeded, ", "))
		}
	}
	if p.options.SurviveHost {
		notes = append(notes, "only a plan sees to surviving the loss of a host; a placer does not")
	}
	for op := range OperatorID(p.NumOperators()) {
		if r := p.rulesOf(op); r != nil && r.apart != nil && len(r.apart.members) == 1 {
			notes = append(notes, fmt.Sprintf("%s is alone in the group %q, so it is kept apart from nothing", p.path(op), r.apart.name))
		}
	}
	noted := map[*Trace]bool{}
	for i := range p.apps {
		for _, s := range p.apps[i].Sources {
			if t := s.Trace; t != nil && !noted[t] {
				noted[t] = true
				if notes = append(notes, t.String()); t.wasUnsorted {
					name := cmp.Or(t.rows.Origin.File, "the trace of "+p.apps[i].Name+"/"+s.Name)
					notes = append(notes, "the times in "+name+" were out of order, and have been sorted")
				}
			}
		}
	}
	return notes
}

// queueingFields names those fields in use that only a QueueModel heeds.
func (p *Problem) queueingFields() (used []string) {
	var periodic, percentile, trace, spread, buffer, window, batch bool
	for _, app := range p.apps {
		for i := range app.compiled.Ends {
			percentile = percentile || app.compiled.Ends[i].Percentile > 0
		}
		for i := range app.compiled.Streams {
			buffer = buffer || app.compiled.Streams[i].Buffer.Every > 0
		}
		for _, s := range app.Sources {
			periodic, trace = periodic || s.Periodic, trace || s.Trace != nil
		}
	}
	for _, op := range p.graph.Operators {
		spread, window, batch = spread || op.Spread > 0, window || op.Window > 0, batch || op.Batch.Count > 1
	}
	for _, field := range []struct {
		name  string
		inUse bool
	}{
		{"cores", slices.ContainsFunc(p.net.Hosts, func(h hardware.Host) bool { return h.Cores > 1 })},
		{"arrivals", periodic}, {"percentile", percentile}, {"trace (but for its mean rate and size)", trace},
		{"spread", spread}, {"buffer", buffer}, {"window", window}, {"batch (but for its work)", batch},
	} {
		if field.inUse {
			used = append(used, field.name)
		}
	}
	return used
}

// holdingNote says so if no placement could keep an application's SLA.
func (p *Problem) holdingNote(app ApplicationID) []string {
	if !p.net.Queueing || p.Holding(app) <= p.SLA(app) {
		return nil
	}
	if !p.graph.Apps[app].Uniform {
		return []string{p.apps[app].Name + " cannot keep its SLAs wherever it runs: its buffers, windows and batches alone hold events for too long"}
	}
	return []string{fmt.Sprintf("%s cannot keep its SLA of %v wherever it runs: its buffers, windows and batches alone hold events for %v",
		p.apps[app].Name, p.SLA(app), p.Holding(app).Round(10*time.Microsecond))}
}
