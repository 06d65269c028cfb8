package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/jsondoc"
	"github.com/edgesched/edgesched/topology"
)

// ErrNoStreamFields means that an EdgeSimPy dataset lacks the fields that the
// Lapse paper's authors added for streams. [ReadNetwork] can still use it.
var ErrNoStreamFields = errors.New("the EdgeSimPy dataset lacks stream fields")

// streamFields are those attributes, by class.
var streamFields = [][2]string{
	{"EdgeServer", "mips"},
	{"Application", "processing_latency_sla"},
	{"Service", "mips_demand"},
	{"Service", "input_event_rate"},
	{"Service", "input_event_size"},
}

// streamUnits are those of the links in a dataset with stream fields.
var streamUnits = NetworkOptions{DelayUnit: time.Second, BandwidthUnit: topology.Gbps}

// A dataset is EdgeSimPy's objects by class.
type dataset struct {
	root    *jsondoc.Object
	classes map[string]*class
	notes   []string
}

type class struct {
	all  []*entity
	byID map[string]*entity
}

type entity struct {
	id                        string
	attributes, relationships *jsondoc.Object
}

func newDataset(root *jsondoc.Object) *dataset {
	return &dataset{root: root, classes: map[string]*class{}}
}

// note reports that some of a class were treated in some way, if any were.
func (d *dataset) note(count int, class, treatment string) {
	if count > 0 {
		d.notes = append(d.notes, fmt.Sprintf("%d of %d %s objects %s", count, len(d.class(class).all), class, treatment))
	}
}

// class indexes the objects of a class when they are first needed.
func (d *dataset) class(name string) *class {
	if c := d.classes[name]; c != nil {
		return c
	}
	c := &class{byID: map[string]*entity{}}
	d.classes[name] = c
	for v := range d.root.Optional(name).Elements() {
		o := v.Object()
		e := &entity{attributes: o.Required("attributes").Object(), relationships: o.Required("relationships").Object()}
		id := e.attributes.Required("id")
		if e.id = idText(id); c.byID[e.id] != nil {
			id.Faultf("two of class %s have the id %.40s", name, e.id)
		}
		c.all, c.byID[e.id] = append(c.all, e), e
	}
	return c
}

func idText(id jsondoc.Value) string {
	if id.IsText() {
		return id.Text()
	}
	n := id.Number()
	if raw := id.Raw(); !strings.ContainsAny(raw, ".eE") {
		return raw // which may have more digits than n holds
	}
	return strconv.FormatFloat(n, 'f', -1, 64) // 7.0 is 7
}

// follow returns the object that a reference names. After a fault, or for an
// absent reference, it is one without fields, so that no more faults follow.
func (d *dataset) follow(reference jsondoc.Value, class string) *entity {
	id := reference.Object().Required("id")
	if e := d.class(class).byID[idText(id)]; e != nil && id.Present() {
		return e
	}
	id.Faultf("no %s has the id %.40s", class, id.Raw())
	nothing := id.Absent().Object()
	return &entity{attributes: nothing, relationships: nothing}
}

// missingStreamFields names the stream fields that no object has.
func (d *dataset) missingStreamFields() (missing []string) {
	for _, f := range streamFields {
		if !slices.ContainsFunc(d.class(f[0]).all, func(e *entity) bool { return e.attributes.Optional(f[1]).Present() }) {
			missing = append(missing, f[0]+"."+f[1])
		}
	}
	return missing
}

func readDataset(root *jsondoc.Object) (*Scenario, error) {
	d := newDataset(root)
	if missing := d.missingStreamFields(); missing != nil && root.Err() == nil {
		return nil, fmt.Errorf("%w: %s", ErrNoStreamFields, strings.Join(missing, ", "))
	}
	s := &Scenario{Latency: latency.Paper{}, Network: d.network(streamUnits)}
	listed := map[*entity]bool{}
	for _, app := range d.class("Application").all {
		s.Applications = append(s.Applications, d.application(app, listed))
	}
	s.Network.Hosts = d.hosts(s.Applications)
	s.Notes = d.notes
	if err := root.Err(); err != nil {
		return nil, err
	}
	for _, service := range d.class("Service").all {
		if !listed[service] {
			service.attributes.Faultf("no Application lists Service %.40s", service.id)
			return nil, root.Err()
		}
	}
	return s, nil
}

