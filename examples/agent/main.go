// Agent watches a folder, shrinks the files that are worth it and uploads every
// one to a gateway or to S3.
//
// docs/agent.md is its manual, and -help lists the flags.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/examples/internal/monitor"
	"github.com/edgesched/edgesched/prioritize/agent"
)

const program cli.Program = "agent"

func main() {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	os.Exit(run(os.Args[1:], signals, os.Stdout, os.Stderr))
}

func run(args []string, signals chan os.Signal, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout)
	return program.Run(stderr, err, func() error {
		if c.restore != "" {
			return restore(c, signals, stdout)
		}
		return send(c, signals, stdout, newConsole(stderr))
	})
}

func restore(c *config, signals chan os.Signal, stdout io.Writer) error {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	go func() {
		select {
		case <-signals:
			stop(cli.ErrInterrupted)
		case <-ctx.Done():
		}
	}()
	var expected [2]agent.Manifest
	var errState, errManifest error
	if c.state != "" {
		expected[0], errState = agent.ReadState(c.state, c.options.Stream)
	}
	if c.options.ManifestFile != "" {
		expected[1], errManifest = agent.ReadManifest(c.options.ManifestFile)
	}
	if err := errors.Join(errState, errManifest); err != nil {
		return err
	}
	files, err := c.bucket.Restore(ctx, c.options.Stream, c.restore, expected[:]...)
	fmt.Fprintln(stdout, "files restored:", files)
	return c.advise(err)
}

var errStopped = errors.New("stopped before everything was delivered; the next run resumes")

func send(c *config, signals chan os.Signal, stdout io.Writer, console *console) (err error) {
	c.options.Logger = slog.New(slog.NewTextHandler(console, &slog.HandlerOptions{Level: c.level}))
	a, err := agent.New(c.folder, c.state, c.uploader, &c.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	program.Say(console, fmt.Sprintf("sending %s to %s as stream %s", c.folder, c.uploader.Destination(), a.Stream()))
	speed := newSpeedometer(time.Now())
	now := func() status { return newStatus(a.Stats(), a.Transfers(), speed, time.Now()) }
	if c.metrics != "" {
		stop, err := monitor.Start(c.metrics, string(program), stdout, a.Health, metrics(a), statusRoute(now))
		if err != nil {
			return err
		}
		defer func() { _ = stop() }()
	}

	draining := c.once
	if draining {
		a.Drain()
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	done := make(chan error)
	go func() { done <- a.Run(ctx) }()

	progress := newProgress(console)
	defer progress.ticker.Stop()
	for {
		select {
		case <-progress.ticker.C:
			progress.show(now())
		case s := <-signals:
			if s == os.Interrupt && !draining {
				draining = true
				a.Drain()
				program.Say(console, "delivering what is in the folder; interrupt again to stop at once")
				continue
			}
			stop(errStopped)
			signal.Stop(signals) // One more kills the process, should a disk hang.
		case err := <-done:
			console.setStatus("")
			fmt.Fprintln(stdout, summary(a.Stats()))
			if errors.Is(err, errStopped) && !draining {
				return nil // That is how a service ends.
			}
			return c.advise(err)
		}
	}
}
