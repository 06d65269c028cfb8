package report_test

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/plan/report"
	"github.com/edgesched/edgesched/placement/search"
	"github.com/edgesched/edgesched/topology"
)

const (
	ms       = time.Millisecond
	perMonth = topology.Price(1.0 / 730)
)

// sound returns a plan with nothing to warn of: three cameras, each with a replica on a and on b.
func sound() *plan.Plan {
	p := &plan.Plan{
		Network: topology.Spec{Switches: []topology.Switch{{Name: "pole"}, {Name: "hub"}}, Hosts: []topology.Host{
			{Name: "a", Switch: "hub", Cores: 4, Memory: 8e9, Price: 10 * perMonth, Accelerators: []topology.Accelerator{{Kind: "t4", Memory: 16e9}}},
			{Name: "b", Switch: "hub"}, {Name: "c", Switch: "hub", Price: 30 * perMonth},
		}},
		Hosts: []plan.Host{{Name: "a", Utilization: 0.5, Memory: 8e8, Accelerators: []plan.Host{{Name: "a/t4", Utilization: 0.75, Memory: 2e9}}}, {Name: "b"}},
		Links: []plan.Link{{From: "pole", To: "hub", Utilization: 0.4, Bandwidth: 30e6, Fees: 3 * perMonth}},
		Failures: []plan.Failure{
			{Kind: placement.HostQueue, Name: "a", TakenOver: []string{"cam1/detect#1"}, Simulated: true},
			{Kind: placement.LaneQueue, Name: "pole – hub", Simulated: true},
		},
		Bill: plan.Bill{
			Kinds: []plan.Kind{{Name: "box", Hosts: []string{"a", "b"}, Rent: 10 * perMonth}},
			Power: 20, Rent: 10 * perMonth, Electricity: 2 * perMonth, Fees: 3 * perMonth,
		},
	}
	for _, name := range []string{"cam1", "cam2", "cam3"} {
		app := small().Applications[0]
		setting := placement.Setting{Replicas: 2, Count: 16, Within: 10 * ms}
		app.Name, app.Assignments = name, []placement.Assignment{
			{Application: name, Operator: "detect#1", Host: "a", Setting: setting}, {Application: name, Operator: "detect#2", Host: "b", Setting: setting},
		}
		p.Applications = append(p.Applications, app)
	}
	return p
}

func withSpare(b plan.Bill) plan.Bill {
	b.Kinds, b.Spares = []plan.Kind{{Name: "box", Hosts: []string{"a", "b", "c"}, Rent: 40 * perMonth}}, []string{"c"}
	b.Rent += 30 * perMonth
	return b
}

// loseA makes the loss of a break cam1 and cam2, and returns it.
func loseA(p *plan.Plan) *plan.Failure {
	p.Failures[0].Breaks, p.Failures[0].TakenOver = []string{"cam1", "cam2"}, nil
	return &p.Failures[0]
}

func pin(f *plan.Failure, names ...string) { f.Unmended, f.Stranded, f.Pinned = names, names, names }

func writeHTML(w io.Writer, p *plan.Plan) error { return report.WriteHTML(w, p, "title") }

func written(t *testing.T, write func(io.Writer, *plan.Plan) error, p *plan.Plan) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, p); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

