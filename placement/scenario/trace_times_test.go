package scenario_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// readLog reads a scenario whose one source has log.csv and some more fields as its trace.
func readLog(t *testing.T, version int, log, fields string) (*scenario.Scenario, error) {
	t.Helper()
	text := fmt.Sprintf(`{version: %d, switches: [{name: x}], applications: [{name: a, sla: 1s, operators: [{name: o, work: 1MI}],
sources: [{name: s, switch: x, event_size: 1B, trace: {file: log.csv, %s}}]}]}`, version, fields)
	return scenario.ReadFile(filepath.Join(folderWith(t, "log.csv", log, "s.yaml", text), "s.yaml"))
}

func traceOf(t *testing.T, version int, log, fields string) *placement.Trace {
	t.Helper()
	s, err := readLog(t, version, log, fields)
	must(t, err)
	checkFileRoundTrip(t, s)
	checkRoundTrip(t, s)
	s.SurviveHost = true // As version 4 it must read the same.
	checkFileRoundTrip(t, s)
	return s.Applications[0].Sources[0].Trace
}

func rows(header string, count int, row func(i int) string) string {
	for i := range count {
		header += "\n" + row(i)
	}
	return header
}

func TestTheSpanOfALog(t *testing.T) {
	for _, c := range []struct {
		version     int
		log, fields string
		want        time.Duration
	}{
		{4, "t\n1\n2\n4.5", "time: t, unit: ms", 3500 * time.Microsecond},
		{4, "t\n1767225600\n1767225601\n1767225603", "time: t, unit: us", 3 * time.Microsecond},
		{4, "t\n1767225600\n1767225601\n1767225603", "time: t", 3 * time.Second},
		{3, "t\n1767225600000\n1767225600001\n1767225600003", "time: t", 3 * ms},
		{4, "t_ms\n1767225600000000\n1767225600000001\n1767225600000003", "time: t_ms", 3 * time.Microsecond},
		{4, "t\n1767225600000000000\n1767225600000000001\n1767225600000000003", "time: t", 3},
		{3, "t_ms\n1\n2\n4", "time: t_ms", 3 * ms},
		{4, "startUs\n1\n2\n4", "time: startUs", 3 * time.Microsecond},
		{4, "Time (ns)\n1\n2\n4", "time: Time (ns)", 3},
		{4, "seconds\n1\n2\n4", "time: seconds", 3 * time.Second},
		{4, rows("t_us", 40, func(i int) string { return fmt.Sprint(i * i * 2e6) }), "time: t_us", 39 * 39 * 2 * time.Second}, // Most look like dates.
		{3, "items\n1\n2\n4", "time: items", 3 * time.Second},
		{3, "t\n1\n2\n3", "time: t", 2 * time.Second},
		{4, "t_s\n0\n60\n120", "time: t_s, count: 1", 2 * time.Minute},
		{4, "t\n01/02/24 10:00\n02/02/24 10:00", `time: t, format: "%d/%m/%y %H:%M"`, 24 * time.Hour},
		{4, "t\n20240131235959\n20240201000001", `time: t, format: "%Y%m%d%H%M%S"`, 2 * time.Second},
		{4, "\nGET;1;7\nGET;2;1\nPUT;4,5;2", "time: 2, size: 3, unit: s", 3500 * ms},
		{4, "1,\"a; b\"\n3,c", "time: 1, unit: s", 2 * time.Second},
		{3, "1\n2\n4", "time: 1", 3 * time.Second},
		{3, "0,1\n7,10\n7,12", `time: "1"`, 2 * time.Second}, // as pandas heads a table
		{4, "t_s\n1\n1\n2\n4", "time: t_s, resolution: 0s", 3 * time.Second},
		{4, "t\n2026-11-01 01:59:00-04:00\n2026-11-01 01:01:00-05:00\n2026-11-01 01:02:00-05:00", "time: t", 3 * time.Minute},
		{4, "t\n2026-11-01 01:50:00\n2026-11-01 01:05:00\n2026-11-01 01:51:00", "time: t", 46 * time.Minute},                                                          // one row that was logged late
		{4, rows("t", 12, func(i int) string { return fmt.Sprintf("2026-11-01 01:%02d:%02d", []int{50, 5, 12}[i%3], i) }), "time: t", 45*time.Minute + 8*time.Second}, // shuffled
	} {
		times := traceOf(t, c.version, c.log, c.fields).Recording().Times
		if got := times[len(times)-1] - times[0]; got != c.want {
			t.Errorf("%.60q with %s: got %v, want %v", c.log, c.fields, got, c.want)
		}
	}
}

