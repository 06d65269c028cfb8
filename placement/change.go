package placement

import (
	"cmp"
	"fmt"
	"time"

	"github.com/edgesched/edgesched/topology"
)

// A Change is something that happens to a problem: a step of a timeline, a failure, more load, a
// piece of advice. It is plain data, whose Action says which other fields count. Make one with a
// function such as [FailHost]. It is checked when it is applied, as by [Problem.Apply].
type Change struct {
	Action Action

	Host        string
	Link        [2]string // the switches at its ends
	Application string
	Source      string
	Switch      string
	Operator    string // by its declared name
	Factor      float64
	Bandwidth   topology.BitRate
	Delay       time.Duration
	Setting     Setting
	Deployed    *Application
	Added       *topology.Host

	_ struct{}
}

// An Action is what a [Change] does.
type Action string

// Each action is explained at the function that makes it. Failing and restoring are of the Host
// or, if that is empty, of the Link.
const (
	ActionFail      Action = "fail"
	ActionRestore   Action = "restore"
	ActionAdd       Action = "add"
	ActionBuy       Action = "buy"
	ActionBandwidth Action = "bandwidth"
	ActionDelay     Action = "delay"
	ActionRates     Action = "rates"
	ActionWork      Action = "work"
	ActionMove      Action = "move"
	ActionDeploy    Action = "deploy"
	ActionRemove    Action = "remove"
	ActionConfigure Action = "configure"
)

// FailHost takes a host away, with its accelerators. It draws no power, and costs nothing.
func FailHost(name string) Change { return Change{Action: ActionFail, Host: name} }

// RestoreHost brings back a host that has failed.
func RestoreHost(name string) Change { return Change{Action: ActionRestore, Host: name} }

// AddHost attaches a new host to a switch that the network has.
func AddHost(host topology.Host) Change { return Change{Action: ActionAdd, Added: &host} }

// BuyHost puts a host that is on offer on the bill, even while it is empty; see [topology.Host.Bought].
func BuyHost(name string) Change { return Change{Action: ActionBuy, Host: name} }

// FailLink takes away the links between two switches. Streams take other routes, where there are any.
func FailLink(a, b string) Change { return Change{Action: ActionFail, Link: [2]string{a, b}} }

// RestoreLink brings back the links between two switches.
func RestoreLink(a, b string) Change { return Change{Action: ActionRestore, Link: [2]string{a, b}} }

// SetBandwidth gives the links between two switches a new bandwidth from a to b.
// The way back changes by the same factor.
func SetBandwidth(a, b string, bandwidth topology.BitRate) Change {
	return Change{Action: ActionBandwidth, Link: [2]string{a, b}, Bandwidth: bandwidth}
}

// SetDelay gives the links between two switches a new delay.
func SetDelay(a, b string, delay time.Duration) Change {
	return Change{Action: ActionDelay, Link: [2]string{a, b}, Delay: delay}
}

// ScaleRates makes an application's rates a multiple of those that it was declared with: its
// sources', and any that its streams state. Factors do not accumulate: after 2 and then 3, the
// rates are tripled. 1 restores them, and 0 silences the sources. An empty name means all applications.
func ScaleRates(application string, factor float64) Change {
	return Change{Action: ActionRates, Application: application, Factor: factor}
}

// ScaleWork is [ScaleRates] for the work of an application's operators and batches.
func ScaleWork(application string, factor float64) Change {
	return Change{Action: ActionWork, Application: application, Factor: factor}
}

// MoveSource attaches a source to another switch, as when a phone is handed over to another mast.
func MoveSource(application, source, to string) Change {
	return Change{Action: ActionMove, Application: application, Source: source, Switch: to}
}

// Deploy adds an application, or declares anew the one of that name.
func Deploy(app Application) Change {
	app = app.clone()
	return Change{Action: ActionDeploy, Deployed: &app}
}

// Remove ends an application.
func Remove(application string) Change { return Change{Action: ActionRemove, Application: application} }

// Configure gives an operator, and all that are shared with it, so many replicas and such batches.
// A value that its [Choices] do not allow takes the place of those choices.
func Configure(application, operator string, setting Setting) Change {
	return Change{Action: ActionConfigure, Application: application, Operator: operator, Setting: setting}
}

// String returns text such as "pole3 fails".
func (c Change) String() string {
	part, app := cmp.Or(c.Host, "link "+c.Link[0]+" – "+c.Link[1]), cmp.Or(c.Application, "each application")
	switch c.Action {
	case ActionFail:
		return part + " fails"
	case ActionRestore:
		return part + " returns"
	case ActionAdd:
		return cmp.Or(c.Added, &topology.Host{Name: "a host"}).Name + " is added"
	case ActionBuy:
		return c.Host + " is bought"
	case ActionBandwidth:
		return fmt.Sprint(part, " carries ", c.Bandwidth)
	case ActionDelay:
		return fmt.Sprint(part, " takes ", c.Delay)
	case ActionRates:
		return fmt.Sprintf("%s runs at %g× its rate", app, c.Factor)
	case ActionWork:
		return fmt.Sprintf("%s takes %g× its work", app, c.Factor)
	case ActionMove:
		return fmt.Sprintf("%s/%s moves to %s", c.Application, c.Source, c.Switch)
	case ActionDeploy:
		return cmp.Or(c.Deployed, &Application{Name: "an application"}).Name + " is deployed"
	case ActionRemove:
		return c.Application + " is removed"
	case ActionConfigure:
		return fmt.Sprintf("%s/%s gets %v", c.Application, c.Operator, c.Setting)
	}
	return fmt.Sprintf("the change %q", c.Action)
}
