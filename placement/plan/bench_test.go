package plan_test

import (
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/internal/fixture"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/plan/report"
	"github.com/edgesched/edgesched/placement/scenario"
)

// The target is 30 s on 2 cores.
func BenchmarkCameras(b *testing.B) {
	s, err := scenario.ReadFile("../../examples/plan/cameras.yaml")
	if err != nil {
		b.Fatal(err)
	}
	benchmark(b, s)
}

// The target is 3 minutes on 2 cores, and 300 MB. Most of the time goes to simulating its 338 failures.
func BenchmarkTownOf200(b *testing.B) {
	s, err := scenario.Generate(&scenario.GenerateOptions{Seed: 1, Town: true, Applications: 200})
	if err != nil {
		b.Fatal(err)
	}
	benchmark(b, s)
}

// The targets on 2 cores are 60 s, or 30 s with the settings fixed. Ten times the stores may take 15 times as long, and 500 MB.
func BenchmarkRetail(b *testing.B) {
	for _, c := range []struct {
		name  string
		edits []string // pairs of a pattern and its replacement
	}{
		{"fixed", []string{`count: \[.*?\], within: \[.*?\]`, "count: 16, within: 100ms", "replicas: auto", "replicas: 1"}},
		{"open", nil},
		{"survive", []string{"version: 4", "version: 4\nsurvive: host"}},
		{"tenfold", []string{`&stores \[.*\]`, "&stores {each: 1..120}", `each: \[1, 2, 3, 4\]`, "each: {each: 1..40}", `each: \[1, 2\]`, "each: {each: 1..20}"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := string(fixture.Data(b, "designs/retail.yaml"))
			for pair := range slices.Chunk(c.edits, 2) {
				text = regexp.MustCompile(pair[0]).ReplaceAllLiteralString(text, pair[1])
			}
			s, err := scenario.Read(strings.NewReader(text))
			if err != nil {
				b.Fatal(err)
			}
			benchmark(b, s)
		})
	}
}

// benchmark times a whole plan with its report. Its MB are all that the process has
// taken from the system.
func benchmark(b *testing.B, s *scenario.Scenario) {
	var made *plan.Plan
	for b.Loop() {
		p, err := s.Problem(&placement.Options{SwitchOffEmptyHosts: true})
		if err != nil {
			b.Fatal(err)
		}
		made = mustMake(b, p)
		if err := report.WriteHTML(io.Discard, made, b.Name()); err != nil {
			b.Fatal(err)
		}
	}
	held := slices.DeleteFunc(made.Applications, func(app plan.Application) bool { return app.Verdict != plan.Held })
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB")
	b.ReportMetric(float64(len(held)), "held")
	b.ReportMetric(730*float64(made.Bill.Cost()), "a-month")
}
