package scenario

import (
	"errors"
	"fmt"
	"math"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/jsondoc"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const newestVersion = 3

// A decoder reads the items of one file.
type decoder struct {
	version    int
	tooNew     jsondoc.Value              // the first field of the highest version that the file needs
	needed     int                        // that version
	coreSpeeds map[string][]topology.MIPS // by kind; nil if the hosts could not be read
	traces     traceRequests
}

// since returns an optional field that came with a version.
func (d *decoder) since(version int, o *jsondoc.Object, name string) jsondoc.Value {
	v := o.Optional(name)
	if v.Present() && version > d.needed {
		d.tooNew, d.needed = v, version
	}
	return v
}

// formatVersion reads the version of a file, which is from 1 to newest.
func formatVersion(root *jsondoc.Object, newest int) int {
	field := root.Required("version")
	switch n := field.Number(); {
	case n > float64(newest):
		field.Faultf("the file has format version %v, and this release reads up to %d; upgrade edgesched", n, newest)
	case n < 1 || n != math.Trunc(n):
		field.Want(fmt.Sprintf("a version like %d", newest))
	default:
		return int(n)
	}
	return 0
}

// decode reads this package's own format. The traces of its sources are yet to be loaded.
func decode(root *jsondoc.Object) (*Scenario, *traceRequests, error) {
	d := &decoder{version: formatVersion(root, newestVersion)}
	if err := root.Err(); err != nil {
		if root.Optional("version").Number() == 0 { // Other tools' files have "switches" too.
			err = errors.Join(err, errUnknownFormat)
		}
		return nil, nil, err
	}
	if err := root.AllowEach(); err != nil {
		return nil, nil, err
	}
	root.Ignore("$schema") // for editors
	root.Ignore("x-")      // room for YAML's anchors
	s := &Scenario{
		Description: root.Optional("description").Text(),
		Network: topology.Spec{
			Switches: jsondoc.List(root.Required("switches"), decodeSwitch),
			Links:    jsondoc.List(root.Optional("links"), d.link),
			Hosts:    jsondoc.List(root.Optional("hosts"), d.host),
		},
	}
	if root.Err() == nil { // A mistake in a host must not come back as one in all work measured on it.
		d.coreSpeeds = coreSpeeds(s.Network.Hosts)
	}
	s.Applications = jsondoc.List(root.Optional("applications"), d.application)
	s.Electricity = positive(d.since(2, root, "electricity"), measure[topology.Tariff])
	s.Latency = decodeModel(d.since(2, root, "model"))
	s.Margin = decodeMargin(d.since(3, root, "margin"))
	s.Timeline = d.timeline(d.since(3, root, "timeline"), s)
	root.Close()
	if d.needed > d.version {
		d.tooNew.Faultf(`this field needs "version": %d at the top of the file`, d.needed)
	}
	if err := root.Err(); err != nil {
		return nil, nil, err
	}
	return s, &d.traces, nil
}

func decodeModel(v jsondoc.Value) latency.Model {
	if !v.Present() {
		return latency.Paper{}
	}
	model, err := latency.Named(v.Text())
	if err != nil {
		v.Faultf("%.100s", err)
	}
	return model
}

func decodeMargin(v jsondoc.Value) placement.Margin {
	if v.Present() && !v.IsObject() {
		return placement.Margin{Rate: percent(v), Work: percent(v)}
	}
	o := v.Object()
	defer o.Close()
	return placement.Margin{Rate: percent(o.Optional("rate")), Work: percent(o.Optional("work"))}
}

func decodeSwitch(v jsondoc.Value) topology.Switch {
	o := v.Object()
	defer o.Close()
	return topology.Switch{Name: o.Required("name").Text(), X: o.Optional("x").Number(), Y: o.Optional("y").Number()}
}

func (d *decoder) link(v jsondoc.Value) topology.Link {
	o := v.Object()
	defer o.Close()
	return topology.Link{
		From:      o.Required("from").Text(),
		To:        o.Required("to").Text(),
		Delay:     duration(o.Required("delay")),
		Bandwidth: measure[topology.BitRate](o.Required("bandwidth")),

		ReverseBandwidth: positive(d.since(2, o, "reverse_bandwidth"), measure[topology.BitRate]),
		Energy:           measure[topology.BitEnergy](d.since(2, o, "energy")),
	}
}

func (d *decoder) host(v jsondoc.Value) topology.Host {
	o := v.Object()
	defer o.Close()
	return topology.Host{
		Name:   o.Required("name").Text(),
		Switch: o.Required("switch").Text(),
		Kind:   o.Optional("kind").Text(),
		CPU:    measure[topology.MIPS](o.Required("cpu")),
		Memory: measure[topology.Bytes](o.Required("memory")),
		Power:  decodePower(o.Required("power")),

		Cores:     positive(d.since(2, o, "cores"), count),
		Labels:    named(d.since(2, o, "labels"), jsondoc.Value.Text),
		Resources: named(d.since(2, o, "resources"), count),
		Price:     measure[topology.Price](d.since(2, o, "price")),
	}
}

func decodePower(v jsondoc.Value) power.Model {
	o := v.Object()
	defer o.Close()
	name := choice(o.Optional("curve"), "linear", "square", "cubic", "table")
	if name == "table" {
		points := o.Required("points")
		table, err := power.NewTable(jsondoc.List(points, decodePoint)...)
		if err != nil {
			points.Faultf("%v", err)
		}
		return table
	}
	return powerCurve(name, watts(o.Required("idle")), watts(o.Required("max")))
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
