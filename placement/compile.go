package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// The files compile*.go make a Problem. Each application is checked and compiled on its own, into
// a form that holds none of the problem's IDs. So a changed problem shares all that did not change.

// A description is all that an application is compiled from, besides the network and the options.
type description struct {
	declared *Application
	adjustment
}

// An application is a description, and what became of it. It is immutable once it is compiled.
type application struct {
	description
	Application // with the rates and the work that are in force
	shape

	compiled dataflow.App
	replicas []idRange // by declared operator, as indices in compiled; nil if it is down
	rules    []*rules  // by compiled operator; nil for one that has none
	demand   demand
	down     error
}

type idRange struct{ first, end int }

// A demand is the most that some operators take, wherever they run.
type demand struct {
	cpu    nano.N
	memory topology.Bytes
}

// vacancy keeps the ID of an application that has left a [State] from the others.
var (
	vacancy     = &application{description: description{new(Application), asDeclared}, down: errors.New("the application has left")}
	vacantEntry = entry{vacancy.description, vacancy, vacancy}
)

// An entry is an application of a problem that is being made.
type entry struct {
	description
	compiled, raised *application // from an earlier problem, if they still hold; raised is at the load of the margin
}

// A blueprint is all that a problem is made from.
type blueprint struct {
	top      *topology.Topology
	failures failures
	entries  []entry
	options  Options
	parent   *Problem // that it is derived from, if any
	// excerpt says that the entries are only some of the problem's, so pins cannot be checked.
	excerpt bool
}

// forgetStale marks for compiling the applications that did not change, but depend on what did.
func (b *blueprint) forgetStale() {
	sharing := b.parent.graph.Sharers != nil || slices.ContainsFunc(b.entries, func(e entry) bool { return e.compiled == nil && e.declared.shares() })
	for i, e := range b.entries {
		if e.compiled != nil && e.compiled != vacancy && (b.top != b.parent.top || e.compiled.down != nil || sharing && e.declared.shares()) {
			b.entries[i] = entry{description: e.description}
		}
	}
}

// build makes the problem, and the one at the load of its margin.
func (b blueprint) build() (*Problem, error) {
	switch b.options.Latency.(type) {
	case nil:
		b.options.Latency = latency.Queueing{}
	case *latency.Paper:
		b.options.Latency = latency.Paper{}
	}
	margin := b.options.Margin
	if margin == (Margin{}) || b.options.check() != nil {
		return b.compile(nil)
	}
	higher := b
	higher.options.Margin, higher.entries = Margin{}, slices.Clone(b.entries)
	for i := range higher.entries {
		e := &higher.entries[i]
		if e.compiled = e.raised; e.compiled == nil {
			raised := e.declared.scaled(e.rates, e.work).scaled(1+margin.Rate, 1+margin.Work)
			e.declared, e.rates, e.work = &raised, 1, 1
		}
	}
	raised, err := higher.compile(nil)
	if err == nil {
		return b.compile(raised)
	}
	if _, declared := b.compile(nil); declared != nil {
		return nil, declared // It has the numbers that the user wrote.
	}
	return nil, fmt.Errorf("with the margin: %w", err)
}

// compile makes one problem. If there is a raised one, that says which applications
// are down and how many replicas there are.
func (b *blueprint) compile(raised *Problem) (*Problem, error) {
	down := make([]error, len(b.entries))
	for i, e := range b.entries {
		if down[i] = e.givenUp; raised != nil {
			down[i] = raised.apps[i].down
		}
	}
	// Only with its operators in place does it show that an application does not fit
	// its pins. The problem is then made once more, without them.
	for {
		attempt := build{blueprint: b, p: b.emptyProblem(raised)}
		if err := attempt.run(down); err != nil {
			return nil, err
		}
		if settled, err := attempt.checkPins(down); err != nil {
			return nil, err
		} else if settled {
			return attempt.p, nil
		}
	}
}

func (b *blueprint) emptyProblem(raised *Problem) *Problem {
	p := &Problem{contents: contents{top: b.top, failures: b.failures, options: b.options, raised: raised, apps: make([]*application, len(b.entries))}}
	_, queueing := b.options.Latency.(latency.QueueModel)
	like := cmp.Or(raised, b.parent)
	if like != nil && like.top == b.top && like.net.Queueing == queueing {
		p.net, p.resources, p.terms = like.net, slices.Clip(like.resources), like.terms
	} else {
		p.net = hardware.New(b.top, queueing)
	}
	if like != nil && slices.EqualFunc(like.apps, b.entries, func(old *application, e entry) bool { return old.Name == e.declared.Name }) {
		p.appIDs = like.appIDs
	}
	return p
}

