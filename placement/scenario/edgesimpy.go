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
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
	"github.com/edgesched/edgesched/topology"
)

// ErrNoStreamFields means that an EdgeSimPy dataset lacks the fields that the
// Lapse paper's authors added for streams. [ReadNetwork] can still use it.
var ErrNoStreamFields = errors.New("the EdgeSimPy dataset lacks stream fields")

// streamFields are those attributes, each after its class.
var streamFields = []string{
	"EdgeServer.mips", "Application.processing_latency_sla", "Service.mips_demand", "Service.input_event_rate", "Service.input_event_size",
}

// streamUnits are those of the links in a dataset with stream fields.
var streamUnits = NetworkOptions{DelayUnit: time.Second, BandwidthUnit: topology.Gbps}

// A dataset is EdgeSimPy's objects by class. Only the fields that are used are read.
type dataset struct {
	document.Decoder
	root  *document.Node
	all   map[string][]entity
	byID  map[[2]string]entity
	notes []string
}

// An entity is an object of a class. The zero value has no fields and misses none.
type entity struct {
	id                        string
	attributes, relationships *document.Node
}

func newDataset(root *document.Node) *dataset {
	return &dataset{root: root, all: map[string][]entity{}, byID: map[[2]string]entity{}}
}

// note reports that some of a class were treated in some way, if any were.
func (d *dataset) note(count int, class, treatment string) {
	if count > 0 {
		d.notes = append(d.notes, fmt.Sprintf("%d of %d %s objects %s", count, len(d.class(class)), class, treatment))
	}
}

// class indexes the objects of a class when they are first needed.
func (d *dataset) class(name string) []entity {
	if _, indexed := d.all[name]; !indexed {
		d.all[name] = nil
		for _, object := range d.list(d.root.Field(name)) {
			attributes := d.Require(&object, "attributes")
			e := entity{d.id(attributes), attributes, d.Require(&object, "relationships")}
			if _, taken := d.byID[[2]string{name, e.id}]; taken {
				d.Add(attributes.Field("id"), "two of class %s have the id %.40s", name, e.id)
			}
			d.all[name], d.byID[[2]string{name, e.id}] = append(d.all[name], e), e
		}
	}
	return d.all[name]
}

func (d *dataset) list(n *document.Node) []document.Node {
	if n != nil && n.Kind == document.List {
		return n.Items
	}
	d.Want(n, "a list in [ ]")
	return nil
}

func (d *dataset) text(n *document.Node) string { return document.Decode[string](&d.Decoder, n) }

func (d *dataset) number(object *document.Node, name string) float64 {
	return document.Decode[float64](&d.Decoder, d.Require(object, name))
}

// whole reads a number of units, rounded to the type's own step.
func whole[T ~int64](d *dataset, object *document.Node, name string, unit T) T {
	n := d.number(object, name) * float64(unit)
	if n >= math.MaxInt64 {
		d.Add(object.Field(name), "%v is too large", object.Field(name))
	}
	return T(math.Round(n))
}

func (d *dataset) id(object *document.Node) string {
	id := d.text(d.Require(object, "id"))
	if n, err := strconv.ParseFloat(id, 64); err == nil && object.Field("id").Kind == document.Literal && strings.ContainsAny(id, ".eE") {
		return strconv.FormatFloat(n, 'f', -1, 64) // 7.0 is 7
	}
	return id
}

// follow returns the object that a reference names, if there is one.
func (d *dataset) follow(reference *document.Node, class string) entity {
	d.class(class)
	e, known := d.byID[[2]string{class, d.id(reference)}]
	if id := reference.Field("id"); !known {
		d.Add(id, "no %s has the id %v", class, id)
	}
	return e
}

func (d *dataset) related(e entity, name, class string) entity {
	return d.follow(d.Require(e.relationships, name), class)
}

// missingStreamFields names the stream fields that no object has.
func (d *dataset) missingStreamFields() (missing []string) {
	for _, field := range streamFields {
		class, name, _ := strings.Cut(field, ".")
		if !slices.ContainsFunc(d.class(class), func(e entity) bool { return e.attributes.Field(name) != nil }) {
			missing = append(missing, field)
		}
	}
	return missing
}

