package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/edgesched/edgesched/placement/plan"
)

// street keeps its SLA up to 60% more events, or 20% more events and work.
const street = `
version: 3
switches: [{name: pole}]
hosts:
  - {name: box, switch: pole, cpu: 1000MIPS, memory: 8GB, power: {idle: 10W, max: 50W}}
  - {name: spare, switch: pole, cpu: 1000MIPS, memory: 8GB, power: {idle: 20W, max: 90W}}
applications:
  - name: cam
    sla: 30ms
    sources: [{name: camera, switch: pole, rate: 50/s, event_size: 1kB}]
    operators: [{name: detect, work: 10MI, memory: 1MB}]
`

func inFolderWith(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func execute(ctx context.Context, args string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(ctx, strings.Fields(args), &out, &errs)
	return status, out.String(), errs.String()
}

func TestCommands(t *testing.T) {
	inFolderWith(t, map[string]string{
		"street.yaml":  street,
		"renamed.yaml": strings.Replace(street, "name: box", "name: crate", 1),
		"margin.yaml":  street + "margin: {rate: 80%}\n",
		"huge.yaml":    strings.Replace(street, "1MB", "9GB", 1),
		"logged.yaml":  strings.Replace(street, "rate: 50/s", "trace: {file: log.csv, time: at_s}", 1),
		"log.csv":      "at_s\n0.5\n1.25\n3.5\n",
		"typo.yaml":    strings.Replace(street, "sla:", "slaa:", 1),
	})
	for _, step := range []struct {
		args   string
		status int
		want   string
	}{
		{"-o saved.json street.yaml -report page.html", 0, "The SLA holds."},
		{"street.yaml", 0, "1 host, 50 W"},
		{"street.yaml -switch-off", 0, "1 host, 30 W"},
		{"-check saved.json street.yaml", 0, "detect on box"},
		{"-check saved.json -margin 30% street.yaml", 3, "The SLA of cam is not kept."},
		{"-check saved.json renamed.yaml", 3, "detect is on box, which is gone"},
		{"-from saved.json -o saved.json renamed.yaml", 0, "cam/detect  box   crate"},
		{"-check saved.json renamed.yaml", 0, "detect on crate"},
		{"-placer lapse street.yaml", 0, "The SLA holds."},
		{"margin.yaml", 3, "rates 80% and work 0% higher"},
		{"street.yaml -margin rate=80%", 3, "rates 80% and work 0% higher"},
		{"margin.yaml -margin 0%", 0, "with no margin"},
		{"-example", 0, "Forty cameras"},
		{"-help", 0, "-switch-off"},

		{"absent.yaml", 1, "absent.yaml"},
		{"typo.yaml", 1, "typo.yaml: line 9"},
		{"huge.yaml -o never.json", 1, "cam/detect fits 0 of 2 hosts"},
		{"-check street.yaml street.yaml", 1, "street.yaml: "},
		{"street.yaml -report absent/page.html", 1, "absent/page.html"},
		{"street.yaml renamed.yaml", 2, "give one scenario"},
		{"-margin 10 street.yaml", 2, "such as 10%"},
		{"-placer best", 2, "choose from"},
		{"-o -json", 2, "want a path"},
		{"-check a -from b", 2, "not both"},
		{"-check a -o b", 2, "-from does"},
		{"-from a -placer lapse", 2, "places afresh"},
		{"-o ./street.yaml street.yaml", 2, "would overwrite an input"},
		{"-o log.csv logged.yaml", 2, "log.csv would overwrite an input"},
		{"-from saved.json -report saved.json street.yaml", 2, "would overwrite an input"},
		{"-o twice -report twice street.yaml", 2, "would overwrite another output"},
		{"-check saved.json -report saved.json", 2, "would overwrite an input"},
	} {
		status, stdout, stderr := execute(t.Context(), step.args)
		if status != step.status || !strings.Contains(stdout+stderr, step.want) {
			t.Errorf("plan %s exits with %d; want %d and %q in\n%s%s", step.args, status, step.status, step.want, stdout, stderr)
		}
	}
	if page, _ := os.ReadFile("page.html"); !strings.Contains(string(page), "Plan for street.yaml") {
		t.Errorf("the report is %q", page)
	}
	if _, err := os.Stat("never.json"); err == nil {
		t.Error("a failed run left a file")
	}
}

func TestJSONIsAllThatIsPrinted(t *testing.T) {
	inFolderWith(t, map[string]string{"street.yaml": street})
	_, stdout, _ := execute(t.Context(), "-json street.yaml")
	var got struct {
		Applications []struct{ Headroom float64 }
		Failures     []struct{ Mended bool }
	}
	err := json.Unmarshal([]byte(stdout), &got)
	if err != nil || len(got.Applications) != 1 || got.Applications[0].Headroom < 0.5 || len(got.Failures) != 1 || !got.Failures[0].Mended {
		t.Errorf("got the error %v from %s", err, stdout)
	}
}

// The benchmark of package plan plans the whole example.
func TestWithNoScenarioItTakesTheExampleFromAnywhere(t *testing.T) {
	inFolderWith(t, nil)
	s, err := (&config{}).readScenario()
	if err != nil || len(s.Applications) != 40 {
		t.Fatalf("the example has the error %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status, _, stderr := execute(ctx, ""); status != 1 || !strings.HasSuffix(stderr, "plan: interrupted\n") {
		t.Errorf("interrupted, it exits with %d and says %q", status, stderr)
	}
}

func TestOnlyLongWorkShowsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		update, stop := showProgress(&stderr)
		update(plan.Progress{Stage: "placing"})
		time.Sleep(time.Second)
		update(plan.Progress{Stage: "failures", Done: 2, Total: 9})
		time.Sleep(3 * time.Second)
		stop()
		if got := stderr.String(); got != "plan: 3 s: failures, 2 of 9\n" {
			t.Errorf("got %q", got)
		}
	})
}
