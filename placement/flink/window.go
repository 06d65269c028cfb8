package flink

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// windowForms are the ways in which a plan describes a window that closes at regular
// times. Each captures the time between closings as "every", and may capture the
// column by which SQL tells the time, or else that it is processing time.
var windowForms = []*regexp.Regexp{
	// DataStream: Window(SlidingEventTimeWindows(2000, 500), EventTimeTrigger, …), with the trigger that is the default.
	regexp.MustCompile(`Window\((?:Tumbling|Sliding)(?:Event|(?P<processing>Processing))TimeWindows\((?:\d+, )?(?P<every>\d+)\), ` +
		`(?:\w*StateDescriptor\{.*?\}, )?(?:Async)?(?:Event|Processing)TimeTrigger`),
	// SQL: WindowAggregate(…, window=[HOP(time_col=[ts], size=[1 h], slide=[5 s])], …). LocalWindowAggregate is only
	// the first half of a GlobalWindowAggregate, and WindowTableFunction labels rows without holding them.
	regexp.MustCompile(sqlWindow + `TUMBLE\(` + timeColumn + `[^()]*?\bsize=\[(?P<every>[^\]]+)\]`),
	regexp.MustCompile(sqlWindow + `(?:HOP|CUMULATE)\(` + timeColumn + `[^()]*?\b(?:slide|step)=\[(?P<every>[^\]]+)\]`),
	// Older SQL, whose windows are all named w$: GroupWindowAggregate(…, window=[SlidingGroupWindow('w$, ts, 9000, 3000)], …).
	regexp.MustCompile(`(?:Tumbling|Sliding)GroupWindow\('w\$` + groupWindowSizes),
	// The Table API prints 1,000 rows just as it does a second. Only a window of time has properties, such as its end.
	regexp.MustCompile(`(?:Tumbling|Sliding)GroupWindow\('[^,]*` + groupWindowSizes + `, properties=\[`),
}

const (
	sqlWindow        = `\b(?:Global)?Window(?:Aggregate|Rank|Deduplicate|Join)\([^<]*?[wW]indow=\[`
	groupWindowSizes = `, (?P<column>[^,]+), (?:\d+, )?(?P<every>\d+)\)\]`
	timeColumn       = `(?:time_col=\[(?P<column>[^\]]+)\])?`
)

// unmodeled is what holds events for a time that neither the plan nor the counters
// give. A window is named by the first line that it matches.
var unmodeled = []struct {
	what   string
	window bool
	sign   *regexp.Regexp
}{
	{"a session window", true, regexp.MustCompile(`SessionWindows|\[SESSION\(|SessionGroupWindow`)},
	{"a count or global window", true, regexp.MustCompile(`GlobalWindows`)},
	{"a Table API window whose size may be rows or milliseconds (select its end if it is time)", true, regexp.MustCompile(`GroupWindow\('`)},
	{"a window of unknown length or with a trigger of its own", true, regexp.MustCompile(`\b(Trigger)?Window\(|TimeWindows\b`)},
	{"a sink that commits at checkpoints", false, regexp.MustCompile(`: (Global )?Committer\b|StreamingFileWriter|PartitionCommitter`)},
	{"a mini-batch", false, regexp.MustCompile(`MiniBatchAssigner`)},
	{"a pattern match", false, regexp.MustCompile(`CepOperator|:Match\(`)},
	{"a join, sort or OVER window that may wait for the watermark", false,
		regexp.MustCompile(`:(IntervalJoin\(joinType=\[\w+OuterJoin|TemporalJoin\(|TemporalSort\(|OverAggregate\()`)},
	{"asynchronous I/O", false, regexp.MustCompile(`async wait operator|\basync=\[(true|ORDERED|UNORDERED)|:(Async\w+|DeltaJoin)\(`)},
}

// regularWindow returns the time between the closings of a vertex's window, or 0.
func (j *job) regularWindow(v *vertex) (every time.Duration, eventTime bool) {
	for _, form := range windowForms {
		match := form.FindStringSubmatch(v.description)
		if match == nil {
			continue
		}
		captured := func(name string) string {
			if i := form.SubexpIndex(name); i >= 0 {
				return match[i]
			}
			return ""
		}
		if every, ok := quantity(captured("every"), nanosecondsIn); ok && every > 0 {
			return time.Duration(every), captured("processing") == "" && !j.isProcessingTime(captured("column"))
		}
	}
	return 0, false
}

func (j *job) isProcessingTime(column string) bool {
	return slices.ContainsFunc(j.vertices, func(v *vertex) bool {
		return strings.Contains(v.description, "PROCTIME() AS "+column+",") || strings.Contains(v.description, "PROCTIME() AS "+column+"]")
	})
}

// window returns a vertex's window, and notes what else holds its events.
func (d *description) window(v *vertex) time.Duration {
	name := d.names[v]
	every, eventTime := d.job.regularWindow(v)
	named := every > 0
	for _, hold := range unmodeled {
		if (!hold.window || !named) && hold.sign.MatchString(v.name+"\n"+v.description) {
			d.note("%s has %s, which is not modeled, so the predicted latency is a lower bound", name, hold.what)
			named = named || hold.window
		}
	}

	var earlier time.Duration
	for _, s := range v.inputs {
		earlier = max(earlier, d.windows[s.from])
	}
	d.windows[v] = max(earlier, every)
	switch {
	case every == 0:
		return 0
	case eventTime && earlier >= every && earlier%every == 0:
		return 0 // The watermark that closes the earlier window closes this one too.
	case eventTime && earlier > 0:
		d.note("%s follows a window of %v, whose wait is part of its own but is counted again", name, earlier)
	case eventTime:
		d.note("%s has an event-time window, and the watermark's lag is not modeled, so the predicted latency is a lower bound", name)
	}
	if period := duration(d.job.period); period/5 < every {
		d.note("%s has a window of %v, which closed too few times in %v to tell the rates after it; watch for longer", name, every, period)
	}
	return every
}
