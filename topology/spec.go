package topology

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgesched/edgesched/power"
)

// A Spec describes a network by names. Order matters: it gives the IDs, and it
// breaks ties between routes and between hosts. To save one, use package
// placement/scenario; encoding/json would lose its power curves.
type Spec struct {
	Switches []Switch
	Links    []Link
	Hosts    []Host

	_ struct{}
}

// A Switch is a node of the network.
type Switch struct {
	Name string
	X, Y float64 // for maps and for siting; routes ignore them

	_ struct{}
}

// A Link joins two different switches, in both directions. Links may be parallel.
type Link struct {
	From, To  string
	Delay     time.Duration // from 0 to one hour
	Bandwidth BitRate
	// ReverseBandwidth is that from To to From. Zero means Bandwidth.
	ReverseBandwidth BitRate
	Energy           BitEnergy // spent on each bit that the link is offered; at most 1 J/bit
	// Fee is paid for each byte from From to To, and ReverseFee for each the other way.
	Fee, ReverseFee Fee

	_ struct{}
}

// A Host is a server attached to a switch. A switch may have several.
type Host struct {
	Name   string
	Switch string
	Kind   string // an optional label, such as the server model
	CPU    MIPS   // at most 10^9
	Memory Bytes
	Power  power.Model
	// Cores split CPU equally, and an operator runs on one at a time. Zero means 1.
	// A host has at most 10,000 of them, 1,000 labels and 1,000 kinds of resource.
	Cores     int
	Labels    map[string]string // which operators may require
	Resources map[string]int    // countable things that operators take, such as licenses; each from 0 to 10^9
	// Price puts the host on offer: it is paid while the host holds an operator, and an
	// empty one draws nothing. A host without a price is owned.
	Price Price
	// Bought makes a host with a Price count as owned, and keeps that price on the bill, as for a spare.
	Bought bool
	// Accelerators are its GPUs and the like, each of another kind.
	Accelerators []Accelerator

	_ struct{}
}

// An Accelerator is a host's cards of one kind. Together they work as a host of Count
// cores does, each of [AcceleratorSpeed]. They are bought, switched on and lost with their host.
type Accelerator struct {
	Kind   string
	Count  int         // zero means 1
	Memory Bytes       // of all Count together
	Power  power.Model // of all Count together; it adds to the host's

	_ struct{}
}

// AcceleratorSpeed makes one million instructions a millisecond, so 8 ms on an accelerator are a work of 8.
const AcceleratorSpeed MIPS = 1000

func (h Host) clone() Host {
	h.Labels, h.Resources, h.Accelerators = maps.Clone(h.Labels), maps.Clone(h.Resources), slices.Clone(h.Accelerators)
	return h
}

// MaxPower returns what the host draws, with its accelerators, at full load.
func (h Host) MaxPower() power.Watts {
	watts := h.Power.Power(1)
	for _, a := range h.Accelerators {
		watts += a.Power.Power(1)
	}
	return watts
}

// Within these limits no sum of delays, loads, watts or money overflows.
const (
	maxSwitches   = 2_000_000
	maxLinks      = 20_000_000
	maxDelay      = time.Hour
	maxCPU        = MIPS(1e9)
	maxTotalPower = power.Watts(1e9)
	maxTotalPrice = Price(1e6)
	maxEnergy     = BitEnergy(1)
	maxCores      = 10_000
	maxNames      = 1_000 // of labels, resources or accelerators
	maxFee        = Fee(1e6)
	maxResource   = 1_000_000_000
)

// validate indexes the names and reports every mistake in the spec.
func (t *Topology) validate() error {
	spec := t.spec
	switch {
	case len(spec.Switches) == 0:
		return errors.New("the network has no switches")
	case len(spec.Switches) > maxSwitches:
		return fmt.Errorf("the network has %d switches; the limit is %d", len(spec.Switches), maxSwitches)
	case len(spec.Links) > maxLinks:
		return fmt.Errorf("the network has %d links; the limit is %d", len(spec.Links), maxLinks)
	}
	var all []error
	for i, s := range spec.Switches {
		for _, fault := range t.switchFaults(SwitchID(i), s) {
			all = append(all, fmt.Errorf("switch %s: %w", label(s.Name, i), errors.New(fault)))
		}
	}
	for i, l := range spec.Links {
		for _, fault := range t.linkFaults(l) {
			all = append(all, fmt.Errorf("link #%d (%q to %q): %w", i+1, l.From, l.To, errors.New(fault)))
		}
	}
	var total power.Watts
	var price Price
	for i, h := range spec.Hosts {
		faults := t.hostFaults(HostID(i), h)
		for _, fault := range faults {
			all = append(all, fmt.Errorf("host %s: %w", label(h.Name, i), errors.New(fault)))
		}
		if faults == nil {
			total += h.MaxPower()
			price += h.Price
		}
	}
	if total > maxTotalPower {
		all = append(all, fmt.Errorf("the hosts draw %g W at full load; the limit is %g W", total, maxTotalPower))
	}
	if price >= maxTotalPrice {
		all = append(all, fmt.Errorf("the hosts cost %g/h together; they must stay below %v", price, maxTotalPrice))
	}
	return errors.Join(all...)
}

func label(name string, index int) string {
	if name == "" {
		return fmt.Sprintf("#%d", index+1)
	}
	return fmt.Sprintf("%q", name)
}

