package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/edgesched/edgesched/examples/internal/cli"
	"github.com/edgesched/edgesched/prioritize/replay"
	"github.com/edgesched/edgesched/topology"
)

func writeJSON(out io.Writer, e *experiment, results []result) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Version   int      `json:"version"`
		Estimated int      `json:"estimated_messages,omitempty"`
		Results   []result `json:"results"`
	}{1, e.estimated(), results})
}

func writeTable(out io.Writer, e *experiment, results []result) error {
	fmt.Fprintf(out, "%s (%.1f MB) from %s, over %v with %s\n",
		counted(len(e.trace), "message"), results[0].SentBytes/1e6, cli.Printable(e.source), topology.BitRate(e.node.Uplink), counted(e.node.Uploads, "upload slot"))
	if n := e.estimated(); n > 0 {
		fmt.Fprintf(out, "%d of them went unprocessed, so their savings and CPU times are estimated from any processed ones of their kind\n", n)
	}
	fmt.Fprintln(out)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "Table I\tpolicy\tcores\tmakespan (s)\tmean latency (s)\tsent (MB)\tprocessed\t")
	for i, r := range results {
		if i > 0 && r.Cores != results[i-1].Cores {
			fmt.Fprintln(table, strings.Repeat("\t", 7))
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%.2f\t", r.paperKey(), r.Policy, r.Cores, r.Makespan)
		if r.measures == nil {
			fmt.Fprintln(table, "\t\t\t")
		} else {
			fmt.Fprintf(table, "%.1f\t%.1f\t%.0f\t\n", r.Latency, r.SentBytes/1e6, r.Processed)
		}
	}
	return table.Flush()
}

func (e *experiment) estimated() int {
	return len(slices.DeleteFunc(slices.Clone(e.trace), func(r replay.Record) bool { return !r.Estimated }))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// paperKey returns the configuration's name in the paper's Table I, if it has one.
func (r result) paperKey() string {
	switch r.Policy {
	case none:
		return "0,r"
	case offline:
		return "ffill,0"
	case "random", "spline":
		return fmt.Sprintf("%d,%c", r.Cores, r.Policy[0])
	}
	return ""
}
