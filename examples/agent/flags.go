package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/s3"
	"github.com/edgesched/edgesched/topology"
)

const usage = `Usage: agent -url URL -state DIR [flags] FOLDER
       agent -url s3://BUCKET/PREFIX -stream ID -restore DIR

Watches FOLDER and uploads its files to a gateway or to S3, compressed without loss.
Credentials come from EDGESCHED_USER and EDGESCHED_PASSWORD, or for S3 from the AWS_ variables.
An interrupt delivers what is there and exits; a second one, SIGTERM or, with -once, the first stops at once.

`

// A config is what the flags ask for.
type config struct {
	folder, state, metrics string
	restore                string
	once                   bool
	level                  slog.Level
	uploader               agent.Uploader
	bucket                 *s3.Uploader // The uploader again, if it is for S3.
	options                agent.Options
}

// settings are the flags that need checking or converting.
type settings struct {
	url, tag, ca, policy string
	operator             string
	threshold            int
	command              agent.Command
	uplink               topology.BitRate
	spool                topology.Bytes
	verbose, insecure    bool
	given                map[string]bool
}

func parseFlags(args []string, help io.Writer) (*config, error) {
	c, s := &config{}, &settings{given: map[string]bool{}}
	flags := newFlags(c, s)
	switch err := cli.Parse(flags, args, usage, help); {
	case err != nil:
		return nil, err
	case flags.NArg() > 1:
		return nil, fmt.Errorf("unexpected argument %q; flags go before the one folder, and a pattern or a command goes in quotes", flags.Arg(1))
	}
	flags.Visit(func(f *flag.Flag) { s.given[f.Name] = true })
	if s.operator = strings.ToLower(s.operator); s.given["threshold"] && !s.given["operator"] {
		s.operator = "floodfill"
	}
	c.folder = flags.Arg(0)
	c.once = c.once || c.options.Verify
	check := checkSending
	if s.given["restore"] {
		check = checkRestoring
	}
	if err := check(c, s); err != nil {
		return nil, err
	}
	return c, c.apply(s)
}

func newFlags(c *config, s *settings) *flag.FlagSet {
	f, o := flag.NewFlagSet("agent", flag.ContinueOnError), &c.options
	f.StringVar(&s.url, "url", "", "the gateway's `URL`, or s3://BUCKET/PREFIX (required)")
	f.StringVar(&c.state, "state", "", "keep the record of deliveries and the spool in `DIR` (required)")
	f.BoolVar(&c.once, "once", false, "deliver what is in the folder, then exit: with 0 only if all was delivered")
	f.StringVar(&o.Stream, "stream", "", "the stream's `ID` (default: the last one used with this state, or a new one)")
	f.StringVar(&s.tag, "tag", "", "the stream's `TAG`, for a gateway that asks for one")
	f.StringVar(&s.ca, "ca", "", "also trust the certificate authorities in this PEM `FILE`")
	f.BoolVar(&s.insecure, "insecure", false, "allow credentials over plain HTTP to another machine")
	f.BoolVar(&o.Moved, "moved", false, "the folder or the gateway has a new address: keep the record of deliveries")
	f.Func("include", "send only files that match one of these `PATTERNS`, such as '*.png,*.tif'; '*,.*' adds hidden files (default all)", patterns(&o.Include))
	f.Func("exclude", "leave out the files and subfolders that match one of these `PATTERNS`", patterns(&o.Exclude))
	f.Func("urgent", "send files that match one of these `PATTERNS` at once", patterns(&o.Urgent))
	f.Func("last", "hold a marker that matches one of these `PATTERNS` until the files before it, in its folder and below, have arrived", patterns(&o.Last))
	f.DurationVar(&o.Settle, "settle", 2*time.Second, "take a file once it has not changed for this `TIME`")
	f.BoolVar(&o.Delete, "delete", false, "delete each original once the destination is known to hold every bit of it")
	f.StringVar(&o.MoveTo, "move-to", "", "as -delete, but move each original to `DIR`")
	f.DurationVar(&o.DeleteAfter, "delete-after", 0, "remove only originals that have not changed for this `TIME` (default: 24h where the agent cannot tell if one is being written)")
	f.BoolVar(&o.Verify, "verify", false, "as -once, but first check every delivered file at the destination, and send again what is missing or damaged")
	f.StringVar(&o.ManifestFile, "manifest", "", "on exit, write the delivered files' digests to this `FILE`, for sha256sum -c")
	f.StringVar(&c.restore, "restore", "", "send nothing, but fetch the stream from S3 into `DIR`; with -state or -manifest, also name what is missing")

	f.StringVar(&s.operator, "operator", "lossless", "the `NAME` of what shrinks files: lossless, floodfill (lossy, for gray PNGs) or none")
	f.IntVar(&s.threshold, "threshold", 30, "use the lossy flood fill, and blacken the border's pixels below this sample `VALUE`")
	f.Func("exec", "shrink files with this `COMMAND`, from its standard input to its standard output; no shell runs it", func(line string) (err error) {
		s.command.Args, err = parseCommand(line)
		return err
	})
	f.DurationVar(&s.command.Timeout, "exec-timeout", 10*time.Minute, "kill the command after this `TIME`, and send the original")
	f.StringVar(&s.command.Suffix, "exec-suffix", "", "add this `SUFFIX`, such as .gz, to the name of the command's output")
	f.IntVar(&o.Cores, "cores", 1, "process `N` files at once; 0 sends every file as it is")
	f.StringVar(&s.policy, "policy", "adaptive", "the `NAME` of what chooses: adaptive, spline, random or fifo")
	f.TextVar(&s.spool, "spool", topology.Bytes(1e9), "the most disk space, as a `SIZE`, for processed copies")

	f.IntVar(&o.Uploads, "uploads", 0, "upload `N` files at once (default 8, or up to 128 small ones)")
	f.TextVar(&s.uplink, "uplink", topology.BitRate(0), "cap uploads at this `RATE`, such as 16Mbps; 0 is no cap")
	f.DurationVar(&o.Stall, "stall", 90*time.Second, "break off an upload that makes no progress for this `TIME`")
	f.DurationVar(&o.Patience, "patience", 30*time.Second, "report what keeps failing or changing for this `TIME`, and when finishing, give it up")

	f.StringVar(&c.metrics, "metrics", "", "serve /healthz, /metrics and /status on `HOST:PORT`, with no credentials")
	f.StringVar(&o.TraceFile, "trace", "", "add a row for each file to this CSV `FILE`, for replaying")
	f.BoolVar(&s.verbose, "verbose", false, "log each file that is delivered, skipped or removed")
	return f
}