// network returns the switches and links.
func (d *dataset) network(units NetworkOptions) (spec topology.Spec) {
	unlocated := 0
	for _, e := range d.class("NetworkSwitch").all {
		s, coordinates := topology.Switch{Name: e.id}, e.attributes.Optional("coordinates")
		if xy := jsondoc.List(coordinates, jsondoc.Value.Number); len(xy) == 2 {
			s.X, s.Y = xy[0], xy[1]
		} else {
			coordinates.Want("two numbers") // which is no fault if they are absent
			unlocated++
		}
		spec.Switches = append(spec.Switches, s)
	}
	d.note(unlocated, "NetworkSwitch", "lack coordinates: put at (0, 0), so maps and siting will mislead")
	d.root.Required("NetworkLink")
	for _, e := range d.class("NetworkLink").all {
		nodes := e.relationships.Required("nodes")
		ends := jsondoc.List(nodes, func(v jsondoc.Value) string { return d.follow(v, "NetworkSwitch").id })
		if len(ends) != 2 {
			nodes.Faultf("a link has 2 ends, not %d", len(ends))
			continue
		}
		spec.Links = append(spec.Links, topology.Link{
			From: ends[0], To: ends[1],
			Delay:     whole(e.attributes.Required("delay"), units.DelayUnit),
			Bandwidth: topology.BitRate(e.attributes.Required("bandwidth").Number()) * units.BandwidthUnit,
		})
	}
	return spec
}

// application returns the chain of an application's services, and marks them as listed.
func (d *dataset) application(e *entity, listed map[*entity]bool) placement.Application {
	app := placement.Application{Name: e.id, SLA: whole(e.attributes.Required("processing_latency_sla"), time.Second)}
	sensor := placement.Source{Name: "sensor", Switch: d.sensorSwitch(e)}
	upstream := placement.Stream{To: sensor.Name}
	for reference := range e.relationships.Required("services").Elements() {
		service := d.follow(reference, "Service")
		if listed[service] {
			reference.Faultf("Service %.40s is listed twice", service.id)
		}
		listed[service] = true
		app.Operators = append(app.Operators, placement.Operator{
			Name:   service.id,
			Work:   service.attributes.Required("mips_demand").Number(),
			Memory: whole(service.attributes.Required("memory_demand"), topology.Bytes(1)),
			Pin:    d.follow(service.relationships.Optional("server"), "EdgeServer").id,
		})
		upstream = streamInto(service, upstream)
		app.Streams = append(app.Streams, upstream)
	}
	if app.Streams != nil {
		sensor.Rate, sensor.EventSize = app.Streams[0].Rate, app.Streams[0].EventSize
	}
	app.Sources = []placement.Source{sensor}
	return app
}

// streamInto returns a service's input. A stream's zero means "as upstream", so
// a dataset's zero is refused wherever the two would differ.
func streamInto(service *entity, upstream placement.Stream) placement.Stream {
	rate, size := service.attributes.Required("input_event_rate"), service.attributes.Required("input_event_size")
	s := placement.Stream{From: upstream.To, To: service.id, Rate: rate.Number(), EventSize: whole(size, topology.Bytes(1))}
	if s.Rate <= 0 {
		rate.Want("a positive rate")
	}
	if s.EventSize == 0 && upstream.EventSize != 0 {
		size.Want("at least 1 byte")
	}
	return s
}

func (d *dataset) sensorSwitch(app *entity) string {
	field := app.relationships.Required("users")
	users := slices.Collect(field.Elements())
	if len(users) != 1 {
		field.Faultf("an application has 1 user, its sensor, not %d", len(users))
		return ""
	}
	station := d.follow(d.follow(users[0], "User").relationships.Required("base_station"), "BaseStation")
	return d.follow(station.relationships.Required("network_switch"), "NetworkSwitch").id
}

// whole reads a number of units, rounded to the type's own step.
func whole[T ~int64](v jsondoc.Value, unit T) T {
	n := v.Number() * float64(unit)
	switch {
	case n < 0:
		v.Want("a number that is not negative")
	case n >= math.MaxInt64:
		v.Faultf("%.40s is too large", v.Raw())
	default:
		return T(math.Round(n))
	}
	return 0
}
