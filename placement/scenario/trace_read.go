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
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/internal/sheet"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
)

// Limits on what is read of one file.
const maxTraceRows, maxTraceCells = 20_000_000, 100_000_000

// An eventLog is a CSV file and what sources want of it. It is loaded once all
// are known, so that one pass serves every source that reads its times alike.
type eventLog struct {
	fileTrace                // without a weight and a size
	field     *document.Node // the first that names it
	version   int
	step      time.Duration // that the times are cut to
	traces    map[[2]string]*placement.Trace
	notes     []string

	names   []string // of the columns of numbers
	isSize  map[string]bool
	columns [][]float64
	times   []time.Duration
	lines   []int32
	isLocal bool // The times are dates without an offset.
}

// trace returns one that is empty until its log is loaded.
func (r *reader) trace(f fileTrace, field *document.Node) *placement.Trace {
	columns := [2]string{f.Weight, f.Size}
	if f.Weight, f.Size = "", ""; f.File != "" {
		f.File = filepath.Clean(f.File)
	}
	if f.File != "" && f.CSV != "" || f.Count != "" && f.PerSecond != "" {
		r.Add(field, `give only one of "file" and "csv", and of "count" and "per_second"`)
	}
	l := r.logOf[f]
	if l == nil {
		l = &eventLog{fileTrace: f, field: field, version: r.version, traces: map[[2]string]*placement.Trace{}, isSize: map[string]bool{}}
		l.step = time.Duration(document.Decode[duration](&r.Decoder, field.Field("resolution")))
		r.logs, r.logOf[f] = append(r.logs, l), l
	}
	for _, name := range []string{l.counts(), columns[0], columns[1]} {
		if name != "" && !slices.Contains(l.names, name) {
			l.names = append(l.names, name)
		}
	}
	l.isSize[columns[1]], l.traces[columns] = true, cmp.Or(l.traces[columns], new(placement.Trace))
	return l.traces[columns]
}

func (l *eventLog) name() string { return cmp.Or(l.File, "csv") }

func (l *eventLog) note(format string, args ...any) {
	l.notes = append(l.notes, l.name()+": "+fmt.Sprintf(format, args...))
}

// counts returns the column that says how many events a row stands for, if there is one.
func (l *eventLog) counts() string {
	if l.Count == "1" {
		return ""
	}
	return cmp.Or(l.Count, l.PerSecond)
}

func (l *eventLog) column(name string) []float64 {
	if i := slices.Index(l.names, name); i >= 0 {
		return l.columns[i]
	}
	return nil
}

// load fills in the traces, for the scenario at a path.
func (l *eventLog) load(scenarioPath string) error {
	if column, err := strconv.Atoi(l.Time); l.Count == "1" && err == nil && column > 1 {
		return errors.New(`"count": 1 could mean column 1, or one event in each row; give the file a header, and name the columns`)
	}
	path, err := l.read(scenarioPath)
	if err != nil {
		return err
	}
	rows := len(l.times)
	if err := l.makeEvents(); err != nil {
		return err
	}
	for columns, empty := range l.traces {
		recording := placement.Recording{Times: l.times, Weights: l.column(columns[0]), Sizes: l.column(columns[1])}
		if origin := &recording.Origin; path != "" {
			*origin = convert[placement.TraceOrigin](&l.fileTrace, nil)
			if origin.File, origin.Weight, origin.Size = path, columns[0], columns[1]; l.counts() != "" {
				origin.Rows = rows
			}
		}
		trace, err := placement.NewTrace(recording)
		if err != nil {
			return err
		}
		*empty = *trace
	}
	return nil
}

// read returns the absolute path of the log's file, if it has one.
func (l *eventLog) read(scenarioPath string) (path string, err error) {
	switch path = l.File; {
	case path == "":
		return "", l.readRows(strings.NewReader(l.CSV))
	case scenarioPath == "":
		return "", errors.New("a scenario that names files must be read by its path, with scenario.ReadFile")
	case !filepath.IsAbs(path):
		if path, err = filepath.Abs(filepath.Join(filepath.Dir(scenarioPath), path)); err != nil {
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
	rows, err := sheet.Open(file, sheet.Layout{Required: append([]string{l.Time}, l.names...), MaxLines: maxTraceRows})
	if err != nil {
		return err
	}
	n := rows.MaxRows()
	if columns := 1 + len(l.names); n > maxTraceCells/columns {
		return fmt.Errorf("the sources use %d columns of its %d rows; the limit is %d million cells", columns, n, maxTraceCells/1_000_000)
	}
	// The unit of the times is known only once all are read, so until then l.times holds their whole parts.
	billionths, finest := make([]int32, 0, n), sheet.Stamp{}
	l.times, l.lines = make([]time.Duration, 0, n), make([]int32, 0, n)
	for range l.names {
		l.columns = append(l.columns, make([]float64, 0, n))
	}
	err = rows.Read(func(row *sheet.Row) error {
		i := row.Index()
		if (i+1)%(1<<20) == 0 {
			runtime.GC() // The rows' text would otherwise pile up to the size of the columns.
		}
		stamp, err := row.Time(l.Time, l.Format)
		for c := 0; c < len(l.names) && err == nil; c++ {
			v, name := 0.0, l.names[c]
			if !l.isSize[name] || row.Text(name) != "-" { // as web servers write for no bytes
				v, err = row.Number(name)
			}
			if l.columns[c] = append(l.columns[c][:i], v); v < 0 {
				err = fmt.Errorf("%s: %v is negative", name, v)
			}
		}
		if err != nil {
			return fmt.Errorf("column %w", err)
		}
		if i == 0 || stamp.Step < finest.Step {
			finest, l.isLocal = stamp, stamp.IsDate && !offset.MatchString(row.Text(l.Time))
		}
		l.times, billionths, l.lines = append(l.times[:i], time.Duration(stamp.Whole)), append(billionths[:i], int32(stamp.Billionths)), append(l.lines[:i], int32(row.Line()))
		return nil
	})
	if err != nil {
		return err
	}
	return l.applyUnit(billionths, finest)
}
