package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/internal/loopback"
	"github.com/edgesched/edgesched/prioritize/floodfill"
	"github.com/edgesched/edgesched/prioritize/gateway"
)

const (
	envUser     = "EDGESCHED_USER"
	envPassword = "EDGESCHED_PASSWORD"

	usage = `Usage: gateway -dir STORE [flags]

Receives an agent's uploads and stores them as STORE/<stream id>/<name>.
Credentials come from ` + envUser + ` and ` + envPassword + `.
Without them it listens on loopback only.

`
)

// A config is what the flags and the environment ask for.
type config struct {
	listen, dir, metrics string
	certFile, keyFile    string
	options              gateway.Options
}

func parseFlags(args []string, help io.Writer) (*config, error) {
	c := &config{options: gateway.Options{User: os.Getenv(envUser), Password: os.Getenv(envPassword)}}
	f := flag.NewFlagSet("gateway", flag.ContinueOnError)
	f.StringVar(&c.listen, "listen", "127.0.0.1:8080", "listen on `HOST:PORT`; port 0 picks a free one")
	f.StringVar(&c.dir, "dir", "", "keep the files in the folder `STORE` (required)")
	f.Func("tags", "accept only the tags in this `LIST`, such as tem,sem (default all)", c.addTags)
	f.Func("max-mib", "refuse a file above `N` MiB, once restored (default 4096)", mebibytes(&c.options.MaxBytes))
	f.Func("unfinished-mib", "keep at most `N` MiB of uploads that can be resumed (default 16 times -max-mib)", mebibytes(&c.options.MaxUnfinishedBytes))
	f.DurationVar(&c.options.Expiry, "expiry", 72*time.Hour, "clear an unfinished upload that is not resumed for this `TIME`")
	f.DurationVar(&c.options.Timeout, "timeout", time.Minute, "drop an upload that sends nothing for this `TIME`")
	f.Func("floodfill", "flood-fill the gray PNGs that arrive raw, below `THRESHOLD` (the paper's is 30); this is lossy", c.setFloodfill)
	f.StringVar(&c.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	f.StringVar(&c.keyFile, "tls-key", "", "the PEM `FILE` with the certificate's private key")
	f.StringVar(&c.metrics, "metrics", "", "serve /healthz and /metrics on `HOST:PORT`, with no credentials")

	switch err := cli.Parse(f, args, usage, help); {
	case err != nil:
		return nil, err
	case f.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; the store follows -dir", f.Arg(0))
	case c.dir == "":
		return nil, errors.New("-dir is required: the folder to keep the files in")
	case c.options.Timeout <= 0 || c.options.Expiry <= 0:
		return nil, errors.New("-timeout and -expiry: want a positive time, such as 30s")
	case (c.certFile == "") != (c.keyFile == ""):
		return nil, errors.New("-tls-cert and -tls-key go together")
	case c.metrics != "" && !isAddress(c.metrics):
		return nil, fmt.Errorf("-metrics %q: want HOST:PORT, such as 127.0.0.1:9090", c.metrics)
	case !isAddress(c.listen):
		return nil, fmt.Errorf("-listen %q: want HOST:PORT, such as 127.0.0.1:8080", c.listen)
	case (c.options.User == "") != (c.options.Password == ""):
		return nil, fmt.Errorf("set both %s and %s, or neither", envUser, envPassword)
	case c.options.User == "" && !loopback.Is(c.listen):
		return nil, fmt.Errorf("-listen %q is not a loopback address; set %s and %s to listen there", c.listen, envUser, envPassword)
	}
	if host, port, _ := net.SplitHostPort(c.listen); strings.EqualFold(host, "localhost") {
		c.listen = net.JoinHostPort("127.0.0.1", port) // A resolver might say otherwise.
	}
	return c, nil
}

func isAddress(text string) bool {
	_, port, err := net.SplitHostPort(text)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

func (c *config) addTags(list string) error {
	for tag := range strings.SplitSeq(list, ",") {
		if tag = strings.TrimSpace(tag); tag == "" {
			return errors.New("a tag is empty")
		}
		c.options.Tags = append(c.options.Tags, tag)
	}
	return nil
}

func mebibytes(bytes *int64) func(string) error {
	return func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 1 || n > math.MaxInt64>>20 {
			return errors.New("want a whole number of MiB, at least 1")
		}
		*bytes = n << 20
		return nil
	}
}

func (c *config) setFloodfill(text string) error {
	threshold, err := strconv.ParseUint(text, 10, 16)
	if err != nil || threshold == 0 {
		return errors.New("want a threshold from 1 to 65535, such as 30")
	}
	c.options.Operator = floodfill.Operator{Threshold: uint16(threshold)}
	return nil
}
