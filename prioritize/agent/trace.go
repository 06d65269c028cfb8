package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/internal/limit"
	"github.com/edgesched/edgesched/prioritize/replay"
)

// A trace is a trace file that is being continued. Indices and arrival times
// carry on from its last ones.
type trace struct {
	file        *os.File
	writer      *replay.Writer // Nil after a failed write.
	lastIndex   int64
	lastArrival time.Duration
}

func openTrace(path string) (*trace, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	t := &trace{file: file, writer: replay.NewWriter(file)}
	if err := t.resume(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot continue %s: %w", path, err), file.Close())
	}
	return t, nil
}

func (t *trace) resume() error {
	info, err := t.file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	if info.Size() > limit.TraceBytes {
		return errors.New("it is over 256 MiB; name a new file")
	}
	text := make([]byte, info.Size())
	if _, err := io.ReadFull(t.file, text); err != nil {
		return err
	}
	if !bytes.HasPrefix(text, []byte("index,arrival_s,raw_bytes,processed_bytes,cpu_s,trace_version")) { // Later versions add columns.
		return errors.New("it is not a trace as an agent leaves it; name a new file")
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1] // A crash may have torn the last row.
	if bytes.Count(text, []byte("\n")) > 1 {
		records, err := replay.Read(bytes.NewReader(text))
		if err != nil {
			return err
		}
		for _, r := range records {
			t.lastIndex, t.lastArrival = max(t.lastIndex, r.Index), max(t.lastArrival, r.Arrival)
		}
	} else {
		text = nil
	}
	if _, err := t.file.Seek(int64(len(text)), io.SeekStart); err != nil {
		return err
	}
	return t.file.Truncate(int64(len(text)))
}

func (t *trace) close() error {
	if t == nil {
		return nil
	}
	return t.file.Close()
}

// addToTrace writes a file's row, once. The outcome is nil if it went unprocessed.
func (d *dispatcher) addToTrace(f *file, o *prioritize.Outcome) {
	t := d.trace
	if t == nil || t.writer == nil || f.traced {
		return
	}
	f.traced = true
	r := replay.Record{Index: f.index, Arrival: t.lastArrival + f.since.Sub(d.started), RawSize: f.Size, ProcessedSize: f.Size, Kind: f.kind(), Estimated: o == nil}
	if o != nil {
		r.ProcessedSize, r.CPU = o.Size, o.CPU
	}
	if err := t.writer.Write(r); err != nil {
		d.opts.Logger.Warn("the trace ends here", "error", err)
		t.writer = nil
	}
}
