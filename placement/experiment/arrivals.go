package experiment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/simulate"
)

// admissions count the applications that got hosts, and those that did not.
type admissions struct{ admitted, rejected int }

// ifAny is NaN if no application asked for admission.
func (a admissions) ifAny(value float64) float64 {
	if a == (admissions{}) {
		return math.NaN()
	}
	return value
}

func (a admissions) acceptance() float64 { return float64(a.admitted) / float64(a.admitted+a.rejected) }

// An arrivalCounter stands between a play and its controller, which may be nil. An arrival counts
// as rejected until the controller has given all of its operators hosts.
type arrivalCounter struct {
	controller simulate.Controller
	admissions
	before  *placement.Problem
	waiting []map[string]bool // for each step, the arrivals that had no hosts yet
}

func (c *arrivalCounter) Control(ctx context.Context, seen simulate.Observation) (next []placement.Assignment, err error) {
	if c.controller != nil {
		if next, err = c.controller.Control(ctx, seen); err != nil {
			return nil, err
		}
	}
	placed := next
	if next == nil {
		placed = seen.Assignments
	}
	s, waited, waiting := seen.Problem.Carry(placed), c.waiting[len(c.waiting)-1], map[string]bool{}
	for app := range s.Problem().Applications() {
		name := s.Problem().Name(app)
		if _, known := c.before.FindApplication(name); !known {
			c.rejected, waited[name] = c.rejected+1, true
		} else if !waited[name] {
			continue
		}
		if waiting[name] = s.Problem().Down(app) != nil || len(slices.Collect(s.Unplaced(app))) > 0; !waiting[name] {
			c.admitted, c.rejected = c.admitted+1, c.rejected-1
		}
	}
	c.before, c.waiting = seen.Problem, append(c.waiting, waiting)
	return next, nil
}

// admittedOnly sums up a history as it does itself, but without the arrivals that had no hosts.
func (c *arrivalCounter) admittedOnly(h *simulate.History) (held float64, lost int64) {
	judged := 0.0
	for i, step := range h.Steps {
		for _, app := range step.Applications {
			if c.waiting[i][app.Name] {
				continue
			}
			if lost += app.Lost; app.Verdict != placement.Unknown {
				judged += (step.End - step.Start).Seconds()
			}
			if app.Verdict == placement.Held {
				held += (step.End - step.Start).Seconds()
			}
		}
	}
	return held / cmp.Or(judged, 1), lost
}
