package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/placement/plan"
)

func (s *summary) addBill(b plan.Bill) {
	s.Purchases = table{Title: "What to buy, and its rent a month", Rows: s.purchases(b)}
	s.Bill.Title = "The bill for a month (estimated)"
	electricity := monthly(b.Electricity).String()
	if b.Electricity == 0 && b.Power > 0 {
		electricity = "no price given"
	}
	drawn := watts(b.Power)
	if b.IdlePower > 0 {
		drawn += fmt.Sprintf(", with %s for %s left on", watts(b.IdlePower), count(b.IdleHosts, "unused host"))
	}
	s.Bill.add("rent", monthly(b.Rent).String())
	s.Bill.add("electricity for "+drawn, electricity)
	s.Bill.add("fees for traffic", monthly(b.Fees).String())
	s.Bill.add("total", total(b).String())

	size := count(len(s.plan.Hosts), "host")
	if len(b.Spares) > 0 {
		size += " and " + count(len(b.Spares), "spare")
	}
	cost := fact{total(b).String() + " a month", fmt.Sprintf("for %s, %s (estimated).", size, watts(b.Power)), false}
	if b.Cost() == 0 { // That need not make it free.
		cost.Figure, cost.Meaning = size+", "+watts(b.Power), "(estimated), none of it with a price."
	}
	s.Facts = append(s.Facts, cost)
}

// total adds up the amounts as they are printed, so that the reader's sum is the same.
func total(b plan.Bill) cents { return monthly(b.Rent) + monthly(b.Electricity) + monthly(b.Fees) }

// purchases has a row for the hosts of each kind, and others for its spares and for those that are owned.
func (s *summary) purchases(b plan.Bill) (rows []row) {
	role := func(name string) string {
		if host, listed := s.network[name]; listed && host.Price == 0 {
			return " (owned)"
		} else if slices.Contains(b.Spares, name) {
			return " (spare)"
		}
		return ""
	}
	for _, kind := range b.Kinds {
		for _, names := range groupBy(kind.Hosts, role) {
			rent := kind.Rent
			for _, other := range filter(kind.Hosts, func(name string) bool { return role(name) != role(names[0]) }) {
				rent -= s.network[other].Price
			}
			item := fmt.Sprintf("%d × %s%s", len(names), cmp.Or(kind.Name, "host"), role(names[0]))
			rows = append(rows, row{Cells: []string{item, monthly(rent).String(), list(12, names)}})
		}
	}
	return rows
}

func (s *summary) addAlternatives() {
	s.Alternatives.Title = "Alternatives, and their bills for a month"
	s.addAlternative("To bear "+percent(plan.Growth)+" more load", s.plan.MoreLoad)
	s.addAlternative("To survive the loss of any one host", s.plan.Surviving, s.exceptions()...)
	for _, saving := range s.plan.Savings {
		how := "if you " + saving.Change + ". Headroom and failures would then differ."
		s.Facts = append(s.Facts, fact{monthly(-saving.Cost).String() + " a month could be saved", how, false})
	}
}

func (s *summary) addAlternative(purpose string, a *plan.Alternative, exceptions ...string) {
	if a == nil {
		return
	}
	r := row{Cells: []string{purpose, "none found"}, Warning: true}
	if a.Holds {
		hosts := list(6, each(s.purchases(a.Bill), func(r row) string { return r.Cells[0] }))
		how := fmt.Sprintf("%+.2f against this plan, with %s; %s.", (total(a.Bill)-total(s.plan.Bill))/100, hosts, watts(a.Bill.Power))
		r = row{Cells: []string{purpose, total(a.Bill).String()}, Notes: append([]string{how}, exceptions...), Warning: len(exceptions) > 0}
	}
	s.Alternatives.Rows = append(s.Alternatives.Rows, r)
}
