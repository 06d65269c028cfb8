package scenario

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// Write writes a scenario in the lowest version of this package's format that
// holds it, one item to a line, so that [Read] gives back the same. The rows of
// a trace go into the text itself, once for each source; see also [WriteFile].
//
// It writes nothing if that cannot be done: for a power or latency model of your
// own, a number that is not finite or that Read would refuse, text that is not
// UTF-8, or a file past Read's limit.
func Write(w io.Writer, s *Scenario) error {
	text, err := new(encoder).scenario(s)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, text)
	return err
}

// WriteFile is [Write] for a path, and for [ReadFile] to read back. It refers to
// a trace by the file that it came from. One that came from none gets a CSV file
// in the scenario's folder, named after its rows, as trace-5f0c81d2a9b3.csv.
func WriteFile(path string, s *Scenario) error {
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	e := encoder{folder: folder, beside: map[string][]byte{}}
	text, err := e.scenario(s)
	if err != nil {
		return err
	}
	for name, rows := range e.beside {
		if err := os.WriteFile(filepath.Join(folder, name), rows, 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

// An encoder turns items into JSON and remembers the first that it could not.
type encoder struct {
	kind, name string // of the item in hand
	version    int    // the lowest that holds the items so far
	err        error

	folder   string                      // of the scenario's file, if it has one
	beside   map[string][]byte           // the CSV files to put there
	traces   map[*placement.Trace]string // as written so far
	embedded int                         // the bytes that traces take in the text
}

func (e *encoder) scenario(s *Scenario) (string, error) {
	if s == nil {
		return "", errors.New("the scenario is nil")
	}
	e.version, e.traces = 1, map[*placement.Trace]string{}
	fields := []string{
		unlessZero("description", s.Description, e.text),
		e.since(2, e.model(s.Latency)),
		e.since(2, e.positive("electricity", float64(s.Electricity), quoted(s.Electricity))),
		e.since(3, unlessZero("margin", s.Margin, e.margin)),
		field("switches", list(s.Network.Switches, 1, e.switchItem)),
		field("links", list(s.Network.Links, 1, e.link)),
		field("hosts", list(s.Network.Hosts, 1, e.host)),
		field("applications", list(s.Applications, 1, e.application)),
		e.since(3, e.timeline(s.Timeline)),
	}
	fields = slices.Insert(fields, 0, field("version", strconv.Itoa(e.version)))
	text := block("{", fields, "}", 0) + "\n"
	if e.err == nil && len(text) > maxFileSize {
		return "", fmt.Errorf("the scenario takes more than the limit of %d MiB", maxFileSize>>20)
	}
	return text, e.err
}

func (e *encoder) fail(cause error) {
	if e.err == nil {
		e.err = cause
		if e.kind != "" {
			e.err = fmt.Errorf("%s %q: %w", e.kind, e.name, cause)
		}
	}
}

// since joins fields that came with a version, and notes if any is there.
func (e *encoder) since(version int, fields ...string) string {
	text := strings.Join(omitEmpty(fields), ", ")
	if text != "" {
		e.version = max(e.version, version)
	}
	return text
}

// positive returns a field that is left out for its default, zero.
func (e *encoder) positive(name string, n float64, text string) string {
	if n == 0 {
		return ""
	}
	if e.checkFinite(n); n < 0 {
		e.fail(fmt.Errorf("%s is negative", name))
	}
	return field(name, text)
}

func (e *encoder) model(model latency.Model) string {
	name, ok := latency.NameOf(model)
	if !ok {
		e.fail(fmt.Errorf("the latency model, of type %T, has no written form; give it in the options of Problem", model))
	}
	if name == "paper" {
		return ""
	}
	return field("model", e.text(name))
}

func (e *encoder) margin(m placement.Margin) string {
	return object(e.positive("rate", m.Rate, e.percent(m.Rate)), e.positive("work", m.Work, e.percent(m.Work)))
}

func (e *encoder) switchItem(s topology.Switch) string {
	e.kind, e.name = "switch", s.Name
	return object(field("name", e.text(s.Name)), unlessZero("x", s.X, e.number), unlessZero("y", s.Y, e.number))
}

func (e *encoder) link(l topology.Link) string {
	e.kind, e.name = "link from", l.From
	e.checkFinite(float64(l.Bandwidth), float64(l.Energy))
	return object(field("from", e.text(l.From)), field("to", e.text(l.To)),
		field("delay", quoted(l.Delay)), field("bandwidth", quoted(l.Bandwidth)),
		e.since(2, e.positive("reverse_bandwidth", float64(l.ReverseBandwidth), quoted(l.ReverseBandwidth)), unlessZero("energy", l.Energy, quoted)))
}

func (e *encoder) host(h topology.Host) string {
	e.kind, e.name = "host", h.Name
	e.checkFinite(float64(h.CPU), float64(h.Price))
	return object(field("name", e.text(h.Name)), field("switch", e.text(h.Switch)), unlessZero("kind", h.Kind, e.text),
		field("cpu", quoted(h.CPU)), e.since(2, e.positive("cores", float64(h.Cores), e.count(h.Cores))),
		field("memory", quoted(h.Memory)), field("power", e.power(h.Power)),
		e.since(2, namedField(e, "labels", h.Labels, e.text), namedField(e, "resources", h.Resources, e.count), unlessZero("price", h.Price, quoted)))
}

func (e *encoder) power(model power.Model) string {
	curve := func(name string, idle, peak power.Watts) string {
		return object(field("curve", e.text(name)), field("idle", e.watts(idle)), field("max", e.watts(peak)))
	}
	switch m := pointee(model).(type) {
	case power.Linear:
		return curve("linear", m.Idle, m.Max)
	case power.Square:
		return curve("square", m.Idle, m.Max)
	case power.Cubic:
		return curve("cubic", m.Idle, m.Max)
	case *power.Table:
		if m != nil && len(m.Points()) > 0 {
			return object(field("curve", `"table"`), field("points", list(m.Points(), 2, e.point)))
		}
	}
	e.fail(fmt.Errorf("its power model, of type %T, has no written form; sample it into a table with power.NewTable", model))
	return ""
}

// pointee returns the curve that a model points to, or else the model.
func pointee(model power.Model) power.Model {
	if v := reflect.ValueOf(model); v.Kind() == reflect.Pointer && !v.IsNil() {
		if curve, ok := v.Elem().Interface().(power.Model); ok {
			return curve
		}
	}
	return model
}

func (e *encoder) point(p power.Point) string {
	return object(field("utilization", e.number(p.Utilization)), field("power", e.watts(p.Power)))
}
