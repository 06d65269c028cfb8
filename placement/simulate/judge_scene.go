package simulate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/confidence"
)

// A scene is the part of a placement that must be simulated to learn about some applications: they and their neighbors.
type scene struct {
	state     *placement.State
	asked     map[string]bool
	rate      float64 // the events that its operators handle in a second
	traces    int     // recorded sources
	round     float64 // the seconds of the longest of them
	shortened map[string]shortening
	hurried   bool // some of its rates are higher than they really are

	seconds float64 // of each run
	runs    int
}

// newScene multiplies the rates of the applications that have a factor in faster.
func (c *cast) newScene(p *placement.Problem, group []placement.ApplicationID, faster map[string]float64) (*scene, error) {
	s, needed := &scene{asked: map[string]bool{}, hurried: len(faster) > 0}, map[string]bool{}
	for _, app := range group {
		s.asked[c.names[app]] = true
		for _, neighbor := range c.neighbors[app] {
			needed[c.names[neighbor]] = true
		}
	}
	part, err := p.Derive(func(d *placement.Draft) {
		d.KeepSettings()
		d.Applications = slices.DeleteFunc(d.Applications, func(app placement.Application) bool { return !needed[app.Name] })
		for _, app := range d.Applications {
			unpin(app) // Or one whose pins no longer fit would be down.
			if factor := faster[app.Name]; factor > 0 {
				for i := range app.Sources {
					app.Sources[i].Rate = app.Sources[i].MeanRate() * factor
				}
				for i := range app.Streams {
					app.Streams[i].Rate *= factor
				}
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("simulate: %w", err)
	}
	// The settings of the assignments are those that the problem has kept.
	s.state, s.rate = part.Carry(c.hosts), eventRate(part)
	for id := range part.Applications() {
		for _, source := range part.Application(id).Sources {
			if source.Trace != nil {
				s.traces, s.round = s.traces+1, max(s.round, float64(source.Trace.Len())/source.MeanRate())
			}
		}
	}
	const eventsInWindow = 50_000
	s.shortened = shortenWindows(s.state, eventsInWindow*float64(part.NumApplications()))
	return s, nil
}

func unpin(app placement.Application) {
	for i := range app.Operators {
		app.Operators[i].Pin = ""
	}
	for i := range app.ReplicaRules {
		app.ReplicaRules[i].Pin = ""
	}
}

// tracedRuns is how many starting rows are tried. Each run plays every trace whole, but which bursts
// meet depends on where each trace starts. And within a run, an interval takes a day's peak for chance.
const tracedRuns = 4

// startingRows returns the number of runs in an attempt.
func (s *scene) startingRows(attempt uint64) int {
	if s.traces > 1 || s.traces == 1 && (attempt > 0 || s.round*s.rate < quickEffort/10) {
		return tracedRuns
	}
	return 1
}

func (s *scene) setLength(seconds float64, runs int) { s.seconds, s.runs = seconds, runs }

func (s *scene) events() float64 { return s.seconds * s.rate * float64(s.runs) }

const measuredShare = 1 - 1.0/warmUpParts

// cycleSeconds returns the shortest run that covers every trace and window.
func (s *scene) cycleSeconds() float64 {
	return leastCycle(s.state.Problem(), s.shortened).seconds() / measuredShare * (1 + 1e-6)
}

// wholeRounds lengthens a run so that it plays each part of the longest trace equally often.
func (s *scene) wholeRounds(seconds float64) float64 {
	if s.round == 0 {
		return seconds
	}
	return math.Ceil(seconds*measuredShare/s.round-1e-3) * s.round / measuredShare * (1 + 1e-6)
}

// enoughEvents returns how many a path needs for an interval, if they do not wait for each other.
func enoughEvents(percentile float64) float64 { return max(2*fewestEvents, 600/(100-percentile)) }

// needs returns the seconds in which an application has enough events on its rarest stream.
func (s *scene) needs(app placement.ApplicationID) (seconds float64) {
	p := s.state.Problem()
	for op := range p.Operators(app) {
		for in := range p.Inputs(op) {
			rate := in.Rate / p.Operator(op).Share
			if !in.FromSource {
				rate /= p.Operator(in.From).Share
			}
			if rate > 0 {
				seconds = max(seconds, 1/rate)
			}
		}
	}
	return seconds * enoughEvents(p.Application(app).Percentile) / measuredShare
}

// rareSeconds returns the shortest run in which some application that is asked about has enough events.
func (s *scene) rareSeconds() float64 {
	p, seconds := s.state.Problem(), endless
	for app := range p.Applications() {
		if s.asked[p.Name(app)] {
			seconds = min(seconds, s.needs(app))
		}
	}
	return seconds
}

func (s *scene) leastSeconds() float64 { return max(s.rareSeconds(), s.cycleSeconds()) }

// mostHurry is by how much hurrying may change an application's estimate.
const mostHurry = 0.05

// hurry speeds up the applications that would make a run long, and leave nearly all of it to
// the events of others: one with an event an hour beside a thousand a second, say. As long as it
// hardly loads any queue, its events fare the same, or a little worse.
func (s *scene) hurry(st *study, group []placement.ApplicationID) *scene {
	p, faster := s.state.Problem(), map[string]float64{}
	for app := range p.Applications() {
		declared, seconds := p.Application(app), 0.0
		if s.asked[declared.Name] {
			seconds = s.needs(app)
		}
		seconds = max(seconds, cycleOf(&declared, shortening{}).traces)
		if factor := min(seconds*s.rate/(quickEffort/10), s.rate/eventRateOf(p, app)/float64(p.NumApplications())); factor > 2 {
			faster[declared.Name] = factor
		}
	}
	for len(faster) > 0 {
		hurried, err := st.newScene(st.problem, group, faster)
		settled := true
		for name, factor := range faster {
			if app, _ := p.FindApplication(name); err != nil || math.Abs(float64(hurried.state.Latency(app))/float64(s.state.Latency(app))-1) > mostHurry {
				if faster[name], settled = factor/2, false; factor < 4 {
					delete(faster, name)
				}
			}
		}
		if settled {
			return hurried
		}
	}
	return s
}

// A doubt says what keeps a verdict from being held.
type doubt struct {
	why    string
	longer float64 // how many times as long a run would have to be
	whole  bool    // the runs covered every trace and window
}

// find returns the interval of an application's worst path, and the greatest doubt about any.
func (s *scene) find(runs []*Result, name string) (f Finding, d doubt) {
	app, _ := s.state.Problem().FindApplication(name)
	first := &runs[0].Applications[app]
	f.SLA, f.Percentile, d.whole = first.SLA, first.Percentile, s.seconds >= s.cycleSeconds()*(1-1e-9)
	f.Path = runs[0].Paths[app][first.WorstPath].Names
	if len(runs) == 1 {
		f.Measured, f.Low, f.High, f.Breakdown = first.Latency, first.Low, first.High, first.Breakdown
	}
	declared := s.state.Problem().Application(app)
	recorded := slices.ContainsFunc(declared.Sources, func(s placement.Source) bool { return s.Trace != nil })
	for i := range runs[0].Paths[app] {
		path := combine(runs, app, i, recorded)
		if path.Events == 0 && slices.ContainsFunc(declared.Sources, func(s placement.Source) bool { return s.Name == path.Names[0] && s.MeanRate() == 0 }) {
			continue
		}
		if len(runs) > 1 {
			if measured := placement.Rescale(path.Latency, path.SLA, f.SLA); measured >= f.Measured {
				f.Measured, f.Breakdown = measured, path.Breakdown
			}
			f.Low, f.High = max(f.Low, placement.Rescale(path.Low, path.SLA, f.SLA)), max(f.High, placement.Rescale(path.High, path.SLA, f.SLA))
		}
		f.noteEnd(&path)
		if why, longer := s.doubtOn(&path, d.whole); longer > d.longer {
			d.why, d.longer = why, longer
		}
	}
	if !slices.ContainsFunc(f.SLAs, func(end placement.SLAResult) bool {
		return end.SLA != declared.SLA || end.Percentile != declared.Percentile
	}) {
		f.SLAs = nil
	}
	return f, d
}

func (f *Finding) noteEnd(path *PathResult) {
	end := placement.SLAResult{End: path.Names[len(path.Names)-1], SLA: path.SLA, Percentile: path.Percentile}
	i := slices.IndexFunc(f.SLAs, func(e placement.SLAResult) bool { return e.End == end.End && e.SLA == end.SLA })
	if i < 0 {
		i, f.SLAs = len(f.SLAs), append(f.SLAs, end)
	}
	f.SLAs[i].Latency = max(f.SLAs[i].Latency, path.Latency)
}

func (s *scene) doubtOn(path *PathResult, whole bool) (why string, longer float64) {
	name := "the path " + strings.Join(path.Names, " → ")
	events := float64(path.Events) / float64(s.runs)
	switch {
	case path.Rising:
		return "the latency of " + name + " keeps rising: sharing cores slows an operator so that it falls behind", endless
	case path.Latency == latency.Never:
		return "a queue on " + name + " is overloaded", endless
	case path.High <= path.SLA:
		return "", 0
	case !whole:
		return fmt.Sprintf("a trace or a window, its own or a neighbor's, takes %v to simulate", duration(s.cycleSeconds()).Round(time.Second)), s.cycleSeconds() / s.seconds
	case events < enoughEvents(path.Percentile):
		return fmt.Sprintf("%s had %.0f events, and needs about %.0f", name, events, enoughEvents(path.Percentile)), enoughEvents(path.Percentile) / max(events, 0.5)
	case path.High == latency.Never:
		return "the latency of " + name + " has not settled", 8
	}
	width := float64(path.High - path.Latency)
	if path.Latency > path.SLA {
		width = float64(path.Latency - path.Low)
	}
	gap := max(math.Abs(float64(path.SLA-path.Latency)), 0.005*float64(path.SLA))
	return fmt.Sprintf("%s takes from %v to %v", name, path.Low.Round(time.Microsecond), path.High.Round(time.Microsecond)), max(1, width*width/gap/gap)
}

// startingRowReach turns the confidence margin of the mean of tracedRuns runs into
// the margin that one further run stays within 95% of the time. With Student's t
// at 3 degrees of freedom, that is 2.353 × √(1 + 1/4) ÷ (3.182 × √(1/4)).
const startingRowReach = 1.654

// combine returns what the runs together show of a path.
func combine(runs []*Result, app placement.ApplicationID, i int, recorded bool) PathResult {
	all := runs[0].Paths[app][i]
	if len(runs) == 1 {
		return all
	}
	var values []float64
	within := 0.0 // the mean distance to a run's own upper bound
	all.Events = 0
	for _, run := range runs {
		path := &run.Paths[app][i]
		if path.Latency == latency.Never {
			return *path
		}
		if path.High == latency.Never || run.Applications[app].Lost > 0 {
			within = endless
		}
		values, within = append(values, path.Latency.Seconds()), within+(path.High-path.Latency).Seconds()/float64(len(runs))
		all.Events, all.Low = all.Events+path.Events, max(all.Low, path.Low)
	}
	mean := confidence.Mean(values)
	margin := confidence.Margin(values, mean)
	above := max(startingRowReach*margin, within/math.Sqrt(float64(len(runs))))
	if recorded && within < endless { // A run's own interval takes a trace's bursts for chance, though every round has the same.
		above = startingRowReach * margin
	}
	if within < endless {
		all.Low = max(all.Low, duration(mean-margin))
	}
	all.Latency, all.High = duration(mean), duration(mean+above)
	all.Low = min(all.Low, all.High)
	return all
}
