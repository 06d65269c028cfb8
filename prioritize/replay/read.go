package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/edgesched/edgesched/internal/sheet"
	"github.com/edgesched/edgesched/prioritize/internal/limit"
	"github.com/edgesched/edgesched/spline"
)

// Positions in columns.
const (
	indexColumn = iota
	arrivalColumn
	rawColumn
	processedColumn
	cpuColumn
	versionColumn
	kindColumn
	measuredColumn
)

// Read reads a trace from CSV with the columns index, arrival_s, raw_bytes,
// processed_bytes and cpu_s, in any order and letter case. The columns kind, measured
// (0 for [Record.Estimated], or 1) and trace_version, which must be 1 to 3, are optional. Others are ignored.
//
// It takes files as spreadsheets save them: with a byte order mark, with
// semicolons or tabs, a decimal comma, empty rows or a title above the header.
// It refuses a file with no records, over 5 million lines of them, over 256 MiB
// or with a line over 1 MiB. An error names the line and the column.
func Read(r io.Reader) (Trace, error) {
	trace, err := read(r)
	if err != nil {
		return nil, fmt.Errorf("replay: read trace: %w", err)
	}
	return trace, nil
}

func read(r io.Reader) (Trace, error) {
	text, err := io.ReadAll(io.LimitReader(r, limit.TraceBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit.TraceBytes {
		return nil, errors.New("the file is larger than 256 MiB")
	}
	layout := sheet.Layout{Required: columns[:versionColumn], Optional: columns[versionColumn:], MaxLines: limit.TraceRecords}
	file, err := sheet.Open(bytes.NewReader(text), layout)
	if err != nil {
		return nil, err
	}
	var trace Trace
	lineOf := map[int64]int{}
	err = file.Read(func(row *sheet.Row) error {
		record, err := parseRecord(row)
		if err != nil {
			return err
		}
		if row.Index() == 0 {
			trace, lineOf = nil, map[int64]int{}
		}
		if earlier := lineOf[record.Index]; earlier > 0 {
			return fmt.Errorf("index %d is also on line %d", record.Index, earlier)
		}
		trace, lineOf[record.Index] = append(trace, record), row.Line()
		return nil
	})
	trace.estimate()
	return trace, err
}

// estimate gives each estimated message the share that is left and the CPU time for each
// byte, on straight lines between the measured messages of its kind.
func (t Trace) estimate() {
	type curves struct{ left, cpu spline.Spline }
	kinds := map[string]*curves{}
	for _, r := range t {
		if r.Estimated {
			kinds[r.Kind] = &curves{}
		}
	}
	for _, r := range t {
		if k, size := kinds[r.Kind], float64(r.RawSize); k != nil && !r.Estimated && size > 0 {
			_ = k.left.Set(float64(r.Index), min(float64(r.ProcessedSize)/size, 1)) // Valid records give finite knots.
			_ = k.cpu.Set(float64(r.Index), r.CPU.Seconds()/size)
		}
	}
	for i, r := range t {
		if k, x, size := kinds[r.Kind], float64(r.Index), float64(r.RawSize); r.Estimated && k.left.Len() > 0 {
			t[i].ProcessedSize, t[i].CPU = int64(math.Round(size*k.left.At(x))), toDuration(min(size*k.cpu.At(x), maxTime.Seconds()))
		}
	}
}

func parseRecord(row *sheet.Row) (Record, error) {
	// The version comes first, since a newer one may explain any other fault.
	if name := columns[versionColumn]; row.Has(name) {
		version, err := row.Whole(name)
		if err != nil {
			return Record{}, err
		}
		if version < 1 || version > traceVersion {
			return Record{}, fmt.Errorf("%s is %d, but this release reads only versions 1 to %d", name, version, traceVersion)
		}
	}
	var (
		r    Record
		errs [versionColumn]error
	)
	r.Index, errs[indexColumn] = row.Whole(columns[indexColumn])
	r.Arrival, errs[arrivalColumn] = row.Seconds(columns[arrivalColumn])
	r.RawSize, errs[rawColumn] = row.Whole(columns[rawColumn])
	r.ProcessedSize, errs[processedColumn] = row.Whole(columns[processedColumn])
	r.CPU, errs[cpuColumn] = row.Seconds(columns[cpuColumn])
	if err := cmp.Or(errs[:]...); err != nil {
		return Record{}, err
	}
	if name := columns[measuredColumn]; row.Has(name) {
		measured, err := row.Whole(name)
		if r.Estimated = measured == 0; err != nil || measured < 0 || measured > 1 {
			return Record{}, cmp.Or(err, fmt.Errorf("%s is %d; want 0 or 1", name, measured))
		}
	}
	// A copy, so that the kind does not keep its whole line alive.
	r.Kind = strings.Clone(plainKind(strings.TrimPrefix(row.Text(columns[kindColumn]), textMark)))
	return r, r.validate()
}
