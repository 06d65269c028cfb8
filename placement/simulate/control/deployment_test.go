package control_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
	"github.com/edgesched/edgesched/placement/simulate"
	"github.com/edgesched/edgesched/placement/simulate/control"
)

// street has a frugal pole, a frugal but distant cloud, and a rack. Each case adds hosts and applications.
const street = `
version: 4
switches: [{name: street}, {name: center}, {name: far}]
links:
  - {from: street, to: center, delay: 2ms, bandwidth: 1Gbps}
  - {from: center, to: far, delay: 15ms, bandwidth: 1Gbps}
hosts:
  - {name: pole, switch: street, cpu: 1000MIPS, memory: 10GB, power: {idle: 5W, max: 15W}%s}
  - {name: rack, switch: center, cpu: 4000MIPS, memory: 10GB, power: {idle: 30W, max: 90W}%s}
  - {name: cloud, switch: far, cpu: 4000MIPS, memory: 10GB, power: {idle: 10W, max: 40W}%s}
applications:
%s`

// application returns one whose camera sends 40 events a second to the operator detect.
func application(name, sla, detect, more string) string {
	return fmt.Sprintf(`  - name: %s
    sla: %s
    sources: [{name: camera, switch: street, rate: 40/s, event_size: 1kB}]
    operators: [{name: detect, memory: 1MB, %s}]
    %s
`, name, sla, detect, more)
}

