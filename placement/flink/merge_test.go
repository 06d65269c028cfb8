package flink_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/flink"
)

// designed is the job of [line] as someone has written it down, without the vertex of its source.
func designed() placement.Application {
	return placement.Chain("Test Job", 300*ms, placement.Source{Name: "camera", Switch: "gate", Rate: 80, EventSize: 500, Periodic: true},
		placement.Operator{Name: "Calc[2]", Work: 10, Memory: 5000, Replicas: placement.AutoReplicas, Batch: placement.Batch{Count: 4, Work: 8}},
		placement.Operator{Name: "calc-2-2", Work: 32, Replicas: 2, Apart: "sinks", Requires: map[string]string{"role": "db"}})
}

func merge(known placement.Application, options flink.Options) (*flink.Measurement, error) {
	options.Known = []placement.Application{{Name: "other"}, known}
	return flink.Read(strings.NewReader(answerAt(60, 60, line...)), strings.NewReader(answerAt(90, 90, line...)), &options)
}

func TestAMeasurementCorrectsWhatIsKnown(t *testing.T) {
	known, want := designed(), designed()
	want.Buffer, want.Sources[0].Rate = lineApplication.Buffer, 100
	want.Operators[0].Work, want.Operators[0].Selectivity, want.Operators[0].SizeRatio = 18, 0.25, 0.2 // 2 MI of the 20 are the batch's.
	want.Operators = append(want.Operators, lineApplication.Operators[0])
	want.Streams = []placement.Stream{
		{From: "camera", To: "source-in", Buffer: &placement.Buffer{}}, {From: "source-in", To: "Calc[2]"}, {From: "Calc[2]", To: "calc-2-2"},
	}
	m, err := merge(known, flink.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, m.Application) + cmp.Diff(designed(), known) + cmp.Diff([]string{
		"camera: rate 80 → 100", "Calc[2]: work 10 → 18", "Calc[2]: selectivity unset → 0.25", "Calc[2]: size_ratio unset → 0.2",
		`Test Job: ["source-in"] added`, "camera to Calc[2]: removed, since the job has no such stream",
		"Test Job: buffer unset → 100ms", "Test Job: in_step unset → true",
	}, m.Changes); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if again, err := merge(m.Application, flink.Options{}); err != nil || again.Changes != nil || !cmp.Equal(again.Application, want) {
		t.Errorf("measuring again gives %+v, %v", again, err)
	}
}

func TestWhatCannotBeMeasuredStays(t *testing.T) {
	m, err := merge(designed(), flink.Options{})
	if err != nil {
		t.Fatal(err)
	}
	known := m.Application
	known.Buffer.Every, known.Operators[0].Accelerator, known.Operators[0].Work, known.Operators[1].Selectivity = 30*ms, "t4", 3, 0.5
	known.Operators = append(known.Operators, placement.Operator{Name: "alarm", Work: 1})
	known.Streams = append(known.Streams, placement.Stream{From: "calc-2-2", To: "alarm"}, placement.Stream{From: "calc-2-2", To: "camera"})
	if m, err = merge(known, flink.Options{}); err != nil || !cmp.Equal(m.Application, known) {
		t.Fatalf("got %+v, %v", m, err)
	}
	wantNotes(t, m, `["alarm"] stay as they are`, "Calc[2] keeps its work", "Calc[2] keeps its replicas")

	timeout := 20 * ms
	m, err = merge(known, flink.Options{SLA: time.Minute, BufferTimeout: &timeout, Spread: 0.5})
	if err != nil || m.Application.SLA != time.Minute || m.Application.Buffer.Every != timeout || m.Application.Operators[1].Spread != 0.5 {
		t.Errorf("with options, got %+v, %v", m, err)
	}

	known.Operators[1].Name, known.Streams[2].To, known.Streams = "store", "store", known.Streams[:3]
	_, err = merge(known, flink.Options{})
	wantError(t, err, `the job has ["calc-2-2"] where the application "Test Job" has ["store"]`)
}
