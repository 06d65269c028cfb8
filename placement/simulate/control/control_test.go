package control_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/placement/simulate/control"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

func app(name string, memory topology.Bytes) placement.Application {
	return placement.Chain(name, 25*time.Millisecond,
		placement.Source{Switch: "street", Rate: 40, EventSize: 1000}, placement.Operator{Name: "detect", Work: 10, Memory: memory})
}

// camera returns a detector on a frugal pole, with a fast rack 5 ms away.
func camera() (*placement.Problem, []placement.Assignment) {
	return cameraWith(1e6, placement.Margin{})
}

func cameraWith(memory topology.Bytes, margin placement.Margin) (*placement.Problem, []placement.Assignment) {
	world := scenario.Scenario{
		Network: topology.Spec{
			Switches: []topology.Switch{{Name: "street"}, {Name: "center"}},
			Links:    []topology.Link{{From: "street", To: "center", Delay: 5 * time.Millisecond, Bandwidth: 1e9}},
			Hosts: []topology.Host{
				{Name: "pole", Switch: "street", CPU: 1000, Memory: 10e9, Power: power.Linear{Idle: 5, Max: 15}},
				{Name: "rack", Switch: "center", CPU: 4000, Memory: 10e9, Power: power.Linear{Idle: 30, Max: 90}, Labels: map[string]string{"room": "cooled"}},
			},
		},
		Applications: []placement.Application{app("camera", memory)},
	}
	problem, err := world.Problem(&placement.Options{Latency: latency.Queueing{}, SwitchOffEmptyHosts: true, Margin: margin})
	if err != nil {
		log.Fatal(err)
	}
	return problem, []placement.Assignment{{Application: "camera", Operator: "detect", Host: "pole"}}
}