func TestReplacerOnRealDeployments(t *testing.T) {
	const t4 = ", accelerators: [{kind: t4, count: 1, memory: 16GB, power: {idle: 10W, max: 70W}}]"
	fail := changes{0: {placement.FailHost("pole")}}
	on := func(app, operator, host string) placement.Assignment {
		return placement.Assignment{Application: app, Operator: operator, Host: host}
	}
	onPole := []placement.Assignment{on("a", "detect", "pole")}
	shared := application("a", "22ms", "work: 4MI, shared: model", "") + application("b", "22ms", "work: 4MI, shared: model", "")
	bothOnPole := []placement.Assignment{on("a", "detect", "pole"), on("b", "detect", "pole")}
	chosen := placement.Setting{Replicas: 2, Count: 4, Within: 5 * time.Millisecond}
	choices := application("a", "22ms", "work: 4MI, replicas: [1, 2], batch: {count: [2, 4], within: [1ms, 5ms], work: 1MI}", "")
	twoOnPole := []placement.Assignment{on("a", "detect#1", "pole"), on("a", "detect#2", "pole")}
	twoOnPole[0].Setting, twoOnPole[1].Setting = chosen, chosen

	for _, tt := range []struct {
		name              string
		pole, rack, cloud string // more fields
		applications      string
		start             []placement.Assignment
		changes           changes
		want              []string // see summary
	}{
		{name: "the least power that keeps the SLA", applications: application("a", "30ms", "work: 10MI", ""), start: onPole, changes: fail, want: []string{"10s a to cloud"}},
		{
			name: "a reply makes the cloud too far", start: onPole, changes: fail, want: []string{"10s a to rack"},
			applications: application("a", "30ms", "work: 10MI", "streams: [{from: camera, to: detect}, {from: detect, to: camera}]"),
		},
		{name: "so does a sink's own SLA", applications: application("a", "1s", "work: 10MI, sla: 18ms", ""), start: onPole, changes: fail, want: []string{"10s a to rack"}},
		{
			name: "a rush breaks a sink's own SLA", applications: application("a", "1s", "work: 10MI, sla: 18ms", ""), start: onPole,
			changes: changes{0: {placement.ScaleRates("", 2.2)}}, want: []string{"10s a to rack"},
		},
		{
			name: "the bill counts before the power", rack: ", price: 0.10/h", cloud: ", price: 0.50/h",
			applications: application("a", "30ms", "work: 10MI", ""), start: onPole, changes: fail, want: []string{"10s a to rack"},
		},
		{
			name: "a rented host is given back", rack: ", price: 0.10/h", cloud: ", price: 0.50/h", applications: application("a", "30ms", "work: 10MI", ""), start: onPole,
			changes: changes{0: fail[0], 20 * time.Second: {placement.RestoreHost("pole")}}, want: []string{"10s a to rack", "2m0s a to pole"},
		},
		{
			name: "a rush is worth a rent", rack: ", price: 0.10/h", cloud: ", price: 0.50/h", applications: application("a", "30ms", "work: 10MI", ""), start: onPole,
			changes: changes{0: {placement.ScaleRates("", 2.3)}}, want: []string{"10s a to rack"},
		},
		{name: "an accelerator", pole: t4, rack: t4, applications: application("a", "50ms", "work: 8ms on t4", ""), start: onPole, changes: fail, want: []string{"10s a to rack"}},
		{
			name: "a rush on an accelerator", pole: t4, rack: t4, start: bothOnPole, changes: changes{0: {placement.ScaleRates("a", 2.3)}}, want: []string{"10s b to rack"},
			applications: application("a", "30ms", "work: 8ms on t4", "") + application("b", "30ms", "work: 7ms on t4", ""),
		},
		{name: "a shared operator is displaced", applications: shared, start: bothOnPole, changes: fail, want: []string{"10s a to cloud"}},
		{name: "a shared operator in another's rush", applications: shared, start: bothOnPole, changes: changes{0: {placement.ScaleRates("b", 5.5)}}, want: []string{"10s a to cloud"}},
		{name: "a silent source", applications: application("a", "30ms", "work: 10MI", ""), start: onPole, changes: changes{0: {placement.ScaleRates("a", 0)}}},
		{
			name: "a silent source whose host fails", applications: application("a", "30ms", "work: 10MI", ""), start: onPole,
			changes: changes{0: {placement.ScaleRates("a", 0), fail[0][0]}, time.Minute: {placement.ScaleRates("a", 1)}}, want: []string{"10s a to cloud"},
		},
		{name: "choices, and a failure", applications: choices, start: twoOnPole, changes: fail, want: []string{"10s a to rack", "10s a to rack"}},
		{name: "choices, and a rush", applications: choices, start: twoOnPole, changes: changes{0: {placement.ScaleRates("a", 7)}}, want: []string{"10s a to cloud"}},
		{
			name: "one that cannot run leaves its room to another", changes: changes{0: {fail[0][0], placement.FailHost("cloud")}}, want: []string{"10s b to rack", "a fails"},
			applications: strings.Replace(application("a", "50ms", "work: 4MI}, {name: count, work: 1MI, memory: 6GB", "streams: [{from: camera, to: detect}, {from: detect, to: count}]"), "1MB", "6GB", 1) +
				strings.Replace(application("b", "50ms", "work: 4MI", ""), "1MB", "6GB", 1),
			start: []placement.Assignment{on("a", "detect", "rack"), on("a", "count", "cloud"), on("b", "detect", "pole")},
		},
		{
			name: "a lost replica with no room holds up nothing", changes: fail, want: []string{"10s b to cloud"},
			applications: application("a", "50ms", "work: 4MI, replicas: 3, apart: detectors", "") + application("b", "50ms", "work: 4MI", ""),
			start:        []placement.Assignment{on("a", "detect#1", "pole"), on("a", "detect#2", "rack"), on("a", "detect#3", "cloud"), on("b", "detect", "pole")},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			world, err := scenario.Read(strings.NewReader(fmt.Sprintf(street, tt.pole, tt.rack, tt.cloud, tt.applications)))
			if err != nil {
				t.Fatal(err)
			}
			p, err := world.Problem(&placement.Options{SwitchOffEmptyHosts: true})
			if err != nil {
				t.Fatal(err)
			}
			h, err := simulate.Play(t.Context(), p, tt.start, &simulate.Timeline{
				Duration: 130 * time.Second, Changes: tt.changes, Controller: settingKeeper{t, tt.start[0].Setting},
			})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tt.want, summary(h)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// A settingKeeper is a Replacer that must give every operator one setting.
type settingKeeper struct {
	t    *testing.T
	want placement.Setting
}

func (k settingKeeper) Control(ctx context.Context, seen simulate.Observation) ([]placement.Assignment, error) {
	next, err := control.Replacer{}.Control(ctx, seen)
	for _, a := range next {
		if a.Setting != k.want {
			k.t.Errorf("%v has the setting %v, want %v", a, a.Setting, k.want)
		}
	}
	return next, err
}
