package agent_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent"
	call "github.com/edgesched/edgesched/prioritize/operator"
	"github.com/edgesched/edgesched/prioritize/replay"
)

func TestSendsTheOriginalUnlessTheOperatorShrinksIt(t *testing.T) {
	writes := func(text string, err error) operator {
		return func(_ context.Context, dst io.Writer, _ io.Reader) error {
			_, _ = io.WriteString(dst, text)
			return err
		}
	}
	for name, c := range map[string]struct {
		operator operator
		want     string
		warnings int
	}{
		"shrinks":        {writes("x", nil), "a=x", 0},
		"saves nothing":  {writes("xyz", nil), "a=abc", 0},
		"grows":          {writes("wxyz", nil), "a=abc", 0},
		"declines":       {writes("x", call.ErrDeclined), "a=abc", 0},
		"fails":          {writes("x", errors.New("no")), "a=abc", 1},
		"writes nothing": {writes("", nil), "a=abc", 1},
		"panics":         {func(context.Context, io.Writer, io.Reader) error { panic("no") }, "a=abc", 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, files{"a": "abc"}, func(r *rig) {
				r.opts.Operator = c.operator
				r.ok(r.once())
				r.wantSent(c.want)
				r.wantLogged("cannot process", c.warnings)
				equal(r, c.warnings, r.Stats().ProcessFailed)
				equal(r, files{}, readTree(r, filepath.Join(r.state, "spool")))
			})
		})
	}
}

// stray is a policy that picks a message that does not exist.
type stray struct{}

func (stray) NewQueue(uint64) prioritize.Queue { return stray{} }
func (stray) Observe(prioritize.Transition)    {}
func (stray) PickProcess(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{Index: 999}, true
}
func (stray) PickUpload(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{Index: 999}, true
}

func TestAFaultyPolicyIsReportedOnceAndLosesNothing(t *testing.T) {
	simulated(t, files{"a": "1 ", "b": "2 "}, func(r *rig) {
		r.opts.Operator, r.opts.Policy = trim, stray{}
		r.ok(r.once())
		r.wantSent("a=1 ", "b=2 ")
		r.wantLogged("the policy is at fault", 1)
	})
}

func TestFileChangedDuringProcessingStartsAgain(t *testing.T) {
	simulated(t, files{"a": "old "}, func(r *rig) {
		change := sync.OnceFunc(func() { r.write(files{"a": "newer "}) })
		r.opts.Operator = operator(func(ctx context.Context, dst io.Writer, src io.Reader) error {
			defer change()
			return trim(ctx, dst, src)
		})
		r.ok(r.once())
		r.wantSent("a=newer")
	})
}

func TestSpoolStaysWithinItsBound(t *testing.T) {
	content := files{"big": strings.Repeat("x", 40) + " "}
	for name := range numbered(12, 0) {
		content[name] = "123456789 "
	}
	simulated(t, content, func(r *rig) {
		r.opts.Operator, r.opts.Cores, r.opts.Uploads, r.opts.SpoolBytes = trim, 2, 1, 30
		r.inbox.before = slowly(time.Second)
		r.start()
		time.Sleep(time.Millisecond) // Look between the agent's steps.
		most := 0
		for r.Stats().Delivered < len(content) {
			time.Sleep(time.Second)
			if copies, _ := filepath.Glob(filepath.Join(r.state, "spool", "*")); len(copies) > most {
				most = len(copies)
			}
		}
		r.ok(r.finish())
		equal(r, 3, most)
		if shrunk := r.Stats().Shrunk; shrunk < 10 {
			r.Errorf("%d files were shrunk; freed space should be used again", shrunk)
		}
	})
}

func TestDamagedCopyIsNotSent(t *testing.T) {
	simulated(t, files{"a": "abc "}, func(r *rig) {
		r.opts.Operator = trim
		r.inbox.before = func(_ context.Context, u agent.Upload) error {
			if !u.Processed {
				return nil
			}
			copies, _ := filepath.Glob(filepath.Join(r.state, "spool", "*"))
			return errors.Join(errors.New("not now"), os.WriteFile(copies[0], []byte("abd"), 0o600))
		}
		r.ok(r.once())
		r.wantSent("a=abc ")
	})
}