func TestTheTextAndThePageSay(t *testing.T) {
	for _, c := range []struct {
		name, banner string
		change       func(p *plan.Plan)
		want         []string
		not          string
	}{
		{"a sound plan", "kept", func(*plan.Plan) {}, []string{
			"All 3 SLAs hold.", "15.00 a month for 2 hosts, 20 W", "1 × box 10.00 a", "1 × box (owned) 0.00 b",
			"rent 10.00 electricity for 20 W 2.00 fees for traffic 3.00 total 15.00",
			"a/t4 75% 0.75 of 1 accelerator 2 GB of 16 GB a 50% 2.00 of 4 cores 800 MB of 8 GB", "pole – hub 40% 12 Mbit/s of 30 Mbit/s 3.00",
			"detect 2 replicas, batches of 16 within 10ms cam1, cam2, cam3", "The replicas on b take over from cam1/detect#1.",
		}, "Alternatives"},
		{"each figure of a folded row is the worst", "kept", func(p *plan.Plan) {
			p.Applications[1].Latency = 29 * ms
			p.Applications[2].Headroom = &plan.Headroom{Share: 0.12, Breaks: 0.13, Queue: placement.Queue{Kind: placement.HostQueue, Name: "a"}}
		}, []string{"cam3 and 2 more held 29 ms 30 ms for 99% of events 12% host a, at +13%", "cam2 runs detect#1 on a", "12% headroom"}, "held 15 ms"},
		{"other SLAs and operators are not folded", "kept", func(p *plan.Plan) {
			p.Applications[1].Percentile, p.Applications[2].Assignments[0].Operator = 0, "decode"
		}, []string{"cam1 held", "cam2 held 15 ms 30 ms on average", "cam3 held"}, "more held"},
		{"other verdicts are not folded", "unkept", func(p *plan.Plan) {
			p.Applications[1].Verdict, p.Applications[1].Why, p.Applications[1].Latency = plan.Unknown, "the path had 3 events", latency.Never
			p.Applications[2].Verdict, p.Applications[2].Latency = plan.Missed, 40*ms
		}, []string{
			"The SLA of cam3 is not kept. The SLA of cam2 is not known to hold.", "cam1 held", "cam2 unknown – 30 ms",
			"cam3 (missed): 40 ms against 30 ms for 99% of events no single change", "cam2 (unknown): the path had 3 events", "-effort",
		}, "endless"},
		{"advice for one is not given for another", "unkept", func(p *plan.Plan) {
			for i := range p.Applications {
				p.Applications[i].Verdict, p.Applications[i].Latency = plan.Missed, time.Duration(40+i)*ms
			}
			p.Applications[2].Advice = []plan.Advice{{Change: "re-place", Latency: 9 * ms, Cost: -2 * perMonth}}
		}, []string{"for 3 of 3 applications", "re-place (9 ms, 0 moves, -2.00 a month)", "cam2, cam1 (missed): 41 ms against 30 ms for 99% of events no single"}, "headroom for"},
		{"several SLAs", "kept", func(p *plan.Plan) {
			for i := range p.Applications {
				p.Applications[i].SLAs = []placement.SLAResult{{End: "alarm", SLA: 30 * ms, Latency: 9 * ms}, {End: "store", SLA: time.Minute, Latency: time.Duration(10+i) * time.Second}}
			}
		}, []string{"All 6 SLAs hold.", "Up to alarm: measured 9 ms, against 30 ms on average.", "Up to store: measured 12 s, against 60 s"}, "measured 10 s"},
		{"headroom with no break", "kept", func(p *plan.Plan) { p.Applications[1].Headroom = &plan.Headroom{Share: 0.2} }, []string{"at least 20% headroom"}, "at +27%"},
		{"little headroom", "warned", func(p *plan.Plan) { p.Applications[1].Headroom = &plan.Headroom{Share: 0.06, Breaks: 0.07} }, []string{"6% headroom"}, "least"},
		{"unknown headroom", "warned", func(p *plan.Plan) { p.Applications[1].Headroom = nil }, []string{"unknown headroom"}, "25% headroom"},
		{"a link that breaks something", "warned", func(p *plan.Plan) {
			f := &p.Failures[1]
			f.Breaks, f.Unmended, f.Stranded, f.Simulated = []string{"cam1"}, []string{"cam1"}, []string{"cam1"}, false
		}, []string{"1 of 1 link failure would break an application. Not simulated", "1 application cannot run without it; estimated"}, "mended"},
		{"a host that is not on the bill", "warned", func(p *plan.Plan) {
			f := loseA(p)
			f.Unmended, f.Needs = []string{"cam3"}, []plan.Offer{{Host: "c", Price: 30 * perMonth}}
			f.Restarts = []search.Move{{Application: "cam1", Operator: "detect", To: "b"}}
		}, []string{"mended only if c is bought, for 30.00 a month", "would break an application; buying more hosts would mend 1."}, "Start on"},
		{"spares", "kept", func(p *plan.Plan) {
			p.SurviveHost, p.MoreLoad, p.Bill = true, &plan.Alternative{Holds: true, Bill: p.Bill}, withSpare(p.Bill)
			loseA(p).Restarts = []search.Move{
				{Application: "cam1", Operator: "decode", To: "c"}, {Application: "cam1", Operator: "detect", To: "c"},
				{Application: "cam2", Operator: "decode", To: "b"}, {Application: "cam2", Operator: "store", To: "c"},
			}
		}, []string{
			"1 × box 10.00 a", "1 × box (spare) 30.00 c", "45.00 a month for 2 hosts and 1 spare", "Any one host may fail",
			"Start on c: decode, detect of cam1; store of cam2. Start on b: decode of cam2.",
		}, "would break"},
		{"a pin is an exception", "warned", func(p *plan.Plan) {
			p.SurviveHost = true
			pin(loseA(p), "cam1")
		}, []string{"All 3 SLAs hold.", "Except for cam1: pinned to a", "not mended for cam1, pinned to it; the rest mended by moving"}, "Any one host"},
		{"a host that is not survived", "unkept", func(p *plan.Plan) {
			p.SurviveHost, loseA(p).Unmended = true, []string{"cam1"}
		}, []string{"All 3 SLAs hold, but not after every loss of a host: a.", "not mended: moving work leaves 1 application broken"}, "Any one host"},
		{"alternatives and savings", "kept", func(p *plan.Plan) {
			p.MoreLoad, p.Surviving = &plan.Alternative{Holds: true, Bill: p.Bill}, &plan.Alternative{Holds: true, Bill: withSpare(p.Bill)}
			p.Savings = []plan.Advice{{Change: "leave detect open", Cost: -5 * perMonth}}
		}, []string{"30% more load 15.00 +0.00 against", "any one host 45.00 +30.00 against", "5.00 a month could be saved if you leave detect open."}, "Except"},
		{"an alternative with an exception", "warned", func(p *plan.Plan) {
			p.Surviving = &plan.Alternative{Holds: true, Bill: p.Bill}
			pin(loseA(p), "cam1", "cam2")
		}, []string{"Except for cam1, cam2: pinned to a"}, "the rest"},
		{"no alternative", "warned", func(p *plan.Plan) { p.MoreLoad = &plan.Alternative{} }, []string{"30% more load none found"}, "against this"},
		{"the bill adds up as printed", "kept", func(p *plan.Plan) {
			p.Bill.Electricity, p.Bill.Fees, p.Bill.Kinds[0].Rent = 2.004*perMonth, 3.004*perMonth, 9.9999*perMonth
		}, []string{"total 15.00"}, "-0.00"},
		{"no prices, and a log", "kept", func(p *plan.Plan) {
			p.Bill, p.Notes = plan.Bill{Power: 20, IdlePower: 5, IdleHosts: 1}, []string{"day.csv: 9 rows"}
		}, []string{"20 W, with 5 W for 1 unused host left on no price given", "Assumptions day.csv: 9 rows"}, "0.00 a month"},
		{"an empty plan", "kept", func(p *plan.Plan) { *p = plan.Plan{} }, []string{"no application"}, "NaN"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := sound()
			c.change(p)
			page := written(t, writeHTML, p)
			if !strings.Contains(page, `<header class="`+c.banner+`">`) {
				t.Errorf("the banner is not %s", c.banner)
			}
			for _, got := range []string{written(t, report.WriteText, p), html.UnescapeString(tags.ReplaceAllString(page, " "))} {
				got = strings.Join(strings.Fields(got), " ")
				for _, want := range c.want {
					if !strings.Contains(got, want) {
						t.Errorf("want %q in %s", want, got)
					}
				}
				if strings.Contains(got, c.not) {
					t.Errorf("want no %q in %s", c.not, got)
				}
			}
		})
	}
}