func TestRowsThatShareATimeLieWithinItsStep(t *testing.T) {
	for _, c := range []struct {
		first, second, fields string
		step                  time.Duration
	}{
		{"2026-01-01 10:00", "2026-01-01 10:01", "", time.Minute},
		{"2026-01-01T10:00:00+01:00", "2026-01-01T10:00:01+01:00", "", time.Second},
		{"01/Jan/2026:10:00:00 +0000", "01/Jan/2026:10:00:01 +0000", "", time.Second},
		{"2026-01-01 10:00:00.9", "2026-01-01 10:00:01", "", 100 * ms},
		{"2026-01-01 10", "2026-01-01 11", `format: "%Y-%m-%d %H"`, time.Hour},
		{"1767225600000", "1767225600001", "", ms},
		{"0.01", "0.02", "unit: s", 10 * ms},
		{"0", "5", "unit: s, resolution: 5s", 5 * time.Second},
	} {
		log := rows("t,n", 2000, func(i int) string { return fmt.Sprint([]string{c.first, c.second}[i/1000], ",", i) })
		r := traceOf(t, 4, log, "time: t, weight: n, "+c.fields).Recording()
		for i, at := range r.Times {
			if share := float64(at-r.Times[0]) / float64(2*c.step); math.Abs(share-float64(i)/2000) > 0.03 || r.Weights[i] != float64(i) {
				t.Errorf("%s: row %v is event %d, at %.3f of two steps", c.first, r.Weights[i], i, share)
				break
			}
		}
	}
}

func TestARowStandsForItsCount(t *testing.T) {
	const log = "minute,n,rate,bytes\n0,600,10,5\n1,0,0,5\n2,1200,10,7\n4,30,0.25,9"
	for fields, want := range map[string][]int{
		"count: n":                   {600, 0, 1200, 30},
		"per_second: rate":           {600, 0, 1200, 30},
		"count: n, resolution: 1min": {600, 0, 1200, 30},
	} {
		r := traceOf(t, 4, log, "time: minute, unit: min, size: bytes, "+fields).Recording()
		var got []int
		for _, period := range [][2]time.Duration{{0, 1}, {1, 2}, {2, 4}, {4, 6}} {
			from, _ := slices.BinarySearch(r.Times, period[0]*time.Minute)
			to, _ := slices.BinarySearch(r.Times, period[1]*time.Minute)
			got = append(got, to-from)
		}
		inThirdMinute := r.Times[1799] < 3*time.Minute
		if !slices.Equal(got, want) || len(r.Times) != 1830 || r.Sizes[600] != 7 || inThirdMinute != strings.Contains(fields, "resolution") {
			t.Errorf("%s: got %v events of %d, and the 1800th at %v", fields, got, len(r.Times), r.Times[1799])
		}
	}
}