func Example() {
	ctx := context.Background()
	problem, assignments := camera()

	history, err := simulate.Play(ctx, problem, assignments, &simulate.Timeline{
		Changes: map[time.Duration][]placement.Change{
			time.Minute:     {placement.FailHost("pole")},
			3 * time.Minute: {placement.RestoreHost("pole")},
		},
		Controller: control.Replacer{},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("SLAs held %.0f%% of the time, with %d moves: to the rack and back\n", 100*history.Held, history.Moves)
	// Output: SLAs held 97% of the time, with 2 moves: to the rack and back
}

type changes = map[time.Duration][]placement.Change

func play(t *testing.T, p *placement.Problem, assignments []placement.Assignment, c changes, length time.Duration) *simulate.History {
	t.Helper()
	h, err := simulate.Play(t.Context(), p, assignments, &simulate.Timeline{Duration: length, Changes: c, Controller: control.Replacer{}})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// summary lists the moves, and the applications that fail in the last step.
func summary(h *simulate.History) (lines []string) {
	for _, r := range h.Steps {
		for _, m := range r.Moves {
			lines = append(lines, fmt.Sprint(r.Start, " ", m.Application, " to ", m.To))
		}
	}
	for _, app := range h.Steps[len(h.Steps)-1].Applications {
		if app.Verdict.Violated() {
			lines = append(lines, app.Name+" fails")
		}
	}
	return lines
}

func TestReplacer(t *testing.T) {
	rush := changes{0: {placement.ScaleRates("camera", 2.3)}, 20 * time.Second: {placement.ScaleRates("camera", 1)}}
	narrow := placement.SetBandwidth("street", "center", 250e6) // 4 GB take 128 s.
	// Each rush comes just when the calm before it has moved the camera back.
	waves := changes{}
	for at := time.Duration(0); at < 12*time.Minute; at += 2 * time.Minute {
		waves[at+10*time.Second], waves[at+40*time.Second] = rush[0], rush[20*time.Second]
	}
	pair := app("camera", 1e6)
	pair.SLA, pair.Operators[0].Replicas, pair.Operators[0].Apart = time.Second, 2, "detectors"
	choosy := app("camera", 1e6)
	choosy.Operators[0].Requires = map[string]string{"room": "cooled"}
	for _, tt := range []struct {
		name    string
		changes changes
		minutes time.Duration // 1 by default
		memory  topology.Bytes
		margin  float64
		want    []string // the moves, and the applications that fail in the last step
	}{
		{name: "quiet"},
		{name: "a rush", changes: rush, want: []string{"10s camera to rack"}},
		{name: "a rush, and a calm", changes: rush, minutes: 3, want: []string{"10s camera to rack", "2m0s camera to pole"}},
		{
			name: "waves", changes: waves, minutes: 12,
			want: []string{"20s camera to rack", "2m0s camera to pole", "2m20s camera to rack", "4m0s camera to pole", "4m20s camera to rack"},
		},
		{name: "a rush that is shorter than the pause", changes: changes{0: {rush[0][0], narrow}, 20 * time.Second: rush[20*time.Second]}, memory: 4e9},
		{name: "a rush that outlasts it", changes: changes{0: {rush[0][0], narrow}}, memory: 4e9, minutes: 10, want: []string{"3m30s camera to rack"}},
		{name: "a rise within the SLA", changes: changes{0: {placement.ScaleRates("camera", 1.5)}}},
		{
			name: "a calm that leaves no margin", minutes: 3, margin: 0.3, want: []string{"10s camera to rack"},
			changes: changes{0: rush[0], 20 * time.Second: {placement.ScaleRates("camera", 1.2)}},
		},
		{
			name: "no room for the margin", margin: 0.3, want: []string{"10s camera to rack"},
			changes: changes{0: {placement.ScaleRates("camera", 7)}},
		},
		{name: "an arrival that switches the rack on", changes: changes{0: {placement.Deploy(app("new", 1e6))}}, want: []string{"10s camera to rack"}},
		{name: "an arrival, and a pause that the pole's power is not worth", changes: changes{0: {placement.Deploy(app("new", 1e6))}}, memory: 1e9},
		{name: "a new replica that must be apart", changes: changes{0: {placement.Deploy(pair)}}, want: []string{"10s camera to rack"}},
		{name: "no room for what runs", changes: changes{0: {placement.ScaleRates("camera", 20)}}, want: []string{"10s camera to rack", "camera fails"}},
		{name: "a new rule", changes: changes{0: {placement.Deploy(choosy)}}, want: []string{"10s camera to rack"}},
		{name: "no hosts", changes: changes{0: {placement.FailHost("pole"), placement.FailHost("rack")}}, want: []string{"camera fails"}},
		{
			name: "an arrival that does not fit holds up no failover", changes: changes{0: {placement.Deploy(app("big", 20e9)), placement.FailHost("pole")}},
			want: []string{"10s camera to rack", "big fails"},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p, assignments := cameraWith(max(tt.memory, 1e6), placement.Margin{Rate: tt.margin, Work: tt.margin})
			got := summary(play(t, p, assignments, tt.changes, max(tt.minutes, 1)*time.Minute))
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// The estimate says 13 ms, well within the SLA of 25 ms.
func TestReplacerBelievesWhatKeepsBeingMeasured(t *testing.T) {
	const fine, late = 13 * time.Millisecond, 30 * time.Millisecond
	for _, tt := range []struct {
		latencies []time.Duration
		moves     bool
	}{
		{[]time.Duration{late, late, late, late, late, late}, true},
		{[]time.Duration{fine, fine, fine, fine, fine, late}, false},
		{[]time.Duration{late, late, late, late, late, fine}, false},
	} {
		var steps []*simulate.Result
		for i, measured := range tt.latencies {
			start := time.Duration(i) * 10 * time.Second
			steps = append(steps, &simulate.Result{Start: start, End: start + 10*time.Second, Applications: []simulate.ApplicationResult{
				{Name: "camera", Latency: measured, Held: measured == fine, Rate: 40},
			}})
		}
		p, assignments := camera()
		next, err := control.Replacer{}.Control(t.Context(), simulate.Observation{Problem: p, Assignments: assignments, Earlier: steps[:5], Measured: steps[5]})
		if err != nil || (next != nil) != tt.moves {
			t.Errorf("after %v it gave %v and the error %v", tt.latencies, next, err)
		}
	}
}
