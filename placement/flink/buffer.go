package flink

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// noTimeout stands for buffers that leave only when full, since a Buffer has a clock.
const noTimeout = time.Hour

// A setting is an item of Flink's answer to GET /jobmanager/config, which lists only those that were set.
type setting struct{ Key, Value string }

// A configuration is the cluster's settings, or why they are unknown.
type configuration struct {
	settings []setting
	err      error
}

func (c configuration) value(key string) string {
	if i := slices.IndexFunc(c.settings, func(s setting) bool { return s.Key == key }); i >= 0 {
		return strings.ToLower(c.settings[i].Value)
	}
	return ""
}

// setting returns one of the cluster's in bytes or nanoseconds, or else Flink's default.
func (d *description) setting(key string, units map[string]float64, otherwise float64) float64 {
	text := d.config.value(key)
	if n, ok := quantity(text, units); ok {
		return n
	} else if text != "" {
		d.note("the cluster's %s, %.40q, cannot be read, so Flink's default stands in for it", key, text)
	}
	return otherwise
}

// buffer returns the buffer between any two vertices, and notes where it was learned.
func (d *description) buffer() placement.Buffer {
	if d.config.err != nil {
		d.note("the cluster's configuration is unknown (%v), so Flink's defaults stand in for it", d.config.err)
	}
	older := d.setting("execution.buffer-timeout", nanosecondsIn, float64(100*time.Millisecond))
	timeout := time.Duration(d.setting("execution.buffer-timeout.interval", nanosecondsIn, older))
	origin := "the cluster's setting or Flink's default; a timeout that the job sets for itself cannot be seen, so state it"
	if d.options.BufferTimeout != nil {
		timeout, origin = *d.options.BufferTimeout, "as stated"
	} else if d.config.value("execution.buffer-timeout.enabled") == "false" {
		timeout = -1
	}
	size := topology.Bytes(d.setting("taskmanager.memory.segment-size", sizeUnits, 32<<10))
	switch {
	case timeout == 0:
		d.note("records are sent at once, with no buffer timeout: %s", origin)
		return placement.Buffer{}
	case timeout < 0:
		d.note("buffers of %v are sent only when full, which is written as a timeout of %v: %s", size, noTimeout, origin)
		return placement.Buffer{Every: noTimeout, Size: size}
	}
	d.note("buffers of %v are sent every %v: %s", size, timeout, origin)
	return placement.Buffer{Every: timeout, Size: size, InStep: d.job.isSlowerInStep(timeout)}
}

// isSlowerInStep reports whether records take longer if the buffers' clocks fall into step, which metrics do not show.
// With a timeout of 100 ms, a vertex that works for 10 ms then holds a record for the other 90, and otherwise for 50.
func (j *job) isSlowerInStep(timeout time.Duration) bool {
	var longer float64
	for _, v := range j.vertices {
		if len(v.inputs) > 0 && len(v.outputs) > 0 {
			longer += timeout.Seconds()/2 - math.Mod(v.busy/v.recordsIn, timeout.Seconds())
		}
	}
	return longer > 0 && timeout < noTimeout
}

// debloated returns a stream's buffer if debloating makes it smaller than the application's, or else nil. Flink
// shrinks it to what the receiver handles in the target time, not counting the time for which that is idle.
func (d *description) debloated(s *stream) *placement.Buffer {
	if d.config.value("taskmanager.network.memory.buffer-debloat.enabled") != "true" {
		return nil
	}
	target := time.Duration(d.setting("taskmanager.network.memory.buffer-debloat.target", nanosecondsIn, float64(time.Second)))
	size := max(s.to.bytesIn/s.to.busy*target.Seconds(), d.setting("taskmanager.memory.min-segment-size", sizeUnits, 256))
	buffer := d.Application.Buffer
	if !(size < float64(buffer.Size)) {
		return nil
	}
	buffer.Size = wholeBytes(size)
	d.note("buffer debloating shrinks the buffers from %s to %s, to at most %v", d.names[s.from], d.names[s.to], buffer.Size)
	return &buffer
}

// noteFullBuffers names a vertex that may add a whole buffer's wait to each record.
//
// Flink splits the record that fills a buffer, and the receiver gets it with the next
// one. A vertex that keeps each record's size is then always one record short of filling
// its own buffer, until the next arrives. Whether sizes vary cannot be seen from their mean.
func (d *description) noteFullBuffers(v *vertex) {
	buffer := d.Application.Buffer
	fills := func(s *stream) bool {
		channels := float64(max(s.from.parallelism, s.to.parallelism)) // at least
		return buffer.Size > 0 && s.rate/channels*s.size*buffer.Every.Seconds() > float64(buffer.Size)
	}
	sendsAlike := func(out *stream) bool { return fills(out) && math.Abs(out.size/v.sizeIn()-1) < inFlight }
	if slices.ContainsFunc(v.inputs, fills) && slices.ContainsFunc(v.outputs, sendsAlike) {
		d.note("%s fills its buffers before their timeout; if it keeps the size of each record, they wait longer than is modeled, "+
			"so the predicted latency is a lower bound", d.names[v])
	}
}

// Flink's units, without a plural s. Its kilobyte has 1024 bytes.
var (
	sizeUnits = map[string]float64{
		"": 1, "b": 1, "byte": 1, "k": 1 << 10, "kb": 1 << 10, "kibibyte": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "mebibyte": 1 << 20,
	}
	nanosecondsIn = map[string]float64{
		"ns": 1, "nano": 1, "nanosecond": 1, "µs": 1e3, "micro": 1e3, "microsecond": 1e3, "": 1e6, "ms": 1e6, "milli": 1e6, "millisecond": 1e6,
		"s": 1e9, "sec": 1e9, "second": 1e9, "m": 60e9, "min": 60e9, "minute": 60e9, "h": 3600e9, "hour": 3600e9, "d": 86400e9, "day": 86400e9,
	}
	numberAndUnit = regexp.MustCompile(`^\s*(-?\d+)\s*(\pL*)\s*$`)
)

// quantity reads an amount as Flink writes it: "32kb", "5 seconds", "100" or "PT0.1S".
func quantity(text string, units map[string]float64) (float64, bool) {
	text = strings.ToLower(text)
	if rest, iso := strings.CutPrefix(text, "pt"); iso {
		d, err := time.ParseDuration(rest)
		return float64(d), err == nil
	}
	match := numberAndUnit.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(match[1], 64)
	unit := cmp.Or(units[match[2]], units[strings.TrimSuffix(match[2], "s")])
	return n * unit, err == nil && unit > 0 && n*unit >= -1e9 && n*unit < 1<<62
}
