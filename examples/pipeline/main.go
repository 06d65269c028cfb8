// Pipeline runs the whole system once for each policy: generated micrographs, an
// agent with the flood fill, and a gateway on loopback behind a rate cap.
//
// docs/gateway.md is its manual, and -help lists the flags.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/edgesched/edgesched/examples/internal/cli"
)

const program cli.Program = "pipeline"

func main() { os.Exit(run(cli.Interruptible(), os.Args[1:], os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout)
	return program.Run(stderr, err, func() error {
		return inWorkFolder(c.keep, func(dir string) error { return compare(ctx, c, dir, stdout) })
	})
}

// inWorkFolder calls work with a new folder: keep, or else a temporary one.
func inWorkFolder(keep string, work func(dir string) error) error {
	if keep != "" {
		if err := os.Mkdir(keep, 0o777); err != nil {
			return fmt.Errorf("-keep wants a new folder: %w", err)
		}
		return work(keep)
	}
	dir, err := os.MkdirTemp("", "edgesched-pipeline-")
	if err != nil {
		return err
	}
	return errors.Join(work(dir), os.RemoveAll(dir))
}

// compare prints each row as soon as its run ends.
func compare(ctx context.Context, c *config, dir string, out io.Writer) (err error) {
	images := filepath.Join(dir, "images")
	fmt.Fprintf(out, "Generating %d images of %d×%d pixels.\n", c.images, c.size, c.size)
	if err := writeImages(ctx, images, c); err != nil {
		return err
	}
	url, stop, err := startGateway(filepath.Join(dir, "store"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()

	fmt.Fprintf(out, "Sending them at %v, with -cores %d.\n\n", c.uplink, c.cores)
	fmt.Fprintln(out, "policy    delivered  shrunk  sent MB  saved  seconds")
	for _, policy := range c.policies {
		stats, took, err := send(ctx, c, policy, images, filepath.Join(dir, "state"), url)
		if err != nil {
			return fmt.Errorf("%s: %w", policy.name, err)
		}
		saved := 1 - float64(stats.DeliveredBytes)/float64(stats.OriginalBytes)
		fmt.Fprintf(out, "%-8s  %9d  %6d  %7.1f  %4.1f%%  %7.2f\n",
			policy.name, stats.Delivered, stats.Shrunk, float64(stats.DeliveredBytes)/1e6, 100*saved, took.Seconds())
	}
	return nil
}
