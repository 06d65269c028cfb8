package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/gateway"
)

func TestTheOperatorRunsOnWhatArrivedRaw(t *testing.T) {
	calls := 0
	f := start(t, &gateway.Options{Operator: operatorFunc(func(ctx context.Context, dst io.Writer, src io.Reader) error {
		calls++
		return firstThree(ctx, dst, src)
	})})
	f.send("raw", "123456")
	f.send("raw", "123456")
	f.sendProcessed("done", "12345", "123456")
	f.send("empty", "")
	f.expect(files{"s/raw": "123", "s/done": "12345", "s/empty": ""})
	if calls != 2 {
		t.Errorf("the operator ran %d times", calls)
	}
}

func TestTheUploadIsKeptWhenTheOperatorIsNoHelp(t *testing.T) {
	for name, c := range map[string]struct {
		output string
		end    func(context.Context) error
		logged string
	}{
		"fails":          {"1", func(context.Context) error { return errors.New("bad image") }, "bad image"},
		"panics":         {"1", func(context.Context) error { panic("bug") }, "panicked: bug"},
		"times out":      {"1", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, "deadline"},
		"writes nothing": {"", nil, "wrote nothing"},
		"saves nothing":  {"abcd", nil, ""},
		"grows":          {"abcdefgh", nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			opts := &gateway.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
			opts.Operator = operatorFunc(func(ctx context.Context, dst io.Writer, _ io.Reader) error {
				for _, b := range c.output {
					fmt.Fprintf(dst, "%c", b) // A careless operator drops the error.
				}
				if c.end == nil {
					return nil
				}
				return c.end(ctx)
			})
			if name == "times out" {
				opts.Timeout = time.Millisecond
			}
			f := start(t, opts)
			f.send("a", "1234")
			f.expect(files{"s/a": "1234"})
			if got := log.String(); !strings.Contains(got, c.logged) || strings.Contains(got, "WARN") != (c.logged != "") {
				t.Errorf("the log is %q, want a warning %q", got, c.logged)
			}
		})
	}
}
