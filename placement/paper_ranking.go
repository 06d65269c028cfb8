package placement

import "math"

// Normalize is the min-max normalization of Equation 13: 0 at least, 1 at most,
// and 0 if the two are equal. 20 between 10 and 50 gives 0.25.
func Normalize[T ~int64 | ~float64](value, least, most T) float64 {
	if least == most {
		return 0
	}
	return float64(value-least) / float64(most-least)
}

// A span is the least and the most of the values that it has included.
type span struct{ least, most float64 }

func emptySpan() span { return span{math.Inf(1), math.Inf(-1)} }

// include passes over an endless value, beside which all others would be alike.
func (s *span) include(value float64) {
	if value < s.least {
		s.least = value
	}
	if value > s.most && value <= math.MaxFloat64 {
		s.most = value
	}
}

func (s span) normalize(value float64) float64 {
	if value > math.MaxFloat64 {
		return value
	}
	return Normalize(value, s.least, max(s.least, s.most))
}

// Costs that differ by no more than this are tied.
const tie = 1e-9

// A ranking finds the candidate of least cost. A tie goes to the earlier, that
// is the lesser, candidate, whatever the order in which they are offered.
type ranking[Candidate ~int] struct {
	least  float64
	offers []offer[Candidate] // those that tied with the least cost when made
}

type offer[Candidate ~int] struct {
	candidate Candidate
	cost      float64
}

func (r *ranking[Candidate]) reset() { r.least, r.offers = math.Inf(1), r.offers[:0] }

// rulesOut reports whether a candidate that costs at least this much cannot win.
func (r *ranking[Candidate]) rulesOut(cost float64) bool { return cost > r.least+tie }

func (r *ranking[Candidate]) offer(candidate Candidate, cost float64) {
	if !r.rulesOut(cost) {
		r.least, r.offers = min(r.least, cost), append(r.offers, offer[Candidate]{candidate, cost})
	}
}

func (r *ranking[Candidate]) winner() (winner Candidate, found bool) {
	for _, o := range r.offers {
		if !r.rulesOut(o.cost) && (!found || o.candidate < winner) {
			winner, found = o.candidate, true
		}
	}
	return winner, found
}
