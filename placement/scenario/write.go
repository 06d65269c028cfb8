package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/edgesched/edgesched/internal/atomicfile"
	"github.com/edgesched/edgesched/internal/units"
	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
	"github.com/edgesched/edgesched/power"
)

// Write writes a scenario in the lowest version of this package's format that
// holds it, one item to a line, so that [Read] gives back the same. The rows of
// a trace go into the text itself, once for each source; see also [WriteFile].
//
// It writes nothing if that cannot be done: for a power or latency model of your
// own, text that is not UTF-8, or anything that Read would refuse.
func Write(w io.Writer, s *Scenario) error {
	text, err := new(writer).encode(s)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// WriteFile is [Write] for a path, and for [ReadFile] to read back. It refers to
// a trace by the file that it came from. One that came from none gets a CSV file
// in the scenario's folder, named after its rows, as trace-5f0c81d2a9b3.csv.
// Each file is written whole or not at all.
func WriteFile(path string, s *Scenario) error {
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	w := writer{folder: folder, beside: map[string][]byte{}}
	text, err := w.encode(s)
	if err != nil {
		return err
	}
	for name, rows := range w.beside {
		if err := atomicfile.Write(filepath.Join(folder, name), rows); err != nil {
			return err
		}
	}
	return atomicfile.Write(path, text)
}

// A writer makes the text of one scenario.
type writer struct {
	version int
	err     error

	folder   string                         // of the scenario's file, if it has one
	beside   map[string][]byte              // the CSV files to put there
	traces   map[*placement.Trace]fileTrace // as written so far
	embedded int                            // the bytes that traces take in the text
}

// encode reads what it has written. So the reader alone knows what a file may hold, and from which version.
func (w *writer) encode(s *Scenario) ([]byte, error) {
	if s == nil {
		return nil, errors.New("the scenario is nil")
	}
	for w.version = 1; ; {
		w.traces, w.embedded = map[*placement.Trace]fileTrace{}, 0
		f := w.file(s)
		if w.err != nil {
			return nil, w.err
		}
		root, err := document.Marshal(&f)
		if err != nil {
			return nil, err
		}
		r := reader{version: w.version}
		if r.scenario(root); r.needed > w.version {
			w.version = r.needed
			continue
		}
		text := root.JSON(func(n *document.Node) bool {
			return n == root || n.Field("operators") != nil || n.Kind == document.List && n.Items[0].Kind == document.Object
		})
		if len(text) > maxFileSize {
			return nil, fmt.Errorf("the scenario takes more than the limit of %d MiB", maxFileSize>>20)
		}
		return text, r.ErrWithin(root)
	}
}

func (w *writer) file(s *Scenario) fileScenario {
	f, network := convert[fileScenario](s, w.finish), convert[fileScenario](&s.Network, w.finish)
	f.Version, f.Switches, f.Links, f.Hosts = w.version, stated(network.Switches), stated(network.Links), stated(network.Hosts)
	f.Applications = stated(f.Applications)
	// What has no written form goes by its type, for the reader to refuse.
	if name, _ := latency.NameOf(s.Latency); name != "paper" || w.version > 1 {
		f.Model = cmp.Or(name, fmt.Sprintf("%T", s.Latency))
	}
	if s.SurviveHost {
		f.Survive = "host"
	}
	for _, c := range s.Timeline {
		f.Changes = append(f.Changes, w.change(c))
	}
	return f
}

// stated returns a list that is written even if it is empty.
func stated[T any](list []T) []T { return append([]T{}, list...) }

// finish writes the fields that have another shape in the file than in the library.
func (w *writer) finish(to, from any) {
	switch v := from.(type) {
	case *power.Model:
		*to.(*filePower) = w.power(*v)
	case *placement.Application:
		f := to.(*fileApplication)
		if f.Streams = stated(f.Streams); len(v.Sources) == 1 && slices.Equal(v.Streams, chainStreams(v)) {
			f.Streams = nil
		}
		if v.NoSlowStart {
			f.SlowStart = new(bool)
		}
	case *placement.Source:
		w.source(to.(*fileSource), v)
	case *placement.Operator:
		f := to.(*fileOperator)
		f.Work, f.WorkOn, f.Batch.WorkOn = workText(v.Work, v.Accelerator), workTexts(v.WorkOn), workTexts(v.Batch.WorkOn)
		if v.Batch.Work != 0 {
			f.Batch.Work = workText(v.Batch.Work, v.Accelerator)
		}
		if v.Choices.Chosen != (placement.Setting{}) {
			w.err = fmt.Errorf("operator %q has a chosen setting, which belongs in a placement file", v.Name)
		}
		f.Replicas = choicesOf[replicas](v.Replicas, v.Choices.Replicas)
		f.Batch.Count, f.Batch.Within = choicesOf[int](v.Batch.Count, v.Choices.Count), choicesOf[duration](v.Batch.Within, v.Choices.Within)
	case *placement.ReplicaRules:
		if v.Allow != nil || v.Absent {
			w.err = fmt.Errorf("replica %d of %q has Allow or Absent set, which have no written form", v.Replica, v.Operator)
		}
	}
}

func (w *writer) power(model power.Model) filePower {
	curve := func(name string, m power.Linear) filePower {
		return filePower{Curve: name, Idle: (*watts)(&m.Idle), Max: (*watts)(&m.Max)}
	}
	switch m := model.(type) {
	case power.Linear:
		return curve("linear", m)
	case power.Square:
		return curve("square", power.Linear(m))
	case power.Cubic:
		return curve("cubic", power.Linear(m))
	case *power.Linear, *power.Square, *power.Cubic:
		if v := reflect.ValueOf(m); !v.IsNil() {
			return w.power(v.Elem().Interface().(power.Model))
		}
	case *power.Table:
		if m != nil {
			points := m.Points()
			return filePower{Curve: "table", Points: convert[[]filePoint](&points, w.finish)}
		}
	}
	return filePower{Curve: fmt.Sprintf("%T", model)}
}

func (w *writer) source(f *fileSource, s *placement.Source) {
	if s.Periodic {
		f.Arrivals = "periodic"
	}
	if s.Trace == nil {
		f.Rate = (*rate)(&s.Rate)
	} else {
		f.Log = w.trace(s.Trace)
	}
	if f.Log == nil || f.Log.Size == "" {
		f.EventSize = &s.EventSize
	}
}

func workText(amount float64, accelerator string) work {
	if accelerator != "" {
		return work(units.Decimal(amount, 0) + "ms on " + accelerator)
	}
	return work(units.Decimal(amount, 0) + "MI")
}

func workTexts(byKind map[string]float64) (texts map[string]work) {
	for kind, amount := range byKind {
		if texts == nil {
			texts = map[string]work{}
		}
		texts[kind] = workText(amount, "")
	}
	return texts
}

// choicesOf is the inverse of oneOrAll.
func choicesOf[To, From ~int | ~int64](one From, all []From) choices[To] {
	if len(all) == 0 && one != 0 {
		all = []From{one}
	}
	return convert[choices[To]](&all, nil)
}
