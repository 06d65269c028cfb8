package latency_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/topology"
)

func ExampleQueueing() {
	// Poisson arrivals keep an operator of 10 ms busy for 80% of the time.
	wait := latency.Queueing{}.Wait(latency.Queue{Own: latency.Traffic{Utilization: 0.8, Service: 0.010, Burstiness: 1}})
	fmt.Printf("%.0f ms on average, %.0f ms at the 99th percentile\n", 1000*wait.Mean, 1000*wait.Quantile(2.326))
	// Output: 20 ms on average, 107 ms at the 99th percentile
}

func TestPoissonWaitsAreThoseOfPollaczekKhinchineAndTakacs(t *testing.T) {
	for _, test := range [][2]latency.Traffic{
		{{Utilization: 0.5, Service: 0.01, Burstiness: 1}},
		{{Utilization: 0.1, Service: 0.001, Burstiness: 1}, {Utilization: 0.8, Service: 0.02, Burstiness: 1}},
		{{Burstiness: 1}, {Utilization: 0.3, Service: 2, Burstiness: 1}},
	} {
		idle, second, third := 1.0, 0.0, 0.0 // the moments of the service time, times the rate
		for _, traffic := range test {
			u, s := traffic.Utilization, float64(traffic.Service)
			idle, second, third = idle-u, second+u*s, third+u*s*s
		}
		mean := second / (2 * idle)
		variance := mean*mean + third/(3*idle)
		got := latency.Queueing{}.Wait(latency.Queue{Own: test[0], Others: test[1]})
		if math.Abs(float64(got.Mean)/mean-1) > 1e-12 || math.Abs(got.Variance/variance-1) > 1e-12 {
			t.Errorf("%+v: got %+v; want %v and %v", test, got, mean, variance)
		}
	}
}

func TestQuantile(t *testing.T) {
	const z99 = 2.3263
	if got := (latency.Wait{Mean: 1, Variance: 1}).Quantile(z99); math.Abs(float64(got)/math.Log(100)-1) > 0.01 {
		t.Errorf("the 99th percentile of an exponential wait is %v means", got)
	}
	for _, w := range []latency.Wait{{}, {Mean: 3}, {Mean: latency.Seconds(math.Inf(1)), Variance: math.NaN()}} {
		if got := w.Quantile(z99); got != w.Mean {
			t.Errorf("%+v has the quantile %v", w, got)
		}
	}
}

func TestSharingCoresCanOverloadAnOperator(t *testing.T) {
	// Which of these keep up is from a simulation; see TestCrowdedOperators in package simulate.
	for _, tt := range []struct {
		cores        int
		own, each    float64
		rivals       int
		wantToKeepUp bool
	}{
		{2, 0.95, 0.45, 2, false}, {2, 0.8, 0.45, 2, true}, {2, 0.8, 0.11, 10, false}, {2, 0.5, 0.13, 10, true}, {1, 0.8, 0.019, 10, true},
	} {
		rivals := float64(tt.rivals)
		task := latency.Task{
			Rate: tt.own, Work: 1, CPU: topology.MIPS(tt.cores), Load: topology.MIPS(tt.own + rivals*tt.each),
			Tenants: tt.rivals + 1, Cores: tt.cores, SquaredLoad: tt.own*tt.own + rivals*tt.each*tt.each,
		}
		if busy := task.Rate * float64(latency.Queueing{}.Processing(task)); busy < 1 != tt.wantToKeepUp {
			t.Errorf("%+v: it is busy for %v of the time", tt, busy)
		}
	}
}

func TestProcessingLiesBetweenACoreAndAnEqualShare(t *testing.T) {
	for _, cores := range []int{1, 2, 8} {
		for tenants := 1; tenants <= 12; tenants++ {
			for _, load := range []float64{0, 0.3, 0.999} {
				own := min(0.999, load*float64(cores)/float64(tenants))
				got := latency.Queueing{}.Processing(latency.Task{
					Rate: own, Work: 1, CPU: topology.MIPS(cores), Load: topology.MIPS(own * float64(tenants)),
					Tenants: tenants, Cores: cores, SquaredLoad: own * own * float64(tenants),
				})
				if most := max(1, float64(tenants)/float64(cores)); !(got >= 1 && float64(got) <= most) || (got > 1) != (most > 1 && load > 0) {
					t.Errorf("%d tenants on %d cores at %v take %v", tenants, cores, load, got)
				}
			}
		}
	}
}
