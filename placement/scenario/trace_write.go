package scenario

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// ownTimeColumn heads the times in the rows that a writer makes.
const ownTimeColumn = "time_s"

func (w *writer) trace(t *placement.Trace) *fileTrace {
	r := t.Recording()
	f, known := w.traces[t]
	switch {
	case known:
	case w.folder != "" && r.Origin.File != "":
		f = convert[fileTrace](&r.Origin, w.finish)
		f.File = relative(w.folder, f.File)
		// Version 4 must be told what the earlier ones assume.
		if w.version >= 4 && f.Unit == "" && unitInName(f.Time) == 0 && !isDate(r.Times[len(r.Times)/2].Seconds()) {
			f.Unit = "s"
		}
		if w.version >= 4 && f.Count+f.PerSecond == "" && evenGap(r.Times) > 0 {
			f.Count = "1"
		}
	case len(r.Times) > maxTraceRows:
		w.err = fmt.Errorf("a trace has %d events; a file holds up to %d", len(r.Times), maxTraceRows)
	default:
		var rows []byte
		if rows, f = traceCSV(r); w.folder == "" {
			f.CSV = string(rows)
		} else {
			f.File = fmt.Sprintf("trace-%.6x.csv", sha256.Sum256(rows)) // So it replaces no file that holds other rows.
			w.beside[f.File] = rows
		}
	}
	w.traces[t] = f
	if w.embedded += len(f.CSV); w.embedded > maxFileSize {
		w.err = fmt.Errorf("the traces take more than the limit of %d MiB; WriteFile keeps them in files of their own", maxFileSize>>20)
	}
	return &f
}

// relative returns the way from a folder to a file, so that both can be moved together.
func relative(folder, file string) string {
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	if path, err := filepath.Rel(folder, file); err == nil {
		file = path
	}
	return filepath.ToSlash(file)
}

// traceCSV returns a recording as CSV, exactly, and the names of its columns.
func traceCSV(r placement.Recording) (text []byte, names fileTrace) {
	names.Time, text = ownTimeColumn, []byte(ownTimeColumn)
	var columns [][]float64
	if r.Weights != nil {
		names.Weight, text, columns = "weight", append(text, ",weight"...), append(columns, r.Weights)
	}
	if r.Sizes != nil {
		names.Size, text, columns = "bytes", append(text, ",bytes"...), append(columns, r.Sizes)
	}
	for i, at := range r.Times {
		text = append(text, '\n')
		if at < 0 {
			text = append(text, '-')
		}
		text = fmt.Appendf(text, "%d.%09d", (at / time.Second).Abs(), (at % time.Second).Abs())
		for _, column := range columns {
			text = strconv.AppendFloat(append(text, ','), column[i], 'g', -1, 64)
		}
	}
	return append(text, '\n'), names
}
