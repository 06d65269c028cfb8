package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"strings"
	"time"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/floodfill"
	"github.com/edgesched/edgesched/topology"
)

const usage = `Usage: agent -url URL -state DIR [flags] FOLDER

Watches FOLDER and uploads its files to a gateway. Gray PNGs may be sent with their
dark border blackened, which is lossy; -cores 0 sends every file as it is.
Credentials come from EDGESCHED_USER and EDGESCHED_PASSWORD.
An interrupt delivers what is there and exits; a second one, or SIGTERM, stops at once.

`

// A config is what the flags ask for.
type config struct {
	folder, state string
	once          bool
	level         slog.Level
	uploader      *agent.HTTPUploader
	options       agent.Options
}

// settings are the flags that need checking or converting.
type settings struct {
	url, tag, policy string
	threshold        int
	uplink           topology.BitRate
	spool            topology.Bytes
	verbose          bool
}

func parseFlags(args []string, help io.Writer) (*config, error) {
	c, s := &config{}, &settings{}
	flags := newFlags(c, s)
	switch err := cli.Parse(flags, args, usage, help); {
	case err != nil:
		return nil, err
	case flags.NArg() > 1:
		return nil, fmt.Errorf("unexpected argument %q; flags go before the one folder, and a pattern goes in quotes", flags.Arg(1))
	}
	c.folder = flags.Arg(0)
	if err := check(c, s); err != nil {
		return nil, err
	}
	return c, c.apply(s)
}

func newFlags(c *config, s *settings) *flag.FlagSet {
	f, o := flag.NewFlagSet("agent", flag.ContinueOnError), &c.options
	f.StringVar(&s.url, "url", "", "the gateway's `URL` (required)")
	f.StringVar(&c.state, "state", "", "keep the record of deliveries and the spool in `DIR` (required)")
	f.BoolVar(&c.once, "once", false, "deliver what is in the folder, then exit: with 0 only if all was delivered")
	f.StringVar(&o.Stream, "stream", "", "the stream's `ID` (default: the last one used with this state, or a new one)")
	f.StringVar(&s.tag, "tag", "", "the stream's `TAG`, for a gateway that asks for one")
	f.BoolVar(&o.Moved, "moved", false, "the folder or the gateway has a new address: keep the record of deliveries")
	f.Func("include", "send only files that match one of these `PATTERNS`, such as '*.png,*.tif' (default all)", func(list string) error {
		for pattern := range strings.SplitSeq(list, ",") {
			o.Include = append(o.Include, strings.TrimSpace(pattern))
		}
		return nil
	})
	f.DurationVar(&o.Settle, "settle", 2*time.Second, "take a file once it has not changed for this `TIME`")

	f.IntVar(&o.Cores, "cores", 1, "process `N` files at once; 0 sends every file as it is")
	f.IntVar(&s.threshold, "threshold", 30, "blacken the border's pixels below this sample `VALUE`")
	f.StringVar(&s.policy, "policy", "adaptive", "the `NAME` of what chooses: adaptive, spline, random or fifo")
	f.TextVar(&s.spool, "spool", topology.Bytes(1e9), "the most disk space, as a `SIZE`, for processed copies")

	f.IntVar(&o.Uploads, "uploads", 8, "upload `N` files at once")
	f.TextVar(&s.uplink, "uplink", topology.BitRate(0), "cap uploads at this `RATE`, such as 16Mbps; 0 is no cap")
	f.DurationVar(&o.Stall, "stall", 30*time.Second, "break off an upload that makes no progress for this `TIME`")
	f.DurationVar(&o.Patience, "patience", 30*time.Second, "when finishing, give up on what keeps failing for this `TIME`")

	f.StringVar(&o.TraceFile, "trace", "", "add a row for each processed file to this CSV `FILE`, for replaying")
	f.BoolVar(&s.verbose, "verbose", false, "log each delivery")
	return f
}

func check(c *config, s *settings) error {
	var faults []error
	want := func(ok bool, complaint string) {
		if !ok {
			faults = append(faults, errors.New(complaint))
		}
	}
	o := &c.options
	want(s.url != "", "-url is required: the gateway's address")
	want(c.state != "", "-state is required: a folder for the record of deliveries")
	want(c.folder != "", "name the folder to watch, after the flags")
	want(o.Cores >= 0, "-cores: want 0 or more")
	want(o.Uploads >= 1, "-uploads: want 1 or more")
	want(s.threshold >= 1 && s.threshold <= math.MaxUint16, "-threshold: want 1 to 65535")
	want(s.spool > 0, "-spool: want a size above 0, such as 500MB")
	want(o.Settle > 0, "-settle: want a time above 0")
	want(o.Stall > 0, "-stall: want a time above 0")
	want(o.Patience > 0, "-patience: want a time above 0")
	want(o.TraceFile == "" || o.Cores != 0, "-trace records processed files, and cannot go with -cores 0")
	return errors.Join(faults...)
}

func (c *config) apply(s *settings) (err error) {
	o := &c.options
	o.Uplink, o.SpoolBytes = prioritize.BitRate(s.uplink), int64(s.spool)
	if o.Cores > 0 {
		o.Operator = floodfill.Operator{Threshold: uint16(s.threshold)}
	}
	if s.verbose {
		c.level = slog.LevelDebug
	}
	if o.Policy, err = prioritize.PolicyByName(s.policy); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	c.uploader, err = agent.NewHTTPUploader(s.url, &agent.HTTPOptions{
		User: os.Getenv("EDGESCHED_USER"), Password: os.Getenv("EDGESCHED_PASSWORD"), Tag: s.tag,
	})
	return err
}