// A build is one attempt at a problem.
type build struct {
	*blueprint
	p       *Problem
	builder dataflow.Builder
	labeled map[string][]bool // by some labels as text, and then by host
	shared  map[string]*sharedOperator

	operators, streams int // so far, counted before any is made
}

// A compiler turns one description into an application.
type compiler struct {
	*build
	*application
	id     int
	faults []error

	singled map[replicaKey]*ReplicaRules
	groups  map[string]*group
	rates   []node // by node
}

func (b *build) run(down []error) error {
	p := b.p
	faults := append(b.options.check(), b.indexNames()...)
	var compilers []compiler
	for i, e := range b.entries {
		if old := e.compiled; old != nil && (old.down != nil || down[i] == nil) {
			p.apps[i], b.operators, b.streams = old, b.operators+len(old.compiled.Operators), b.streams+len(old.compiled.Streams)
		} else if e.declared.Name != "" {
			p.apps[i] = &application{description: e.description, Application: e.declared.scaled(e.rates, e.work), down: down[i]}
			p.apps[i].compiled.Name = e.declared.Name
			compilers = append(slices.Grow(compilers, len(b.entries)-i), compiler{build: b, application: p.apps[i], id: i})
		}
	}
	// Replicas are counted once the rates of all that share an operator are known.
	for _, stages := range [][]func(*compiler){
		{(*compiler).checkNames, (*compiler).check, (*compiler).sort, (*compiler).workOutRates, (*compiler).share},
		{(*compiler).countReplicas},
		{(*compiler).emit},
	} {
		for i := range compilers {
			c := &compilers[i]
			for stage := 0; stage < len(stages) && c.faults == nil; stage++ {
				stages[stage](c) // Each relies on the one before having found nothing.
			}
			faults = append(faults, c.faults...)
		}
		if faults != nil {
			return errors.Join(faults...)
		}
	}
	return cmp.Or(b.checkSharedCycles(), b.link())
}

func (b *build) indexNames() (faults []error) {
	p := b.p
	if p.appIDs != nil {
		return nil
	}
	p.appIDs = make(map[string]ApplicationID, len(b.entries))
	for i, e := range b.entries {
		_, taken := p.appIDs[e.declared.Name]
		switch name := e.declared.Name; {
		case e.compiled == vacancy:
		case name == "":
			faults = append(faults, fmt.Errorf("application #%d: it has no name", i+1))
		case taken:
			faults = append(faults, fmt.Errorf("application %q: the name is used twice", name))
		default:
			p.appIDs[name] = ApplicationID(i)
		}
	}
	return faults
}

// link numbers the operators of all applications, and checks the limits on the whole problem.
func (b *build) link() error {
	p := b.p
	p.graph = dataflow.NewGraph(len(p.apps), b.operators)
	for _, app := range p.apps {
		p.graph.Append(&app.compiled)
		if p.count(app, 1); p.demand.pastLimit() {
			return fmt.Errorf("application %q takes the total demand past the limit of %g MIPS or %g bytes", app.Name, maxDemandCPU, float64(maxDemandMemory))
		}
	}
	for _, sharers := range p.graph.Sharers {
		members := make([]*dataflow.Operator, len(sharers))
		for i, op := range sharers {
			members[i] = p.graph.Operators[op]
		}
		dataflow.Share(members)
	}
	p.setTerms()
	return nil
}

func (d demand) pastLimit() bool { return mips(d.cpu) > maxDemandCPU || d.memory > maxDemandMemory }

// count adds an application to the problem's totals, or with a sign of -1 takes it off.
func (p *Problem) count(app *application, sign int) {
	p.demand.cpu += nano.N(sign) * app.demand.cpu
	p.demand.memory += topology.Bytes(sign) * app.demand.memory
	if app.down != nil && app != vacancy {
		p.down += sign
	}
}

// setTerms sets up what the problem's states share.
func (p *Problem) setTerms() {
	t, n := &p.terms, float64(max(1, p.NumOperators()))
	t.Hosts, t.Processors, t.Operators = p.net.Hosts, p.net.Processors, p.graph.Operators
	t.Queueing, t.SwitchOff = p.net.Queueing, p.options.SwitchOffEmptyHosts
	t.TypicalCPU, t.TypicalMemory = cmp.Or(float64(p.demand.cpu)/n, float64(nano.One)), cmp.Or(float64(p.demand.memory)/n, 1)
	if t.Resources == len(p.resources) {
		return
	}
	t.Resources, t.Stock = len(p.resources), nil
	for host := range p.top.Hosts() {
		for _, resource := range p.resources {
			t.Stock = append(t.Stock, p.top.Host(host).Resources[resource])
		}
	}
}