func TestLongTextKeepsTheWorstRows(t *testing.T) {
	p := sound()
	for i := range 200 {
		app := p.Applications[0]
		app.Name, app.SLA, app.Headroom = fmt.Sprint("app", i), app.SLA+time.Duration(i+1), &plan.Headroom{Share: 5 - float64(i)/41}
		p.Applications = append(p.Applications, app)
		p.Links = append(p.Links, plan.Link{From: "pole", To: app.Name, Utilization: float64(i) / 200})
		p.Failures = append(p.Failures, plan.Failure{Kind: placement.HostQueue, Name: app.Name, Breaks: []string{app.Name}, Restarts: []search.Move{{To: app.Name}}})
	}
	text := written(t, report.WriteText, p)
	if lines := strings.Count(text, "\n"); lines > 110 || !strings.Contains(text, "\n  app199 ") || !strings.Contains(text, "pole – app199") || !strings.Contains(text, "and 191 more") {
		t.Errorf("got %d lines:\n%s", lines, text)
	}
	p.SurviveHost = true
	if restarts := strings.Count(written(t, report.WriteText, p), "Start on"); restarts != 200 {
		t.Errorf("a plan that survives a host tells of %d losses of 200", restarts)
	}
}

func TestNamesCannotDriveTheTerminal(t *testing.T) {
	p := small()
	p.Applications[1].Name = "a\x1b[2J\tb\nc"
	if text := written(t, report.WriteText, p); strings.ContainsAny(text, "\x1b\t") || !strings.Contains(text, "a [2J b c") {
		t.Errorf("got %s", text)
	}
}

