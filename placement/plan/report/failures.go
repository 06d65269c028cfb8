package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/placement/search"
)

// failures returns the table of the losses of hosts, or of links, and adds the fact that sums it up.
// Those with the same outcome share a row.
func (s *summary) failures(kind placement.QueueKind) table {
	t := table{Title: fmt.Sprintf("If one %s fails (simulated)", kind), Columns: []string{string(kind), "it breaks", "and then"}, Brief: 10}
	planned := s.plan.SurviveHost && kind == placement.HostQueue
	if planned {
		t.Brief = 0 // Whoever runs the system needs each one.
	}
	all := filter(s.plan.Failures, func(f plan.Failure) bool { return f.Kind == kind })
	slices.SortStableFunc(all, func(a, b plan.Failure) int {
		return cmp.Or(len(b.Unmended)-len(a.Unmended), len(b.Breaks)-len(a.Breaks))
	})
	for _, same := range groupBy(all, func(f plan.Failure) string { return fmt.Sprint(outcome(f), s.recovery(f)) }) {
		worst := slices.MaxFunc(same, func(a, b plan.Failure) int { return len(a.Breaks) - len(b.Breaks) })
		breaks := cmp.Or(list(1, worst.Breaks), "nothing")
		if len(same) > 1 && len(worst.Breaks) > 0 {
			breaks = "up to " + count(len(worst.Breaks), "application")
		}
		r := row{Cells: []string{list(1, each(same, failureName)), breaks, outcome(worst)}, Notes: s.recovery(worst), Warning: !worst.Mended()}
		if len(same) > 1 || len(worst.Breaks) > 2 {
			r.Details = each(same, func(f plan.Failure) string {
				return f.Name + " breaks " + cmp.Or(strings.Join(f.Breaks, ", "), "nothing")
			})
		}
		t.Rows = append(t.Rows, r)
	}
	if len(all) > 0 {
		s.Facts = append(s.Facts, s.failureFact(all, planned))
	}
	return t
}

func failureName(f plan.Failure) string { return f.Name }

func (s *summary) failureFact(all []plan.Failure, planned bool) fact {
	those := func(are func(plan.Failure) bool) int { return len(filter(all, are)) }
	kind, harmful := string(all[0].Kind), those(func(f plan.Failure) bool { return len(f.Breaks) > 0 })
	f := fact{"Any one " + kind + " may fail", "and nothing breaks.", false}
	switch {
	case harmful == 0:
	case planned && those(plan.Failure.Mended) == len(all):
		f.Meaning = "and restarting its work on the others mends what breaks."
	case planned && those(plan.Failure.Survived) == len(all):
		f = fact{"Not every host may fail.", "Restarting work on the others mends what breaks. " + s.exceptions()[0], true}
	default:
		f = fact{fmt.Sprintf("%d of %s", harmful, count(len(all), kind+" failure")), "would break an application", true}
		if n := those(plan.Failure.Mended) - (len(all) - harmful); n > 0 {
			f.Meaning += fmt.Sprintf("; moving work mends %d", n)
		}
		if n := those(func(f plan.Failure) bool { return len(f.Needs) > 0 && len(f.Stranded) == 0 }); n > 0 {
			f.Meaning += fmt.Sprintf("; buying more hosts would mend %d", n)
		}
		f.Meaning += "."
	}
	if n := those(func(f plan.Failure) bool { return !f.Simulated }); n > 0 {
		f.Meaning += fmt.Sprintf(" Not simulated, but estimated: %d.", n)
	}
	return f
}

// exceptions names the applications that no spare can save, if there are any.
func (s *summary) exceptions() []string {
	var apps, hosts []string
	for _, f := range filter(s.plan.Failures, func(f plan.Failure) bool { return len(f.Pinned) > 0 }) {
		apps, hosts = append(apps, f.Pinned...), append(hosts, f.Name)
	}
	if slices.Sort(apps); len(apps) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Except for %s: pinned to %s, and lost with it.", list(2, slices.Compact(apps)), list(2, hosts))}
}

// outcome says whether a failure can be mended. It says so without a condition only if the bill has all that it takes.
func outcome(f plan.Failure) string {
	var clauses []string
	if len(f.Pinned) > 0 {
		clauses = append(clauses, "not mended for "+list(1, f.Pinned)+", pinned to it")
	}
	if n := len(f.Stranded) - len(f.Pinned); n > 0 {
		clauses = append(clauses, count(n, "application")+" cannot run without it")
	}
	rest := ""
	if len(f.Stranded) > 0 {
		rest = "the rest "
	}
	switch {
	case len(f.Needs) > 0:
		offers := each(f.Needs, func(o plan.Offer) string {
			return fmt.Sprintf("%s is bought, for %v a month", o.Host, monthly(o.Price))
		})
		clauses = append(clauses, rest+"mended only if "+strings.Join(offers, ", and "))
	case len(f.Unmended) > len(f.Stranded):
		clauses = append(clauses, "not mended: moving work leaves "+count(len(f.Unmended), "application")+" broken")
	case len(f.Breaks) > len(f.Stranded):
		clauses = append(clauses, rest+"mended by moving work, with nothing more to buy")
	}
	if !f.Simulated {
		clauses = append(clauses, "estimated, not simulated")
	}
	return strings.Join(clauses, "; ")
}

// recovery says which replicas take over and which operators start where after the loss of a host, if that mends all that can be.
func (s *summary) recovery(f plan.Failure) (lines []string) {
	if f.Kind != placement.HostQueue || len(f.Unmended) > len(f.Stranded) {
		return nil
	}
	for _, lost := range groupBy(f.TakenOver, func(replica string) string { return s.survivors(f, replica) }) {
		lines = append(lines, fmt.Sprintf("The replicas on %s take over from %s.", s.survivors(f, lost[0]), list(3, lost)))
	}
	owner := func(m search.Move) string { return m.Application }
	for _, there := range groupBy(f.Restarts, func(m search.Move) string { return m.To }) {
		// Operators that start there for the same applications are named together.
		byOperator := groupBy(there, func(m search.Move) string { return m.Operator })
		phrases := each(groupBy(byOperator, func(moves []search.Move) string { return fmt.Sprint(each(moves, owner)) }), func(same [][]search.Move) string {
			return list(6, each(same, func(moves []search.Move) string { return moves[0].Operator })) + " of " + list(3, each(same[0], owner))
		})
		lines = append(lines, fmt.Sprintf("Start on %s: %s.", there[0].To, strings.Join(phrases, "; ")))
	}
	return lines
}

// survivors names the hosts of the other replicas of one that is lost, such as "cam/detect#2".
func (s *summary) survivors(f plan.Failure, lost string) string {
	var hosts []string
	for _, app := range s.plan.Applications {
		operator, own := strings.CutPrefix(lost, app.Name+"/")
		for _, a := range app.Assignments {
			if own && declared(a.Operator) == declared(operator) && a.Host != f.Name && !slices.Contains(f.TakenOver, app.Name+"/"+a.Operator) {
				hosts = append(hosts, a.Host)
			}
		}
	}
	slices.Sort(hosts)
	return cmp.Or(list(4, slices.Compact(hosts)), "other hosts")
}
