package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/edgesched/edgesched/internal/sheet"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/jsondoc"
)

// Limits on what is read of one file.
const maxTraceRows, maxTraceCells = 20_000_000, 100_000_000

// traceRequests are the traces that a file's sources name. They are loaded once all
// are known, so that one pass over a CSV file serves every source that names it.
type traceRequests struct {
	logs   []*eventLog
	byName map[logName]*eventLog
}

// A logName is a CSV file, or else CSV text, and its column of times.
type logName struct{ file, text, time string }

// An eventLog is the columns that sources want of a CSV file.
type eventLog struct {
	logName
	field  jsondoc.Value // the first that names it
	traces map[placement.TraceOrigin]*placement.Trace

	names   []string // of the columns of weights and sizes
	columns [][]float64
	times   []time.Duration
}

// decode returns a trace that is empty until load fills it in, or nil for no trace.
func (t *traceRequests) decode(v jsondoc.Value) (*placement.Trace, placement.TraceOrigin) {
	if !v.Present() {
		return nil, placement.TraceOrigin{}
	}
	o := v.Object()
	defer o.Close()
	file, text := o.Optional("file"), o.Optional("csv")
	if file.Present() == text.Present() {
		o.Faultf(`give either "file", the path of a CSV file, or "csv", its text`)
	}
	origin := placement.TraceOrigin{Time: o.Required("time").Text(), Weight: o.Optional("weight").Text(), Size: o.Optional("size").Text()}
	name := logName{text: text.Text(), time: origin.Time}
	if file.Present() {
		name.file = filepath.Clean(file.Text())
	}
	log := t.byName[name]
	if log == nil {
		if t.byName == nil {
			t.byName = map[logName]*eventLog{}
		}
		log = &eventLog{logName: name, field: v, traces: map[placement.TraceOrigin]*placement.Trace{}}
		t.logs, t.byName[name] = append(t.logs, log), log
	}
	if log.traces[origin] == nil {
		log.traces[origin] = new(placement.Trace)
	}
	for _, column := range []string{origin.Weight, origin.Size} {
		if column != "" && !slices.Contains(log.names, column) {
			log.names = append(log.names, column)
		}
	}
	return log.traces[origin], origin
}

// load reads the traces of the scenario at a path. What goes wrong becomes a fault of
// the field that names the trace.
func (t *traceRequests) load(s *Scenario, scenarioPath string) {
	for _, log := range t.logs {
		name := cmp.Or(log.file, "csv")
		path, err := log.read(scenarioPath)
		if err == nil && !slices.IsSorted(log.times) {
			log.sort()
			s.Notes = append(s.Notes, fmt.Sprintf("%s: the rows are not in the order of their times: sorted them", name))
		}
		if err == nil && log.mayBeDays() {
			s.Notes = append(s.Notes, fmt.Sprintf("%s: took the times for seconds; if %.5f is a spreadsheet's number for a date, format the column as dates",
				name, log.times[0].Seconds()))
		}
		if err == nil {
			err = log.fillTraces(path)
		}
		if err != nil {
			log.field.Faultf("%s: %v", name, err)
		}
	}
}

// read returns the absolute path of the log's file, if it has one.
func (l *eventLog) read(scenarioPath string) (path string, err error) {
	switch {
	case l.file == "":
		return "", l.readRows(strings.NewReader(l.text))
	case scenarioPath == "":
		return "", errors.New("a scenario that names files must be read by its path, with scenario.ReadFile")
	case filepath.IsAbs(l.file):
		path = l.file
	default:
		if path, err = filepath.Abs(filepath.Join(filepath.Dir(scenarioPath), l.file)); err != nil {
			return "", err
		}
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // To open a pipe could take for ever.
		return "", errors.New("it is not a plain file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	return path, l.readRows(file)
}

func (l *eventLog) readRows(file io.ReadSeeker) error {
	rows, err := sheet.Open(file, sheet.Layout{Required: append([]string{l.time}, l.names...), MaxLines: maxTraceRows})
	if err != nil {
		return err
	}
	if columns := 1 + len(l.names); rows.MaxRows() > maxTraceCells/columns {
		return fmt.Errorf("the sources use %d columns of its %d rows; the limit is %d million cells", columns, rows.MaxRows(), maxTraceCells/1_000_000)
	}
	l.times = make([]time.Duration, 0, rows.MaxRows())
	for range l.names {
		l.columns = append(l.columns, make([]float64, 0, rows.MaxRows()))
	}
	return rows.Read(func(row *sheet.Row) error {
		i := row.Index()
		if (i+1)%(1<<20) == 0 {
			runtime.GC() // The rows' text would otherwise pile up to the size of the columns.
		}
		at, err := row.Time(l.time)
		if err != nil {
			return fmt.Errorf("column %w", err)
		}
		for c, name := range l.names {
			v, err := row.Number(name)
			if err != nil {
				return fmt.Errorf("column %w", err)
			}
			if v < 0 {
				return fmt.Errorf("column %s: %v is negative", name, v)
			}
			l.columns[c] = append(l.columns[c][:i], v)
		}
		l.times = append(l.times[:i], at)
		return nil
	})
}

// mayBeDays reports whether the sorted times could be how a spreadsheet counts the
// days of up to a year between 2000 and 2100.
func (l *eventLog) mayBeDays() bool {
	first, last := l.times[0].Seconds(), l.times[len(l.times)-1].Seconds()
	return first >= 36526 && last <= 73051 && last-first <= 366
}

func (l *eventLog) fillTraces(path string) error {
	column := func(name string) []float64 {
		if i := slices.Index(l.names, name); i >= 0 {
			return l.columns[i]
		}
		return nil
	}
	for origin, empty := range l.traces {
		recording := placement.Recording{Times: l.times, Weights: column(origin.Weight), Sizes: column(origin.Size)}
		if path != "" {
			recording.Origin, recording.Origin.File = origin, path
		}
		trace, err := placement.NewTrace(recording)
		if err != nil {
			return err
		}
		*empty = *trace
	}
	return nil
}

// sort works in place and on all columns, where NewTrace would copy them for each trace.
func (l *eventLog) sort() {
	rows := byTime{l, make([]int32, len(l.times))}
	for i := range rows.position {
		rows.position[i] = int32(i)
	}
	sort.Sort(rows)
}

type byTime struct {
	*eventLog
	position []int32 // in the file, which orders events of one time
}

func (b byTime) Len() int { return len(b.times) }

func (b byTime) Less(i, j int) bool {
	return b.times[i] < b.times[j] || b.times[i] == b.times[j] && b.position[i] < b.position[j]
}

func (b byTime) Swap(i, j int) {
	b.times[i], b.times[j] = b.times[j], b.times[i]
	b.position[i], b.position[j] = b.position[j], b.position[i]
	for _, column := range b.columns {
		column[i], column[j] = column[j], column[i]
	}
}
