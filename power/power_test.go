package power_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/power"
)

func Example() {
	host := power.Linear{Idle: 45, Max: 276}
	fmt.Println(host.Power(power.Utilization(1500.0, 3000.0)))
	// Output: 160.5W
}

func ExampleNewTable() {
	measured, err := power.NewTable(
		power.Point{Utilization: 0, Power: 50},
		power.Point{Utilization: 0.5, Power: 150},
		power.Point{Utilization: 1, Power: 200},
	)
	if err != nil {
		panic(err)
	}
	fmt.Println(measured.Power(0.75))
	// Output: 175W
}

func TestCurves(t *testing.T) {
	table, err := power.NewTable(power.Point{Utilization: 1, Power: 180}, power.Point{Power: 20}, power.Point{Utilization: 0.25, Power: 120})
	if err != nil {
		t.Fatal(err)
	}
	for model, half := range map[power.Model]power.Watts{
		power.Linear{Idle: 20, Max: 180}: 100,
		power.Square{Idle: 20, Max: 180}: 60,
		power.Cubic{Idle: 20, Max: 180}:  40,
		table:                            140,
	} {
		got := []power.Watts{model.Power(0), model.Power(0.5), model.Power(1)}
		if diff := cmp.Diff([]power.Watts{20, half, 180}, got); diff != "" {
			t.Errorf("%T at 0, 0.5 and 1 (-want +got):\n%s", model, diff)
		}
	}
	if got := table.Points()[1]; got.Utilization != 0.25 {
		t.Errorf("Points are not sorted: the second is %v", got)
	}
}

func TestNewTableRefuses(t *testing.T) {
	idle, full := power.Point{Power: 10}, power.Point{Utilization: 1, Power: 20}
	for _, test := range []struct {
		points []power.Point
		want   string
	}{
		{nil, "needs a point"},
		{[]power.Point{idle}, "needs a point"},
		{[]power.Point{full}, "needs a point"},
		{[]power.Point{idle, full, idle}, "utilization 0 is given twice"},
		{[]power.Point{idle, {Utilization: 100, Power: 20}}, "point 2: utilization 100"},
		{[]power.Point{idle, {Utilization: math.NaN()}, full}, "point 2: utilization NaN"},
		{[]power.Point{{Power: -1}, full}, "point 1: power -1W"},
		{[]power.Point{idle, {Utilization: 1, Power: power.Watts(math.Inf(1))}}, "point 2: power"},
	} {
		if _, err := power.NewTable(test.points...); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("NewTable(%v) = %v; want %q", test.points, err, test.want)
		}
	}
}
