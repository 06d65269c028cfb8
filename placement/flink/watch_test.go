package flink_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/flink"
	"github.com/edgesched/edgesched/topology"
)

// A lazyFlink collects metrics after it has answered, and at most once in an interval.
type lazyFlink struct {
	interval float64
	settings []string  // keys and values in turn; without any, it refuses to show them
	subtasks []float64 // the records a second of each subtask of Calc[2]

	start time.Time
	last  float64
}

func (f *lazyFlink) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := http.StatusOK, ""
	var items []string
	switch now := time.Since(f.start).Seconds(); {
	case r.URL.Path == "/jobs/overview":
		body = `{"jobs": [{"jid": "a0", "name": "Test Job", "state": "FAILED"}, {"jid": "a1", "name": "Test Job", "state": "RUNNING"}]}`
	case r.URL.Path == "/jobs/a1":
		body = answerAt(now, f.last, line...)
		if now-f.last >= f.interval {
			f.last = now
		}
	case strings.HasPrefix(r.URL.Path, "/jobs/a1/vertices/"):
		if strings.HasSuffix(r.URL.Path, "Calc[2]") {
			for _, rate := range f.subtasks {
				items = append(items, fmt.Sprintf(`{"status": "RUNNING", "metrics": {"read-records": %v, %s}}`, rate*f.last, complete))
			}
		}
		body = `{"subtasks": [` + strings.Join(items, ",") + `]}`
	case r.URL.Path == "/jobmanager/config" && f.settings != nil:
		for i := 0; i < len(f.settings); i += 2 {
			items = append(items, fmt.Sprintf(`{"key": %q, "value": %q}`, f.settings[i], f.settings[i+1]))
		}
		body = "[" + strings.Join(items, ",") + "]"
	default:
		status, body = http.StatusInternalServerError, `{"errors": ["Internal server error.", "<Exception on server side:\nNo leader\n\tat org.apache"]}`
	}
	return &http.Response{StatusCode: status, Status: http.StatusText(status), Body: io.NopCloser(strings.NewReader(body))}, nil
}

const complete = `"read-records-complete": true, "write-records-complete": true, "read-bytes-complete": true, "write-bytes-complete": true`

func (f lazyFlink) watch(ctx context.Context, options flink.Options) (*flink.Measurement, error) {
	f.start, f.last = time.Now().Add(-time.Hour), 1
	options.Client = &http.Client{Transport: &f}
	return flink.Watch(ctx, "http://127.0.0.1", "Test Job", 30*time.Second, &options)
}

func (f lazyFlink) measure(t *testing.T, options flink.Options) *flink.Measurement {
	t.Helper()
	m, err := f.watch(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestWatchWaitsForNewMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := lazyFlink{interval: 10}.measure(t, flink.Options{})
		if !cmp.Equal(m.Application, lineApplication) || !strings.HasPrefix(m.Notes[0], "measured over 31s") {
			t.Errorf("measured %+v", m)
		}
		_, err := lazyFlink{interval: 1e6}.watch(t.Context(), flink.Options{})
		wantError(t, err, "no new metrics came in 1m")

		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if _, err := (lazyFlink{interval: 10}).watch(ctx, flink.Options{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after its context ended, the error is %v", err)
		}
	})
}

