package online_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/online"
	"github.com/edgesched/edgesched/placement/scenario"
)

func town(b *testing.B, applications int) (*online.System, *scenario.Scenario) {
	b.Helper()
	s, err := scenario.Generate(&scenario.GenerateOptions{Town: true, Applications: applications})
	if err != nil {
		b.Fatal(err)
	}
	p, err := s.Problem(nil)
	if err != nil {
		b.Fatal(err)
	}
	system, err := online.New(b.Context(), p, placement.StormLA{}, nil)
	if err != nil || system.Totals().Rejected > 0 {
		b.Fatal(err, system.Totals())
	}
	return system, s
}

// step applies a change and reads a latency.
func step(b *testing.B, system *online.System, c placement.Change, read string) {
	outcome, err := system.Apply(b.Context(), c)
	id, runs := system.Find(read)
	if err != nil || len(outcome.Rejected) > 0 || !runs || system.State().Latency(id) <= 0 {
		b.Fatal(c, outcome, err)
	}
}

// handover moves the source of one application to that of the next, and in the following round back.
func handover(apps []placement.Application, i int) placement.Change {
	app := apps[i%len(apps)]
	return placement.MoveSource(app.Name, app.Sources[0].Name, apps[(i%len(apps)+i/len(apps)%2)%len(apps)].Sources[0].Switch)
}

func BenchmarkChange(b *testing.B) {
	for _, n := range []int{200, 2000} {
		system, s := town(b, n)
		apps := s.Applications
		b.Run(fmt.Sprint("handover/", n), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				step(b, system, handover(apps, i), apps[i%n].Name)
			}
		})
		b.Run(fmt.Sprint("departure/", n), func(b *testing.B) {
			const inARow = 50
			for i := 0; b.Loop(); i++ {
				step(b, system, placement.Remove(apps[1+i%inARow].Name), apps[0].Name)
				if i%inARow == inARow-1 {
					b.StopTimer()
					redeploy(b, system, apps)
					b.StartTimer()
				}
			}
			redeploy(b, system, apps)
		})
		b.Run(fmt.Sprint("departure and arrival/", n), func(b *testing.B) {
			for b.Loop() {
				step(b, system, placement.Remove(apps[1].Name), apps[0].Name)
				step(b, system, placement.Deploy(apps[1]), apps[1].Name)
			}
		})
	}
}

func redeploy(b *testing.B, system *online.System, apps []placement.Application) {
	for _, app := range apps {
		if _, runs := system.Find(app.Name); !runs {
			step(b, system, placement.Deploy(app), app.Name)
		}
	}
	step(b, system, handover(apps, 0), apps[0].Name)
}

// One change in fifty is a departure, and one an arrival under a new name.
func BenchmarkMillionChanges(b *testing.B) {
	system, s := town(b, 200)
	apps := s.Applications
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc) / 1e6
	}
	for b.Loop() {
		for i := range 1_000_000 {
			if app := &apps[i/50%len(apps)]; i%50 == 0 {
				step(b, system, placement.Remove(app.Name), apps[(i/50+1)%len(apps)].Name)
				app.Name = fmt.Sprint("arrival", i)
				step(b, system, placement.Deploy(*app), app.Name)
			}
			if step(b, system, handover(apps, i), apps[0].Name); i == 100_000 {
				b.ReportMetric(heap(), "MB-early")
			}
		}
		b.ReportMetric(heap(), "MB-late")
	}
}