func TestLogsThatWouldBeMisreadAreRefused(t *testing.T) {
	local := func(minutes ...int) string {
		return rows("t", len(minutes), func(i int) string { return fmt.Sprintf("2026-10-25 %02d:%02d:07", 2+minutes[i]/60, minutes[i]%60) })
	}
	for _, c := range []struct {
		version           int
		log, fields, want string
	}{
		{4, "t\n1\n2\n4", "time: t", `column t: nothing shows the unit of its times; state it, as "unit": "s"`},
		{4, "minute,n\n46047.41667,3\n46047.41736,1", "time: minute, count: n", "a spreadsheet's numbers for dates"},
		{4, "t_s\n0\n60\n120", "time: t_s", `the rows are evenly 1m0s apart, like a table of counts; name the column with "count"`},
		{4, rows("t_ms", 50, func(i int) string { return fmt.Sprint(15000*(i+i/30) + i%7) }), "time: t_ms", "like a table of counts"},
		{3, "t\n1767225600000\n0\n1767225600100\n1767225600150", "time: t", "line 3: its time is 490896h0m0s from that on line 2, a gap over 100 times"},
		{4, "time_s\n0\n60.00000000000001\n120", "time: time_s", "like a table of counts"},
		{3, "t\n1\n2\n4\n9000", "time: t", "line 5: its time is 2h29m56s from that on line 4"},
		{3, local(10, 58, 2, 30, 70), "time: t", "line 4: the hour from 2026-10-25 02:00 repeats, as when clocks go back"},
		{4, local(130, 70, 30, 2, 58, 10), "time: t", "line 6: the hour from 2026-10-25 02:00 repeats"},
		{4, "t\n2026-01-01\n2026-01-02", "time: t", `line 2: column t: "2026-01-01" is not a number; dates unlike 2024-01-31 18:15:46.68 need a format`},
		{4, "t\n2026-01-01\nnoon", "time: t, format: '%F'", `line 3: column t: failed to parse "noon" with "%F"`},
		{4, "t\n1\n99999999999", "time: t, unit: s", "line 3: column t: 99999999999 times 1s is more than 292 years"},
		{4, "t_s,n\n0,1e9\n1,1", "time: t_s, count: n", "line 2: the rows so far stand for 1000000000 events, which is past the limit"},
		{4, "t_s,n\n0,0\n1,0", "time: t_s, count: n", "a trace needs at least 2 events"},
		{4, "t_s,n\n0,1\n1,-", "time: t_s, weight: n", `line 3: column n: "-" is not a number`},
		{4, "t_s,n\n0,1", "time: t_s, count: n, per_second: n", `give only one of`},
		{4, "5,0\n7,60", "time: 2, count: 1, unit: s", `"count": 1 could mean column 1, or one event in each row`},
		{4, "t,n\n1,1\n2,1", "time: 1, unit: s", `line 1: column 1: "t" is not a number`},
		{4, "3,7\n1,x\n5,7", "time: 1, size: 2, unit: s", `line 2: column 2: "x" is not a number`},
		{4, "t_s\n1\n2", "time: t_s, resolution: 1", `resolution: 1 has no unit`},
	} {
		if _, err := readLog(t, c.version, c.log, c.fields); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q with %s: got %v\nwant %s", c.log, c.fields, err, c.want)
		}
	}
}

func FuzzLog(f *testing.F) {
	for _, log := range []string{"t,n\n1,2\n1,-\n2.5,1e1", "t;n\n2026-01-01 10:00;3\n2026-01-01 10:01;0,5", "1767225600007,1\n1767225600009,4"} {
		f.Add(log, byte(0))
		f.Add(log, byte(1))
	}
	fields := []string{"time: t, size: n", "time: t, unit: ms, count: n", "time: 1, weight: 2", "time: t, format: '%s.%f', resolution: 1h"}
	f.Fuzz(func(t *testing.T, log string, choice byte) {
		s, err := scenario.Read(strings.NewReader(fmt.Sprintf(`# YAML
{version: 4, switches: [{name: x}], applications: [{name: a, sla: 1s, operators: [{name: o, work: 1MI}],
sources: [{name: s, switch: x, event_size: 1B, trace: {csv: %+q, %s}}]}]} `, log, fields[int(choice)%len(fields)])))
		if err == nil && s.Applications[0].Sources[0].Trace.Len() < 1000 {
			checkRoundTrip(t, s)
		}
	})
}