func readDataset(root *document.Node) (*Scenario, error) {
	d := newDataset(root)
	if missing := d.missingStreamFields(); missing != nil && d.Err() == nil {
		return nil, fmt.Errorf("%w: %s", ErrNoStreamFields, strings.Join(missing, ", "))
	}
	s := &Scenario{Network: d.network(streamUnits), Latency: latency.Paper{}}
	listed := map[entity]bool{}
	for _, app := range d.class("Application") {
		s.Applications = append(s.Applications, d.application(app, listed))
	}
	s.Network.Hosts = d.hosts(s.Applications)
	for _, service := range d.class("Service") {
		if !listed[service] && d.Err() == nil {
			d.Add(service.attributes, "no Application lists Service %.40s", service.id)
		}
	}
	if s.Notes = d.notes; d.Err() != nil {
		return nil, d.Err()
	}
	return s, nil
}

// network returns the switches and links.
func (d *dataset) network(units NetworkOptions) (spec topology.Spec) {
	unlocated := 0
	for _, e := range d.class("NetworkSwitch") {
		s, coordinates := topology.Switch{Name: e.id}, e.attributes.Field("coordinates")
		if xy := document.Decode[[]float64](&d.Decoder, coordinates, "signed"); len(xy) == 2 {
			s.X, s.Y = xy[0], xy[1]
		} else {
			d.Want(coordinates, "two numbers") // which is no mistake if they are absent
			unlocated++
		}
		spec.Switches = append(spec.Switches, s)
	}
	d.note(unlocated, "NetworkSwitch", "lack coordinates: put at (0, 0), so maps and siting will mislead")
	d.Require(d.root, "NetworkLink")
	for _, e := range d.class("NetworkLink") {
		ends := d.list(d.Require(e.relationships, "nodes"))
		if len(ends) != 2 {
			d.Add(e.relationships.Field("nodes"), "a link has 2 ends, not %d", len(ends))
			continue
		}
		spec.Links = append(spec.Links, topology.Link{
			From: d.follow(&ends[0], "NetworkSwitch").id, To: d.follow(&ends[1], "NetworkSwitch").id,
			Delay:     whole(d, e.attributes, "delay", units.DelayUnit),
			Bandwidth: topology.BitRate(d.number(e.attributes, "bandwidth")) * units.BandwidthUnit,
		})
	}
	return spec
}

// application returns the chain of an application's services, and marks them as listed.
func (d *dataset) application(e entity, listed map[entity]bool) placement.Application {
	app := placement.Application{Name: e.id, SLA: whole(d, e.attributes, "processing_latency_sla", time.Second)}
	sensor := placement.Source{Name: "sensor"}
	if users := d.list(d.Require(e.relationships, "users")); len(users) == 1 {
		sensor.Switch = d.related(d.related(d.follow(&users[0], "User"), "base_station", "BaseStation"), "network_switch", "NetworkSwitch").id
	} else {
		d.Add(e.relationships.Field("users"), "an application has 1 user, its sensor, not %d", len(users))
	}
	upstream := placement.Stream{To: sensor.Name}
	for _, reference := range d.list(d.Require(e.relationships, "services")) {
		service := d.follow(&reference, "Service")
		if listed[service] {
			d.Add(&reference, "Service %.40s is listed twice", service.id)
		}
		listed[service] = true
		app.Operators = append(app.Operators, placement.Operator{
			Name:   service.id,
			Work:   d.number(service.attributes, "mips_demand"),
			Memory: whole(d, service.attributes, "memory_demand", topology.Bytes(1)),
			Pin:    d.follow(service.relationships.Field("server"), "EdgeServer").id,
		})
		upstream = d.streamInto(service, upstream)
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
func (d *dataset) streamInto(service entity, upstream placement.Stream) placement.Stream {
	s := placement.Stream{From: upstream.To, To: service.id}
	s.Rate, s.EventSize = d.number(service.attributes, "input_event_rate"), whole(d, service.attributes, "input_event_size", topology.Bytes(1))
	if s.Rate == 0 {
		d.Want(service.attributes.Field("input_event_rate"), "a positive rate")
	}
	if s.EventSize == 0 && upstream.EventSize != 0 {
		d.Want(service.attributes.Field("input_event_size"), "at least 1 byte")
	}
	return s
}