// register gives a name its ID, unless the name is at fault.
func register[ID ~int](ids map[string]ID, name string, id ID) (faults []string) {
	if name == "" {
		return []string{"it has no name"}
	}
	if _, taken := ids[name]; taken {
		return []string{"the name is used twice"}
	}
	ids[name] = id
	return nil
}

func (t *Topology) switchFaults(id SwitchID, s Switch) []string {
	faults := register(t.switchIDs, s.Name, id)
	if !(math.Abs(s.X) <= math.MaxFloat64 && math.Abs(s.Y) <= math.MaxFloat64) {
		faults = append(faults, fmt.Sprintf("position (%v, %v) is not finite", s.X, s.Y))
	}
	return faults
}

func (t *Topology) linkFaults(l Link) (faults []string) {
	for _, end := range []string{l.From, l.To} {
		if _, known := t.switchIDs[end]; !known {
			faults = append(faults, fmt.Sprintf("unknown switch %q", end))
		}
	}
	if l.From == l.To {
		faults = append(faults, "it joins a switch to itself")
	}
	if l.Delay < 0 || l.Delay > maxDelay {
		faults = append(faults, fmt.Sprintf("delay %v is not between 0 and %v", l.Delay, maxDelay))
	}
	if !(l.Bandwidth > 0 && l.Bandwidth <= math.MaxFloat64) {
		faults = append(faults, fmt.Sprintf("bandwidth %v is not positive and finite", l.Bandwidth))
	}
	if !(l.ReverseBandwidth >= 0 && l.ReverseBandwidth <= math.MaxFloat64) {
		faults = append(faults, fmt.Sprintf("reverse bandwidth %v is negative or not finite", l.ReverseBandwidth))
	}
	if !(l.Energy >= 0 && l.Energy <= maxEnergy) {
		faults = append(faults, fmt.Sprintf("energy %g J/bit is not between 0 and %g J/bit", l.Energy, maxEnergy))
	}
	for _, fee := range []Fee{l.Fee, l.ReverseFee} {
		if !(fee >= 0 && fee <= maxFee) {
			faults = append(faults, fmt.Sprintf("a fee of %g for each GB is not between 0 and %g", float64(fee), float64(maxFee)))
		}
	}
	return faults
}

func (t *Topology) hostFaults(id HostID, h Host) []string {
	faults := register(t.hostIDs, h.Name, id)
	if _, known := t.switchIDs[h.Switch]; !known {
		faults = append(faults, fmt.Sprintf("unknown switch %q", h.Switch))
	}
	if !(h.CPU > 0 && h.CPU <= maxCPU) {
		faults = append(faults, fmt.Sprintf("CPU %g MIPS is not positive and at most %g", h.CPU, maxCPU))
	}
	if h.Memory <= 0 {
		faults = append(faults, fmt.Sprintf("memory %v is not positive", h.Memory))
	}
	if h.Cores < 0 || h.Cores > maxCores {
		faults = append(faults, fmt.Sprintf("%d cores are not between 1 and %d", h.Cores, maxCores))
	}
	if !(h.Price >= 0 && h.Price <= math.MaxFloat64) {
		faults = append(faults, fmt.Sprintf("price %v is negative or not finite", h.Price))
	}
	faults = append(faults, nameFaults("label", h.Labels)...)
	faults = append(faults, nameFaults("resource", h.Resources)...)
	for _, name := range slices.Sorted(maps.Keys(h.Resources)) {
		if count := h.Resources[name]; count < 0 || count > maxResource {
			faults = append(faults, fmt.Sprintf("resource %q: %d is not between 0 and %d", name, count, maxResource))
		}
	}
	return slices.Concat(faults, powerFaults(h.Power), acceleratorFaults(h.Accelerators))
}

func acceleratorFaults(all []Accelerator) (faults []string) {
	if len(all) > maxNames {
		return []string{fmt.Sprintf("it has more than %d kinds of accelerator", maxNames)}
	}
	for i, a := range all {
		own := powerFaults(a.Power)
		if a.Kind == "" {
			own = append(own, "it has no kind")
		} else if slices.ContainsFunc(all[:i], func(earlier Accelerator) bool { return earlier.Kind == a.Kind }) {
			own = append(own, "it is given twice; give it once, with a count")
		}
		if a.Count < 0 || a.Count > maxCores {
			own = append(own, fmt.Sprintf("a count of %d is not between 1 and %d", a.Count, maxCores))
		}
		if a.Memory <= 0 {
			own = append(own, fmt.Sprintf("memory %v is not positive", a.Memory))
		}
		for _, fault := range own {
			faults = append(faults, fmt.Sprintf("accelerator %s: %s", label(a.Kind, i), fault))
		}
	}
	return faults
}

func powerFaults(model power.Model) []string {
	if model == nil {
		return []string{"it has no power model"}
	}
	if idle, full := model.Power(0), model.Power(1); !(idle >= 0 && idle <= full && full <= math.MaxFloat64) {
		return []string{fmt.Sprintf("power is %g W idle and %g W at full load; want finite values with 0 ≤ idle ≤ full", idle, full)}
	}
	return nil
}

func nameFaults[V string | int](what string, m map[string]V) []string {
	if _, nameless := m[""]; nameless {
		return []string{"a " + what + " has no name"}
	}
	if len(m) > maxNames {
		return []string{fmt.Sprintf("it has more than %d %ss", maxNames, what)}
	}
	return nil
}
