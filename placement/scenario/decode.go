package scenario

import (
	"cmp"
	"encoding"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/edgesched/edgesched/internal/units"
	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A reader makes a scenario of one file in this package's own format.
type reader struct {
	document.Decoder
	names
	kinds
	version  int
	needed   int            // the lowest version that holds what the file states
	newest   *document.Node // the first field that needs it
	queueing bool           // whether the file states something that only queueing heeds
	logs     []*eventLog
	logOf    map[fileTrace]*eventLog
}

// formatVersion reads the version of a file, which is from 1 to newest.
func formatVersion(root *document.Node, newest int) (int, error) {
	var d document.Decoder
	field := d.Require(root, "version")
	version := document.Decode[int](&d, field)
	if version > newest {
		d.Add(field, "the file has format version %d, and this release reads up to %d; upgrade edgesched", version, newest)
	} else if version == 0 && d.Err() == nil {
		d.Want(field, "a version from 1 on")
	}
	return version, d.Err()
}

// decode reads a file whose traces are yet to be loaded.
func decode(root *document.Node) (*Scenario, *reader, error) {
	version, err := formatVersion(root, newestVersion)
	if version == 0 { // Other tools' files have "switches" too.
		err = errors.Join(err, errUnknownFormat)
	}
	// "$schema" is for editors, and "x-" is room for YAML's anchors.
	root.Items = slices.DeleteFunc(root.Items, func(n document.Node) bool { return n.Name == "$schema" || strings.HasPrefix(n.Name, "x-") })
	if err != nil {
		return nil, nil, err
	} else if err := document.Expand(root); err != nil {
		return nil, nil, err
	}
	r := &reader{version: version}
	s := r.scenario(root)
	if r.needed > version {
		r.Add(r.newest, `this needs "version": %d at the top of the file`, r.needed)
	}
	return s, r, r.Err()
}

func (r *reader) scenario(root *document.Node) *Scenario {
	r.Rule, r.Parsed, r.declared, r.logOf = r.rule, r.checkUnit, map[name]*document.Node{}, map[fileTrace]*eventLog{}
	f := document.Decode[fileScenario](&r.Decoder, root)
	if r.Err() == nil { // A mistake in a host must not come back as one in all that name it.
		r.checkNames()
		r.kinds = kindsOf(&f)
	}
	s := convert[Scenario](&f, r.finish)
	s.Network = convert[topology.Spec](&f, r.finish)
	for i := range f.Changes {
		s.Timeline = append(s.Timeline, r.changes(&f.Changes[i])...)
	}
	if f.Model == "" && r.version < 4 && !r.queueing {
		f.Model = "paper"
	}
	s.Latency, _ = latency.Named(cmp.Or(f.Model, "queueing"))
	s.SurviveHost = f.Survive != ""
	return &s
}

// rule applies one of a field's rules. v2 to v4 are the version that it came with, and a list of
// choices came with 4. A file that states a field which only queueing heeds has that model by
// default. The other rules are about names; see [reader.nameRule].
func (r *reader) rule(rule string, field, object *document.Node) {
	switch rule {
	case "v2", "v3", "v4":
		r.need(int(rule[1]-'0'), field)
	case "choices":
		if field.Kind == document.List {
			r.need(4, field)
		}
	case "queueing":
		r.queueing = true
	default:
		r.nameRule(rule, field, object)
	}
}

// checkUnit refuses, from version 4, the units by which people mean either bits or bytes.
func (r *reader) checkUnit(value encoding.TextUnmarshaler, field *document.Node) {
	var kind units.Kind
	switch value.(type) {
	case *topology.Bytes:
		kind = units.Bytes
	case *topology.BitRate:
		kind = units.BitRate
	case *topology.Fee:
		kind = units.Fee
	default:
		return
	}
	if err := kind.Unambiguous(field.Text); err != nil && r.version >= 4 {
		r.Add(field, "%v", err)
	}
}

func (r *reader) need(version int, field *document.Node) {
	if version > r.needed {
		r.needed, r.newest = version, field
	}
}

// finish reads the fields that have another shape in the file than in the library.
func (r *reader) finish(to, from any) {
	switch f := from.(type) {
	case *filePower:
		*to.(*power.Model) = r.power(f)
	case *fileHost:
		if _, isResource := f.Resources[f.Kind]; isResource && f.Cores > 1 && r.version >= 4 {
			r.Add(f.Node().Field("kind"), "%.40q is also one of the host's resources, so each of its %d cores would work as one; "+
				"state it in accelerators, as [{kind: %.40[1]s, memory: 16GB, power: {idle: 10W, max: 70W}}]", f.Kind, f.Cores)
		}
	case *fileApplication:
		app := to.(*placement.Application)
		app.NoSlowStart = f.SlowStart != nil && !*f.SlowStart
		if f.Streams == nil && len(app.Sources) == 1 {
			app.Streams = chainStreams(app)
		} else if f.Streams == nil && f.Sources != nil {
			r.Add(f.Node(), `without "streams" an application is a chain, which has one source, not %d`, len(app.Sources))
		}
	case *fileSource:
		r.source(to.(*placement.Source), f)
	case *fileOperator:
		r.operator(to.(*placement.Operator), f)
	}
}

// chainStreams returns the streams that a file may leave out.
func chainStreams(app *placement.Application) []placement.Stream {
	return placement.Chain(app.Name, app.SLA, app.Sources[0], app.Operators...).Streams
}

func (r *reader) power(f *filePower) power.Model {
	switch isTable := f.Curve == "table"; {
	case !r.sound:
	case isTable && f.Idle == nil:
		table, err := power.NewTable(convert[[]power.Point](&f.Points, r.finish)...)
		if err != nil {
			r.Add(cmp.Or(f.Node().Field("points"), f.Node()), "%v", err)
		}
		return table
	case isTable || f.Idle == nil || f.Points != nil:
		r.Add(f.Node(), `want either "idle" and "max", or the curve "table" with "points"`)
	default:
		return powerCurve(cmp.Or(f.Curve, "linear"), power.Watts(*f.Idle), power.Watts(*f.Max))
	}
	return nil
}

// powerCurve returns the curve of that name, or nil.
func powerCurve(name string, idle, peak power.Watts) power.Model {
	line := power.Linear{Idle: idle, Max: peak}
	return map[string]power.Model{"linear": line, "square": power.Square(line), "cubic": power.Cubic(line)}[name]
}

func (r *reader) source(s *placement.Source, f *fileSource) {
	s.Periodic = f.Arrivals == "periodic"
	// In Go a zero stands for the trace's own mean, so a file cannot state one beside a trace.
	switch isSilent := f.Rate != nil && s.Rate == 0; {
	case !r.sound:
	case f.Log == nil && isSilent:
		r.need(4, f.Node().Field("rate"))
	case f.Log == nil:
	case isSilent:
		r.Want(f.Node().Field("rate"), "a rate above zero, or none for the trace's own")
	case f.Log.Size == "" && f.EventSize == nil:
		r.Add(f.Node(), `the field "event_size" is missing, and the trace names no column for "size"`)
	case f.Log.Size != "" && f.EventSize != nil && s.EventSize == 0:
		r.Want(f.Node().Field("event_size"), "a size above zero, or none for the trace's own")
	default:
		s.Trace = r.trace(*f.Log, f.Node().Field("trace"))
	}
}

func (r *reader) operator(op *placement.Operator, f *fileOperator) {
	object, batch := f.Node(), f.Node().Field("batch")
	op.Work, op.Accelerator = r.work(object.Field("work"))
	op.Batch.Work = r.workFor(batch.Field("work"), op.Accelerator)
	op.WorkOn, op.Batch.WorkOn = r.workOn(object.Field("work_on")), r.workOn(batch.Field("work_on"))
	op.Replicas, op.Choices.Replicas = oneOrAll[int](f.Replicas)
	op.Batch.Count, op.Choices.Count = oneOrAll[int](f.Batch.Count)
	op.Batch.Within, op.Choices.Within = oneOrAll[time.Duration](f.Batch.Within)
	if slices.Contains(op.Choices.Replicas, placement.AutoReplicas) {
		r.Add(object.Field("replicas"), `"auto" is any count, so it cannot be in a list`)
	}
}

// oneOrAll returns the only value of a field, or else its choices.
func oneOrAll[To, From ~int | ~int64](values choices[From]) (one To, all []To) {
	if all = convert[[]To](&values, nil); len(all) == 1 {
		return all[0], nil
	}
	return 0, all
}
