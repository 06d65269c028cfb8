// Package hardware lays out densely what a placement reads of its topology at every step.
package hardware

import (
	"cmp"
	"fmt"
	"math"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// Nowhere is the host of an operator that has none.
const Nowhere topology.HostID = -1

// MaxPower is the most that a host, or all links together, may draw.
const MaxPower power.Watts = 4e9

// A Network is immutable, so problems share it.
type Network struct {
	Top      *topology.Topology
	Queueing bool // hosts have cores, and streams take turns on a lane instead of splitting it
	Priced   bool // some host has a price, or some link a fee

	Hosts      []Host
	Processors int     // the hosts' and the accelerators'
	Classes    []*Host // one of each class
	split      bool    // some host does not reach some other

	Bandwidth      []topology.BitRate // by lane
	LeastBandwidth topology.BitRate
	Costs          []Cost // by lane; nil if no link has any
}

// A Cost is what it takes to send data along a lane.
type Cost struct {
	Energy topology.BitEnergy
	Fee    topology.Fee
}

// A Processor is a pool of cores with its memory: a host's own, or those of its accelerators of one kind.
type Processor struct {
	ID          int // for a host's own, that of the host
	CPU         topology.MIPS
	CPULimit    nano.N // the most that its operators may demand
	CoreLimit   nano.N // the MIPS that one operator can use
	MemoryLimit topology.Bytes
	Cores       int
	Power       power.Model
	Name, Kind  string // an accelerator's name is as "server/t4"
}

// A Host is a topology.Host with its names looked up.
type Host struct {
	At topology.SwitchID
	// Class is the same for hosts whose kinds, and those of their accelerators, are the same.
	Class int
	Processor
	Accelerators []Processor
	Rent         nano.N
	Bought       bool
}

// New lays out a topology for a latency.QueueModel, or for a model in which a host is one core.
func New(top *topology.Topology, queueing bool) *Network {
	n := &Network{Top: top, Queueing: queueing, Hosts: make([]Host, top.NumHosts()), Processors: top.NumHosts()}
	classes := map[string]int{}
	for id := range top.Hosts() {
		n.addHost(id, top.Host(id), classes)
	}
	n.Bandwidth, n.LeastBandwidth = make([]topology.BitRate, top.NumLanes()), topology.BitRate(math.Inf(1))
	for lane := range topology.LaneID(top.NumLanes()) {
		n.Bandwidth[lane] = top.Lane(lane).Bandwidth
		n.LeastBandwidth = nano.Lesser(n.LeastBandwidth, n.Bandwidth[lane])
	}
	for id := range top.Links() {
		if link := top.Link(id); link.Energy > 0 || link.Fee+link.ReverseFee > 0 {
			if n.Costs == nil {
				n.Costs = make([]Cost, top.NumLanes())
			}
			n.Costs[2*id], n.Costs[2*id+1] = Cost{link.Energy, link.Fee}, Cost{link.Energy, link.ReverseFee}
			n.Priced = n.Priced || link.Fee+link.ReverseFee > 0
		}
	}
	return n
}

func (n *Network) addHost(id topology.HostID, spec topology.Host, classes map[string]int) {
	h, class := &n.Hosts[id], spec.Kind
	*h = Host{At: n.Top.SwitchOf(id), Rent: nano.Of(spec.Price), Bought: spec.Bought}
	h.Processor = n.limited(Processor{
		ID: int(id), CPU: spec.CPU, MemoryLimit: spec.Memory, Cores: cmp.Or(spec.Cores, 1), Power: spec.Power, Name: spec.Name, Kind: spec.Kind,
	})
	for _, a := range spec.Accelerators {
		count := cmp.Or(a.Count, 1)
		h.Accelerators = append(h.Accelerators, n.limited(Processor{
			ID: n.Processors, CPU: topology.AcceleratorSpeed * topology.MIPS(count), MemoryLimit: a.Memory, Cores: count,
			Power: a.Power, Name: spec.Name + "/" + a.Kind, Kind: a.Kind,
		}))
		n.Processors, class = n.Processors+1, fmt.Sprintf("%s\x00%q", class, a.Kind)
	}
	if _, known := classes[class]; !known {
		classes[class], n.Classes = len(n.Classes), append(n.Classes, h)
	}
	h.Class = classes[class]
	n.split, n.Priced = n.split || !n.Top.Connected(n.Hosts[0].At, h.At), n.Priced || spec.Price > 0
}

func (n *Network) limited(p Processor) Processor {
	// The limit forgives the rounding of a thousand demands, so that three operators of 2000/3 MIPS fit 2000 MIPS.
	p.CPULimit, p.CoreLimit = nano.Of(p.CPU*(1+1e-14))+500, nano.Of(p.CPU)
	if n.Queueing {
		p.CoreLimit = nano.Of(p.Core())
	}
	return p
}

// ReachesAllHosts reports whether there is a route from a switch to every host.
func (n *Network) ReachesAllHosts(from topology.SwitchID) bool {
	return len(n.Hosts) == 0 || !n.split && n.Top.Connected(from, n.Hosts[0].At)
}

// Processors yields the host's own, and then its accelerators.
func (h *Host) Processors(yield func(*Processor) bool) {
	if !yield(&h.Processor) {
		return
	}
	for i := range h.Accelerators {
		if !yield(&h.Accelerators[i]) {
			return
		}
	}
}

// ProcessorAt returns the host's own for 0, and otherwise that one of its accelerators.
func (h *Host) ProcessorAt(accelerator int) *Processor {
	if accelerator > 0 {
		return &h.Accelerators[accelerator-1]
	}
	return &h.Processor
}

// Pace returns Equation 7 for a unit of work. It is finite, so that no work takes no time.
func (p *Processor) Pace(tenants int) latency.Seconds {
	return nano.Lesser(latency.Processing(1, p.CPU, tenants), math.MaxFloat64)
}

// Core returns the MIPS of one core.
func (p *Processor) Core() float64 { return float64(p.CPU) / float64(p.Cores) }
