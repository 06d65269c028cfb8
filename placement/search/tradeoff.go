package search

import (
	"context"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/power"
)

const (
	maxPoints   = 64
	maxPolished = 16
)

// violationPrices lead the search along the curve. They are in units of what
// one operator draws.
var violationPrices = []float64{16, 8, 4, 2, 1, 0.3, 1e-6}

// TradeOff returns the least power found for each number of violations, by
// rising violations and falling power. A number that saves nothing over a
// smaller one is left out, and of a curve with over 64 points, 64 are returned,
// evenly spread. It ignores ViolationPrice, and takes up to about nine times as
// many steps as Place. If ctx ends, it returns the curve so far.
func (pl Placer) TradeOff(ctx context.Context, p *placement.Problem) ([]*placement.Result, error) {
	if p == nil {
		return nil, errNoProblem
	}
	pl.ViolationPrice = 0
	j, err := pl.newJob(placement.NewState(p))
	if err != nil {
		return nil, err
	}
	j.curve = curve{}
	best, err := j.run(ctx)
	if err != nil {
		return nil, err
	}
	for _, price := range violationPrices {
		j.violationPrice = power.Watts(price * j.wattUnit)
		j.improve(ctx, best, j.steps/2, rounds)
	}
	j.violationPrice = 0
	if points := j.curve.front(); len(points) <= maxPolished {
		for _, point := range points {
			j.polish(ctx, point, best.state)
		}
	}

	points := j.curve.front()
	results := make([]*placement.Result, min(len(points), maxPoints))
	for i := range results {
		points[i*(len(points)-1)/max(1, len(results)-1)].layout.applyTo(best.state)
		if results[i], err = best.state.Result(); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// polish gives up the SLAs that a point breaks, and looks for less power within
// the others. No price leads to a point that lies above its neighbors' chord.
func (j *job) polish(ctx context.Context, from point, s *placement.State) {
	if ctx.Err() != nil {
		return
	}
	from.layout.applyTo(s)
	j.freeViolations = from.Violations
	for app := range j.p.Applications() {
		j.waived[app] = s.Latency(app) > j.p.SLA(app)
	}
	j.improve(ctx, j.solution(s), j.steps/4, rounds)
}

// A curve holds the least power seen for each number of violations.
type curve map[int]point

type point struct {
	placement.Score
	layout layout
}

func (c curve) offer(s *solution) {
	if known, ok := c[s.grade.Violations]; !ok || s.grade.Power < known.Power {
		c[s.grade.Violations] = point{s.grade.Score, layoutOf(s.state)}
	}
}

// front returns the points that no other beats on both counts.
func (c curve) front() (points []point) {
	for _, violations := range slices.Sorted(maps.Keys(c)) {
		if p := c[violations]; points == nil || p.Power < points[len(points)-1].Power-powerTolerance {
			points = append(points, p)
		}
	}
	return points
}
