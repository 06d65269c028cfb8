package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement/internal/dataflow"
	"github.com/edgesched/edgesched/placement/internal/hardware"
	"github.com/edgesched/edgesched/placement/internal/load"
	"github.com/edgesched/edgesched/placement/internal/nano"
	"github.com/edgesched/edgesched/topology"
)

// A blueprint is all that a problem is made from.
type blueprint struct {
	top     *topology.Topology
	apps    []Application
	options Options

	// Only for a derived problem:
	parent  *Problem         // whose parts it shares where it can
	givenUp map[string]error // the applications that have been taken down
}

// build makes the problem, and the one at the load of its margin.
func (b blueprint) build() (*Problem, error) {
	if _, toPaper := b.options.Latency.(*latency.Paper); toPaper || b.options.Latency == nil {
		b.options.Latency = latency.Paper{}
	}
	margin := b.options.Margin
	if margin == (Margin{}) || b.options.check() != nil {
		return b.compile(nil)
	}
	higher := b
	higher.options.Margin, higher.apps = Margin{}, make([]Application, len(b.apps))
	for i := range b.apps {
		higher.apps[i] = b.apps[i].clone()
		higher.apps[i].scaleRates(1 + margin.Rate)
		higher.apps[i].scaleWork(1 + margin.Work)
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
	down := make([]error, len(b.apps))
	for i := range down {
		if raised != nil {
			down[i] = raised.apps[i].down
		} else if b.givenUp != nil {
			down[i] = b.givenUp[b.apps[i].Name]
		}
	}
	// Only with its operators in place does it show that an application does not fit
	// its pins. The problem is then made once more, without them.
	for {
		attempt := build{blueprint: b, p: b.emptyProblem(raised), labeled: map[string][]bool{}}
		if err := attempt.run(down); err != nil {
			return nil, err
		}
		settled := true
		for i := range down {
			app := &attempt.p.apps[i]
			down[i], settled = app.down, settled && (app.down == nil || app.replicas == nil)
		}
		if settled {
			return attempt.p, nil
		}
	}
}

func (b *blueprint) emptyProblem(raised *Problem) *Problem {
	p := &Problem{top: b.top, options: b.options, raised: raised, apps: make([]application, len(b.apps))}
	_, queueing := b.options.Latency.(latency.QueueModel)
	like := cmp.Or(raised, b.parent)
	if like != nil && like.top == b.top && like.net.Queueing == queueing {
		p.net = like.net
	} else {
		p.net = hardware.New(b.top, queueing)
	}
	if like != nil && sameNames(like.apps, b.apps) {
		p.appIDs = like.appIDs
	}
	return p
}

func sameNames(old []application, apps []Application) bool {
	same := len(old) == len(apps)
	for i := 0; same && i < len(old); i++ {
		same = old[i].Name == apps[i].Name
	}
	return same
}

// A build is one attempt at a problem.
type build struct {
	*blueprint
	p       *Problem
	labeled map[string][]bool
	spare   []node // room for those of all applications

	operators, streams int // so far, counted before any is made
}

// A compiler adds one application to a problem.
type compiler struct {
	*build
	*application
	id     int
	before *application // the same one in another problem, if it had this shape
	faults []error

	singled map[replicaKey]*ReplicaRules
	groups  map[string]*group
	rates   []node // by node
}

func (b *build) run(down []error) error {
	p, faults := b.p, b.options.check()
	nodes := 0
	for i := range b.apps {
		nodes += len(b.apps[i].Sources) + len(b.apps[i].Operators)
	}
	b.spare = make([]node, nodes)
	indexed := p.appIDs != nil
	if !indexed {
		p.appIDs = make(map[string]ApplicationID, len(b.apps))
	}
	compilers := make([]compiler, len(b.apps))
	for i := range b.apps {
		name := b.apps[i].Name
		if name == "" {
			faults = append(faults, fmt.Errorf("application #%d: it has no name", i+1))
			continue
		}
		if !indexed {
			if _, taken := p.appIDs[name]; taken {
				faults = append(faults, fmt.Errorf("application %q: the name is used twice", name))
			}
			p.appIDs[name] = ApplicationID(i)
		}
		c := &compilers[i]
		c.adopt(b, i, down[i])
		faults = append(faults, c.prepare()...)
	}
	if faults != nil {
		return errors.Join(faults...)
	}

	graph, declared := dataflow.NewBuilder(len(b.apps), b.operators, b.streams), make([]idRange, nodes)
	p.graph, p.rules = graph.Graph, make([]*rules, 0, b.operators)
	for i := range compilers {
		c := &compilers[i]
		c.emit(graph, declared[:len(c.Operators):len(c.Operators)])
		c.checkGroups()
		faults, declared = append(faults, c.faults...), declared[len(c.Operators):]
	}
	if faults != nil {
		return errors.Join(faults...)
	}
	if err := p.takeStock(); err != nil {
		return err
	}
	return b.checkPins()
}

// adopt copies an application into the problem, and shares with its parent what has not changed.
func (c *compiler) adopt(b *build, id int, down error) {
	spec := &b.apps[id]
	c.build, c.application, c.id = b, &b.p.apps[id], id
	c.down, c.takenDown = down, b.givenUp[spec.Name] != nil
	if b.parent != nil {
		if old, known := b.parent.appIDs[spec.Name]; known && sameShape(&b.parent.apps[old].Application, spec) {
			c.before = &b.parent.apps[old]
		}
	}
	if c.before == nil {
		c.Application, c.shape = spec.clone(), &shape{nodes: make(map[string]int, len(spec.Sources)+len(spec.Operators))}
		return
	}
	c.Application, c.shape = *spec, c.before.shape
	c.Sources, c.ReplicaRules = slices.Clone(spec.Sources), slices.Clone(spec.ReplicaRules)
	c.Operators, c.Streams = c.before.Operators, c.before.Streams
	c.Operators = slices.Clone(spec.Operators)
	if !slices.Equal(spec.Streams, c.Streams) {
		c.Streams = cloneStreams(spec.Streams)
	}
}

// prepare checks the application and counts its operators and streams. Each stage
// relies on the one before having found nothing.
func (c *compiler) prepare() []error {
	for _, stage := range []func(*compiler){(*compiler).checkNames, (*compiler).check, (*compiler).sort, (*compiler).workOutRates} {
		stage(c)
		if c.faults != nil {
			break
		}
	}
	return c.faults
}

// takeStock checks the limits on the whole problem, and sets up what its states share.
func (p *Problem) takeStock() error {
	var (
		cpu    nano.N
		memory topology.Bytes
	)
	for i := range p.graph.Operators {
		op := &p.graph.Operators[i]
		most := op.Usual
		for _, e := range op.ByKind {
			most = max(most, e.Usual)
		}
		cpu, memory = cpu+most, memory+op.Memory
		if mips(cpu) > maxDemandCPU || memory > maxDemandMemory {
			return fmt.Errorf("%s takes the total demand past the limit of %g MIPS or %g bytes", p.graph.Path(i), maxDemandCPU, float64(maxDemandMemory))
		}
	}
	n := float64(max(1, p.NumOperators()))
	p.setting = load.Setting{
		Hosts: p.net.Hosts, Operators: p.graph.Operators, Queueing: p.net.Queueing, SwitchOff: p.options.SwitchOffEmptyHosts,
		Resources: len(p.resources), TypicalCPU: cmp.Or(float64(cpu)/n, float64(nano.One)), TypicalMemory: cmp.Or(float64(memory)/n, 1),
	}
	for host := range p.top.Hosts() {
		for resource := range p.resources {
			p.setting.Stock = append(p.setting.Stock, p.stock(host, resource))
		}
	}
	return nil
}