func TestTraceContinuesAfterARestart(t *testing.T) {
	simulated(t, files{"a": "1  "}, func(r *rig) {
		r.opts.Operator, r.opts.TraceFile = trim, filepath.Join(r.TempDir(), "trace.csv")
		r.ok(r.once())
		text, err := os.ReadFile(r.opts.TraceFile)
		r.ok(err)
		r.ok(os.WriteFile(r.opts.TraceFile, append(text, "2,0.5,7"...), 0o666)) // Torn by a crash.

		r.start()
		time.Sleep(1200 * time.Millisecond)
		r.write(files{"b.TIF": "22"})
		r.ok(r.finish())

		trace := r.readTrace()
		for i := range trace {
			trace[i].CPU = 0
		}
		equal(r, replay.Trace{
			{Index: 1, RawSize: 3, ProcessedSize: 1, Kind: "none"},
			{Index: 2, Arrival: 1500 * time.Millisecond, RawSize: 2, ProcessedSize: 2, Kind: "tif"},
		}, trace)
	})
}

func TestTraceDoesNotTouchAnotherFile(t *testing.T) {
	content := files{"notes.csv": "mine"}
	r := newRig(t, content)
	_, err := agent.New(r.dir, r.state, r.to, &agent.Options{TraceFile: r.path("notes.csv")})
	r.wantError(err, nil, "notes.csv", "not a trace")
	equal(r, content, readTree(r, r.dir))
	r.open() // The failure has released the state.
}

func TestTraceOfVersion1IsContinued(t *testing.T) {
	simulated(t, files{"a.csv": "1  ", "scan.0001": "2 "}, func(r *rig) {
		r.opts.Operator, r.opts.TraceFile = trim, filepath.Join(r.TempDir(), "trace.csv")
		r.ok(os.WriteFile(r.opts.TraceFile, []byte("index,arrival_s,raw_bytes,processed_bytes,cpu_s,trace_version\n7,1,5,4,0.5,1\n"), 0o666))
		r.opts.Cores = 2
		r.ok(r.once())
		kinds := map[int64]string{}
		for _, record := range r.readTrace() {
			kinds[record.Index] = record.Kind
		}
		equal(r, map[int64]string{7: "", 8: "csv", 9: "none"}, kinds)
	})
}

func (r *rig) readTrace() replay.Trace {
	text, err := os.ReadFile(r.opts.TraceFile)
	r.ok(err)
	trace, err := replay.Read(strings.NewReader(string(text)))
	r.ok(err)
	return trace
}

func TestOperatorsReportIsHeeded(t *testing.T) {
	simulated(t, files{"run/a": "1 "}, func(r *rig) {
		r.opts.TraceFile = filepath.Join(r.TempDir(), "trace.csv")
		r.opts.Operator = operator(func(ctx context.Context, dst io.Writer, src io.Reader) error {
			c := call.CallFrom(ctx)
			c.Suffix, c.ExtraCPU, c.Warning = ".cut", time.Hour, "trimmed "+c.Name
			return trim(ctx, dst, src)
		})
		r.ok(r.once())
		r.wantSent("run/a.cut=1")
		r.wantLogged("trimmed run/a", 1)
		equal(r, time.Hour, r.readTrace()[0].CPU.Truncate(time.Minute))
	})
}

func TestTraceHasEveryFile(t *testing.T) {
	simulated(t, numbered(10, 100), func(r *rig) {
		r.opts.TraceFile = filepath.Join(r.TempDir(), "trace.csv")
		r.opts.Operator = operator(func(ctx context.Context, dst io.Writer, src io.Reader) error {
			time.Sleep(time.Minute)
			return trim(ctx, dst, src)
		})
		r.ok(r.once())
		equal(r, [2]int{1, 10}, [2]int{r.Stats().Shrunk, len(r.readTrace())})
	})
}