// listItem ends at a comma, but not at one within {a,b}.
var listItem = regexp.MustCompile(`(\\.|\{[^}]*}|[^,])*`)

func patterns(to *[]string) func(string) error {
	return func(list string) error {
		for _, pattern := range listItem.FindAllString(list, -1) {
			*to = append(*to, strings.TrimSpace(pattern))
		}
		return nil
	}
}

func checkRestoring(c *config, s *settings) error {
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		if !slices.Contains([]string{"restore", "url", "stream", "ca", "insecure", "manifest", "state", "once", "verbose"}, name) {
			return fmt.Errorf("-%s is for sending, and cannot go with -restore", name)
		}
	}
	switch {
	case !s.toS3():
		return errors.New("-restore needs -url s3://BUCKET/PREFIX; a gateway's store holds plain files, which any tool can copy")
	case c.restore == "" || c.folder != "":
		return errors.New("-restore takes the folder to fetch into, and no other folder follows")
	case c.options.Stream == "":
		return errors.New("-restore needs -stream: the ID of the stream to fetch")
	}
	return nil
}

func checkSending(c *config, s *settings) error {
	var faults []error
	want := func(ok bool, complaint string) {
		if !ok {
			faults = append(faults, errors.New(complaint))
		}
	}
	o, given := &c.options, s.given
	processes := o.Cores != 0 && s.operator != "none"
	want(s.url != "", "-url is required: the gateway's address, or s3://BUCKET/PREFIX")
	want(c.state != "", "-state is required: a folder for the record of deliveries")
	want(c.folder != "", "name the folder to watch, after the flags")
	want(o.Cores >= 0, "-cores: want 0 or more")
	want(o.Uploads >= 1 || !given["uploads"], "-uploads: want 1 or more")
	want(s.threshold >= 1 && s.threshold <= math.MaxUint16, "-threshold: want 1 to 65535")
	want(s.spool > 0, "-spool: want a size above 0, such as 500MB")
	want(o.Settle > 0, "-settle: want a time above 0")
	want(o.Stall > 0, "-stall: want a time above 0")
	want(o.Patience > 0, "-patience: want a time above 0")
	want(s.command.Timeout > 0, "-exec-timeout: want a time above 0")
	want(!strings.ContainsAny(s.command.Suffix, `/\`), "-exec-suffix: want an ending such as .gz, with no slash")
	_, _, badAddress := net.SplitHostPort(c.metrics)
	want(c.metrics == "" || badAddress == nil, "-metrics: want HOST:PORT, such as 127.0.0.1:9091")
	want(o.ManifestFile != "" || !given["manifest"], "-manifest: want a file")
	want(o.MoveTo != "" || !given["move-to"], "-move-to: want a folder")

	want(!given["delete-after"] || o.Delete || o.MoveTo != "", "-delete-after goes only with -delete or -move-to")
	want(o.TraceFile == "" || processes, "-trace records processed files, and cannot go with -cores 0 or -operator none")
	want(!given["threshold"] || s.operator == "floodfill", "-threshold goes only with -operator floodfill")
	want(!given["exec"] || !given["operator"] && !given["threshold"], "-exec is the operator, and cannot go with -operator or -threshold")
	want(given["exec"] || !given["exec-timeout"] && !given["exec-suffix"], "-exec-timeout and -exec-suffix go only with -exec")
	want(!o.Delete && o.MoveTo == "" || !processes || s.operator != "floodfill" && !given["exec"],
		"-delete and -move-to need every bit to arrive, and cannot go with the flood fill or -exec")
	want(s.tag == "" || !s.toS3(), "-tag is for a gateway, and cannot go with S3")
	return errors.Join(faults...)
}

func (c *config) apply(s *settings) (err error) {
	o := &c.options
	o.Uplink, o.SpoolBytes = prioritize.BitRate(s.uplink), int64(s.spool)
	if s.given["delete-after"] {
		o.DeleteAfter = cmp.Or(o.DeleteAfter, time.Nanosecond) // Zero would mean the default.
	}
	if s.verbose {
		c.level = slog.LevelDebug
	}
	if o.Operator, err = s.newOperator(); err != nil {
		return err
	}
	if o.Cores == 0 {
		o.Operator = nil
	}
	if o.Policy, err = prioritize.PolicyByName(s.policy); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	c.uploader, err = s.newUploader()
	c.bucket, _ = c.uploader.(*s3.Uploader)
	return err
}