func TestWhatWasAssumedOfALogIsNoted(t *testing.T) {
	for log, want := range map[string]string{
		"t\n45322.76094\n45322.76099":                                          "took the times for seconds",
		"t\n1767225600\n1767225660\n1767225720":                                "took each row for one event, though they are evenly 1m0s apart",
		"t\n1767225600000\n1767225600000\n1767225601000\n1767225602000":        `write "resolution": "1s"`,
		"t\n2026-01-01 10:00:00.5\n2026-01-01 10:00:00.5\n2026-01-01 10:00:01": "",
	} {
		s, err := readLog(t, 3, log, "time: t")
		must(t, err)
		if got := strings.Join(s.Notes, "\n"); !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%q: got the notes %q", log, got)
		}
	}
}

func TestATraceSaysWhatWasRead(t *testing.T) {
	log := rows("t_s", 241, func(i int) string { return fmt.Sprint(max(float64(i)/2, float64(2*i-180))) })
	got := []string{
		traceOf(t, 4, log, "time: t_s").String(),
		traceOf(t, 4, "t_s,n\n0,60000\n60,6000", "time: t_s, count: n").String(),
		newTrace(t, placement.Recording{Times: []time.Duration{0, 250 * ms}}).String(),
	}
	want := []string{
		"log.csv: 241 rows over 5m0s, 0.800/s on average and 2.00/s in the busiest minute",
		"log.csv: 2 rows for 66000 events over 2m0s, 550/s on average and 1000/s in the busiest minute",
		"a trace: 2 rows over 250ms, 4.00/s on average",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// meanLatency is that of a trace's events in a queue with fixed work, by Lindley's recursion.
func meanLatency(trace *placement.Trace, work time.Duration) time.Duration {
	var free, sum time.Duration
	for _, at := range trace.Recording().Times {
		free = max(free, at) + work
		sum += free - at
	}
	return sum / time.Duration(trace.Len())
}

func TestSharedLogs(t *testing.T) {
	if os.Getenv("EDGESCHED_DATA") == "" {
		t.Skip("EDGESCHED_DATA is not set")
	}
	for _, c := range []struct {
		file, fields string
		rate         float64
		work, mean   time.Duration
	}{
		{"exact", "time: t", 50.7, 10 * ms, 15400 * time.Microsecond},
		{"whole-seconds", "time: t", 50.7, 10 * ms, 15400 * time.Microsecond},
		{"relative-ms", "time: timestamp_ms", 50.7, 10 * ms, 15400 * time.Microsecond},
		{"epoch-ms", "time: timeStamp", 50.7, 10 * ms, 15400 * time.Microsecond},
		{"counts", "time: minute, count: requests", 50, 10 * ms, 15 * ms},
		{"clocks-with-offsets", "time: t", 1, 600 * ms, 1030 * ms},
	} {
		trace := traceOf(t, 4, published(t, "logs/"+c.file+".csv"), c.fields)
		mean := meanLatency(trace, c.work)
		if t.Log(c.file, trace, mean); math.Abs(trace.Rate()/c.rate-1) > 0.02 || (mean-c.mean).Abs() > c.mean/25 {
			t.Errorf("%s: got %v and a mean of %v; want %v/s and %v", c.file, trace, mean, c.rate, c.mean)
		}
	}
	if got := traceOf(t, 4, published(t, "logs/dash.csv"), "time: time, size: bytes").Recording().Sizes; !slices.Equal(got, []float64{512, 0, 2048}) {
		t.Errorf("got the sizes %v", got)
	}
	for _, c := range [][3]string{
		{"stray-zero", "t", "line 2: its time is"}, {"clocks-go-back", "t", ": the hour from 2026-11-01 01:00 repeats"}, {"counts", "minute", "like a table of counts"},
	} {
		if _, err := readLog(t, 4, published(t, "logs/"+c[0]+".csv"), "time: "+c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[2])
		} else {
			t.Log(err)
		}
	}
}
