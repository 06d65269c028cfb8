package scenario

import (
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/jsondoc"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const formatVersion = 1

// decode reads this package's own format.
func decode(root *jsondoc.Object) (*Scenario, error) {
	version := root.Required("version")
	if n := version.Number(); n > formatVersion {
		version.Faultf("the file has format version %v, and this release reads up to %d; upgrade edgesched", n, formatVersion)
	} else if n != formatVersion {
		version.Want("1")
	}
	if err := root.Err(); err != nil {
		return nil, err
	}
	s := &Scenario{
		Description: root.Optional("description").Text(),
		Network: topology.Spec{
			Switches: jsondoc.List(root.Required("switches"), decodeSwitch),
			Links:    jsondoc.List(root.Optional("links"), decodeLink),
			Hosts:    jsondoc.List(root.Optional("hosts"), decodeHost),
		},
		Applications: jsondoc.List(root.Optional("applications"), decodeApplication),
	}
	root.Close()
	if err := root.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

func decodeSwitch(v jsondoc.Value) topology.Switch {
	o := v.Object()
	defer o.Close()
	return topology.Switch{Name: o.Required("name").Text(), X: o.Optional("x").Number(), Y: o.Optional("y").Number()}
}

func decodeLink(v jsondoc.Value) topology.Link {
	o := v.Object()
	defer o.Close()
	return topology.Link{
		From:      o.Required("from").Text(),
		To:        o.Required("to").Text(),
		Delay:     duration(o.Required("delay")),
		Bandwidth: measure[topology.BitRate](o.Required("bandwidth")),
	}
}

func decodeHost(v jsondoc.Value) topology.Host {
	o := v.Object()
	defer o.Close()
	return topology.Host{
		Name:   o.Required("name").Text(),
		Switch: o.Required("switch").Text(),
		Kind:   o.Optional("kind").Text(),
		CPU:    measure[topology.MIPS](o.Required("cpu")),
		Memory: measure[topology.Bytes](o.Required("memory")),
		Power:  decodePower(o.Required("power")),
	}
}

func decodePower(v jsondoc.Value) power.Model {
	o := v.Object()
	defer o.Close()
	curve, name := o.Optional("curve"), "linear"
	if curve.Present() {
		name = strings.ToLower(curve.Text())
	}
	if name == "table" {
		points := o.Required("points")
		table, err := power.NewTable(jsondoc.List(points, decodePoint)...)
		if err != nil {
			points.Faultf("%v", err)
		}
		return table
	}
	model := powerCurve(name, watts(o.Required("idle")), watts(o.Required("max")))
	if model == nil {
		curve.Want(`"linear", "square", "cubic" or "table"`)
	}
	return model
}

// powerCurve returns the curve of that name, or nil.
func powerCurve(name string, idle, peak power.Watts) power.Model {
	switch name {
	case "linear":
		return power.Linear{Idle: idle, Max: peak}
	case "square":
		return power.Square{Idle: idle, Max: peak}
	case "cubic":
		return power.Cubic{Idle: idle, Max: peak}
	}
	return nil
}

func decodePoint(v jsondoc.Value) power.Point {
	o := v.Object()
	defer o.Close()
	return power.Point{Utilization: o.Required("utilization").Number(), Power: watts(o.Required("power"))}
}

func watts(v jsondoc.Value) power.Watts { return power.Watts(quantity(v, unitPower)) }

func decodeApplication(v jsondoc.Value) placement.Application {
	o := v.Object()
	defer o.Close()
	app := placement.Application{
		Name:      o.Required("name").Text(),
		SLA:       duration(o.Required("sla")),
		Sources:   jsondoc.List(o.Required("sources"), decodeSource),
		Operators: jsondoc.List(o.Required("operators"), decodeOperator),
	}
	switch streams := o.Optional("streams"); {
	case streams.Present():
		app.Streams = jsondoc.List(streams, decodeStream)
	case len(app.Sources) == 1:
		app.Streams = chainStreams(app)
	default:
		o.Faultf(`without "streams" an application is a chain, which has one source, not %d`, len(app.Sources))
	}
	return app
}

// chainStreams returns the streams that a file may leave out.
func chainStreams(app placement.Application) []placement.Stream {
	return placement.Chain(app.Name, app.SLA, app.Sources[0], app.Operators...).Streams
}

func decodeSource(v jsondoc.Value) placement.Source {
	o := v.Object()
	defer o.Close()
	return placement.Source{
		Name:      o.Required("name").Text(),
		Switch:    o.Required("switch").Text(),
		Rate:      quantity(o.Required("rate"), unitRate),
		EventSize: measure[topology.Bytes](o.Required("event_size")),
	}
}

func decodeOperator(v jsondoc.Value) placement.Operator {
	o := v.Object()
	defer o.Close()
	return placement.Operator{
		Name:        o.Required("name").Text(),
		Work:        quantity(o.Required("work"), unitWork),
		Memory:      measure[topology.Bytes](o.Optional("memory")),
		Selectivity: nonzero(o.Optional("selectivity"), jsondoc.Value.Number),
		SizeRatio:   nonzero(o.Optional("size_ratio"), jsondoc.Value.Number),
		Pin:         o.Optional("pin").Text(),
	}
}

func decodeStream(v jsondoc.Value) placement.Stream {
	o := v.Object()
	defer o.Close()
	return placement.Stream{
		From:      o.Required("from").Text(),
		To:        o.Required("to").Text(),
		Rate:      nonzero(o.Optional("rate"), func(v jsondoc.Value) float64 { return quantity(v, unitRate) }),
		EventSize: nonzero(o.Optional("event_size"), measure[topology.Bytes]),
	}
}

// nonzero reads a field for which the library takes zero to mean the default,
// which is not what someone who writes a zero means.
func nonzero[T float64 | topology.Bytes](v jsondoc.Value, read func(jsondoc.Value) T) T {
	n := read(v)
	if n == 0 {
		v.Faultf("it cannot be zero; give a positive value, or leave the field out for the default")
	}
	return n
}
