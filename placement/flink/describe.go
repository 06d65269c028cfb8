package flink

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

const (
	// The shares of its time for which a subtask is busy, past which that says little about its work.
	quiet, saturated = 0.03, 0.9
	fewRecords       = 100
)

// A description is a measurement in the making.
type description struct {
	Measurement
	job     *job
	options Options
	config  configuration
	names   map[*vertex]string
	taken   map[string]bool
	windows map[*vertex]time.Duration // the longest that each one's records have passed, its own included
}

func (j *job) describe(config configuration, o Options) (*Measurement, error) {
	d := description{job: j, options: o, config: config, names: make(map[*vertex]string), taken: make(map[string]bool), windows: make(map[*vertex]time.Duration)}
	d.Application = placement.Application{Name: label(j.name, "job"), SLA: cmp.Or(o.SLA, time.Second)}
	d.note("measured over %v; work is busy time, waits for I/O included, on cores of %v", duration(j.period), o.Core)
	d.Application.Buffer = d.buffer()
	if slices.ContainsFunc(j.vertices, func(v *vertex) bool { return v.parallelism > 1 && v.bySubtask == nil }) {
		d.note("the counts of single subtasks are missing, as in saved answers, so replicas share equally and a hot key is not seen")
	}
	for _, why := range j.leftOut {
		d.note("left out: %s", why)
	}
	for _, v := range j.vertices {
		d.names[v] = d.newName(v.name)
	}
	for _, v := range j.vertices {
		d.add(v)
		d.noteFullBuffers(v)
		if records := cmp.Or(v.recordsIn, v.recordsOut) * j.period / 1000; records < fewRecords {
			d.note("%s handled only %.0f records; watch for longer", d.names[v], records)
		}
	}
	if i := slices.IndexFunc(o.Known, func(app placement.Application) bool { return label(app.Name, "") == d.Application.Name }); i >= 0 {
		return d.mergeInto(o.Known[i])
	}
	d.note("not measured: the SLA (%v), the sources' switch (%s), their arrivals (Poisson), memory (none) and the spread of the work (%v)",
		d.Application.SLA, o.Switch, o.Spread)
	return &d.Measurement, nil
}

func (d *description) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *description) add(v *vertex) {
	app, name := &d.Application, d.names[v]
	outputs, rateOut, sizeOut := d.outputs(v)
	defer func() { app.Streams = append(app.Streams, outputs...) }() // after the stream from its source
	rateIn, sizeIn, window := v.recordsIn, v.sizeIn(), d.window(v)
	if len(v.inputs) > 1 {
		d.note("%s has several inputs, which Flink counts together; their event sizes are estimates", name)
	}
	if len(v.inputs) == 0 {
		switch {
		case len(v.outputs) == 0:
			d.note("%s sends nothing on, so its rate and event size (%v) are as its connector counts them", name, wholeBytes(sizeIn))
		case strings.Contains(v.name, " -> "):
			d.note("%s is a source with operators chained to it, so its rate and event size are those that leave the chain; to see inside, %s",
				name, unchain)
			fallthrough
		default:
			rateIn, sizeIn = v.recordsOut, sizeOut
		}
		source := placement.Source{Name: name, Switch: d.options.Switch, Rate: rounded(rateOut), EventSize: wholeBytes(sizeIn)}
		if math.IsNaN(v.busy) {
			d.note("%s reports no busy time, so its work is left out", name)
			app.Sources = append(app.Sources, source)
			return
		}
		source.Name, source.Rate = d.newName(name+"-input"), rounded(rateIn)
		app.Sources = append(app.Sources, source)
		input := placement.Stream{From: source.Name, To: name}
		if app.Buffer.Every > 0 {
			input.Buffer = new(placement.Buffer) // Flink's buffers lie only between vertices.
		}
		app.Streams = append(app.Streams, input)
	}

	op := placement.Operator{Name: name, Work: rounded(v.busy * float64(d.options.Core) / rateIn), Spread: d.options.Spread, Window: window}
	if len(v.outputs) > 0 {
		op.Selectivity, op.SizeRatio = unlessOne(rateOut/rateIn), unlessOne(sizeOut/sizeIn)
	}
	replicas, hottest := v.replicas()
	if replicas < v.parallelism {
		d.note("%s has %d subtasks, but only %d handled records, so those are its replicas", name, v.parallelism, replicas)
	}
	if replicas > placement.MaxReplicas {
		d.note("%s has a parallelism of %d, but %d replicas are the limit", name, replicas, placement.MaxReplicas)
	}
	if replicas > 1 {
		op.Replicas = min(replicas, placement.MaxReplicas)
		if hottest > 1/float64(op.Replicas) {
			op.Hottest = min(rounded(hottest), 0.9999)
		}
	}
	app.Operators = append(app.Operators, op)

	switch busy := v.busy * max(hottest, 1/float64(replicas)); {
	case busy < quiet:
		d.note("%s is nearly idle (%.1f%% busy), so its work is mostly overhead and noise; measure it under more load", name, 100*busy)
	case busy > saturated:
		d.note("%s is %.0f%% busy, so the job may be offered more than it reads", name, 100*busy)
	}
}

// outputs returns the streams out of a vertex, and the output that they are shares of.
func (d *description) outputs(v *vertex) (streams []placement.Stream, rate, size float64) {
	if len(v.outputs) == 0 {
		return nil, 0, 0
	}
	busiest := slices.MaxFunc(v.outputs, func(a, b *stream) int { return cmp.Compare(a.rate, b.rate) })
	rate, size = max(v.recordsOut, busiest.rate), busiest.size
	if rate > v.recordsOut {
		d.note("%s sends records to one vertex several times, as in a broadcast; each copy counts as an event", d.names[v])
	}
	for _, s := range v.outputs {
		described := placement.Stream{From: d.names[v], To: d.names[s.to], Share: unlessOne(s.rate / rate), Buffer: d.debloated(s)}
		if math.Abs(s.size-size) > inFlight*size {
			described.EventSize = wholeBytes(s.size)
		}
		streams = append(streams, described)
	}
	return streams, rate, size
}

func (d *description) newName(text string) string {
	stem := label(text, "vertex")
	name := stem
	for n := 2; d.taken[name]; n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	d.taken[name] = true
	return name
}

var word = regexp.MustCompile(`[a-z0-9]+`)

// label makes a Kubernetes label of text, with room left for a number.
func label(text, otherwise string) string {
	words := strings.Join(word.FindAllString(strings.ToLower(text), -1), "-")
	return cmp.Or(strings.TrimRight(words[:min(len(words), 56)], "-"), otherwise)
}

// rounded keeps four digits, which is more than a measurement holds.
func rounded(n float64) float64 {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 4, 64), 64) // What was formatted parses.
	return n
}

// unlessOne leaves a ratio of 1 to its field's default.
func unlessOne(ratio float64) float64 {
	if ratio = rounded(ratio); ratio == 1 {
		return 0
	}
	return ratio
}

func wholeBytes(size float64) topology.Bytes { return max(topology.Bytes(math.Round(size)), 1) }