func TestBuffers(t *testing.T) {
	const timeout, segment = "execution.buffer-timeout.interval", "taskmanager.memory.segment-size"
	stated := 7 * ms
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			settings []string
			stated   *time.Duration
			want     placement.Buffer
			note     string
		}{
			{[]string{"other", "1"}, nil, placement.Buffer{Every: 100 * ms, Size: 32768}, "Flink's default"},
			{[]string{timeout, "20 ms", segment, "1 MB"}, nil, placement.Buffer{Every: 20 * ms, Size: 1 << 20}, "the cluster's setting"},
			{[]string{timeout, "2 Seconds", segment, "4096 bytes"}, nil, placement.Buffer{Every: 2 * time.Second, Size: 4096}, ""},
			{[]string{timeout, "1s"}, nil, placement.Buffer{Every: time.Second, Size: 32768}, ""},
			{[]string{timeout, "PT0.05S"}, nil, placement.Buffer{Every: 50 * ms, Size: 32768}, ""},
			{[]string{"execution.buffer-timeout", "5"}, nil, placement.Buffer{Every: 5 * ms, Size: 32768}, ""},
			{[]string{timeout, "0"}, nil, placement.Buffer{}, "sent at once"},
			{[]string{timeout, "5", "execution.buffer-timeout.enabled", "false"}, nil, placement.Buffer{Every: time.Hour, Size: 32768}, "only when full"},
			{[]string{timeout, "20 ms", segment, "16kb"}, &stated, placement.Buffer{Every: stated, Size: 16384}, "as stated"},
			{[]string{timeout, "soon"}, nil, placement.Buffer{Every: 100 * ms, Size: 32768}, `"soon", cannot be read`},
			{nil, nil, placement.Buffer{Every: 100 * ms, Size: 32768}, "Internal server error. <Exception on server side: No leader)"},
		} {
			m := lazyFlink{settings: c.settings}.measure(t, flink.Options{BufferTimeout: c.stated})
			if got := m.Application.Buffer; got.Every != c.want.Every || got.Size != c.want.Size {
				t.Errorf("%q: the buffer is %+v, want %+v", c.settings, m.Application.Buffer, c.want)
			}
			wantNotes(t, m, c.note)
		}
	})
}

// Calc[2] handles 100 kB, and Calc(2) 12.5 kB, in a second of work.
func TestDebloatingShrinksBuffers(t *testing.T) {
	const debloat = "taskmanager.network.memory.buffer-debloat."
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			settings []string
			want     [2]topology.Bytes // 0 for the application's buffer
		}{
			{[]string{debloat + "target", "10 ms"}, [2]topology.Bytes{}},
			{[]string{debloat + "enabled", "true"}, [2]topology.Bytes{0, 12_500}},
			{[]string{debloat + "enabled", "TRUE", debloat + "target", "10 ms"}, [2]topology.Bytes{1000, 256}},
		} {
			var got [2]topology.Bytes
			for i, s := range (lazyFlink{settings: c.settings}).measure(t, flink.Options{}).Application.Streams[1:] {
				if s.Buffer != nil {
					got[i] = s.Buffer.Size
				}
			}
			if got != c.want {
				t.Errorf("%q: the sizes are %v, want %v", c.settings, got, c.want)
			}
		}
	})
}

// Calc[2] works for 5 ms on a record.
func TestClocksAreInStepWhereThatIsSlower(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for timeout, want := range map[time.Duration]bool{100 * ms: true, 11 * ms: true, 9 * ms: false, 4 * ms: true, 0: false, -1: false} {
			if got := (lazyFlink{}).measure(t, flink.Options{BufferTimeout: &timeout}).Application.Buffer.InStep; got != want {
				t.Errorf("with a timeout of %v, InStep is %v", timeout, got)
			}
		}
	})
}

func TestHotReplica(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			subtasks []float64
			replicas int
			hottest  float64
		}{
			{[]float64{30, 70}, 2, 0.7},
			{[]float64{51, 49}, 2, 0},
			{[]float64{0, 100}, 0, 0},
			{[]float64{0, 0.1}, 2, 0},
		} {
			op := lazyFlink{subtasks: c.subtasks}.measure(t, flink.Options{Spread: 0.5}).Application.Operators[1]
			if op.Replicas != c.replicas || op.Hottest != c.hottest || op.Spread != 0.5 {
				t.Errorf("%v: got %+v, want %d replicas, a hottest of %v and a spread of 0.5", c.subtasks, op, c.replicas, c.hottest)
			}
		}
	})
}

const ms = time.Millisecond