// detailed has something for every field of the JSON.
func detailed() *plan.Plan {
	p := small()
	p.SurviveHost, p.Hosts, p.Notes = true, sound().Hosts[:1], []string{"a note"}
	p.Bill.Spares, p.Bill.Electricity, p.Bill.Fees = []string{"box"}, 0.4, 0.25
	p.MoreLoad, p.Surviving = &plan.Alternative{Holds: true, Bill: small().Bill}, &plan.Alternative{}
	p.Savings = []plan.Advice{{Change: "leave it open", Power: -3, Cost: -0.5}}
	open := sound().Applications[0]
	open.Headroom, open.Path = &plan.Headroom{Share: 9}, []string{"camera", "detect"}
	open.SLAs = []placement.SLAResult{{End: "detect", SLA: 30 * ms, Latency: 14 * ms, Percentile: 99}}
	p.Applications = append(p.Applications, open)
	f := &p.Failures[0]
	pin(f, "door")
	f.TakenOver, f.Needs = []string{"cam1/detect#2"}, []plan.Offer{{Host: "rack", Price: 2}}
	f.Restarts = []search.Move{{Application: "cam", Operator: "detect", From: "box", To: "a"}}
	return p
}

func TestJSON(t *testing.T) {
	want, err := os.ReadFile("testdata/plan.json")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Fields(string(want)), strings.Fields(written(t, report.WriteJSON, detailed()))); diff != "" {
		t.Error(diff)
	}
}

func TestJSONDoesNotCallAnUnknownHeadroomZero(t *testing.T) {
	p := small()
	p.Applications[0].Headroom = nil
	var got struct{ Applications []struct{ Headroom *float64 } }
	err := json.Unmarshal([]byte(written(t, report.WriteJSON, p)), &got)
	if err != nil || got.Applications[0].Headroom != nil || got.Applications[1].Headroom == nil {
		t.Errorf("got %+v and the error %v", got, err)
	}
}

func TestTheManualHasEveryFieldOfTheJSON(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/plan-json.md")
	if err != nil {
		t.Fatal(err)
	}
	names := regexp.MustCompile(`^(a|a/t4|rack|ring|detect(#\d)?)$`) // the plan's own, as keys
	for _, field := range regexp.MustCompile(`"([^"]+)":`).FindAllStringSubmatch(written(t, report.WriteJSON, detailed()), -1) {
		if !names.MatchString(field[1]) && !strings.Contains(string(manual), "`"+field[1]+"`") {
			t.Errorf("the manual lacks %s", field[1])
		}
	}
}
