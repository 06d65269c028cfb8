package scenario

import (
	"fmt"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

// A Change is a [placement.Change] and its time, as plain data that a file can hold.
// Its Action says which of the other fields count.
type Change struct {
	At     time.Duration
	Action Action

	Host           string
	Link           [2]string // the switches at its ends
	Application    string
	Source, Switch string
	Factor         float64
	Bandwidth      topology.BitRate
	Delay          time.Duration
	Deployed       placement.Application

	_ struct{}
}

// An Action is what a [Change] does. Its text is the field that asks for it in a file.
type Action string

// The actions of a timeline.
const (
	ScaleRates   Action = "rates"     // Application, or all if that is empty, runs at Factor times its declared rates.
	Fail         Action = "fail"      // Host fails, or Link if that is empty.
	Restore      Action = "restore"   // Host returns, or Link if that is empty.
	SetBandwidth Action = "bandwidth" // Link gets Bandwidth, as in [placement.SetBandwidth].
	SetDelay     Action = "delay"     // Link gets Delay.
	MoveSource   Action = "move"      // Source of Application moves to Switch.
	Deploy       Action = "deploy"    // Deployed is added, or replaces the application of its name.
	Remove       Action = "remove"    // Application ends.
)

// Changes returns the scenario's timeline as [simulate.Timeline] takes it.
// Changes of one time keep their order. An unknown Action is an error.
func (s *Scenario) Changes() (map[time.Duration][]placement.Change, error) {
	byTime := map[time.Duration][]placement.Change{}
	for _, c := range s.Timeline {
		change, err := c.simulated()
		if err != nil {
			return nil, err
		}
		byTime[c.At] = append(byTime[c.At], change)
	}
	return byTime, nil
}

func (c Change) simulated() (placement.Change, error) {
	a, b := c.Link[0], c.Link[1]
	switch {
	case c.Action == ScaleRates:
		return placement.ScaleRates(c.Application, c.Factor), nil
	case c.Action == Fail && c.Host != "":
		return placement.FailHost(c.Host), nil
	case c.Action == Fail:
		return placement.FailLink(a, b), nil
	case c.Action == Restore && c.Host != "":
		return placement.RestoreHost(c.Host), nil
	case c.Action == Restore:
		return placement.RestoreLink(a, b), nil
	case c.Action == SetBandwidth:
		return placement.SetBandwidth(a, b, c.Bandwidth), nil
	case c.Action == SetDelay:
		return placement.SetDelay(a, b, c.Delay), nil
	case c.Action == MoveSource:
		return placement.MoveSource(c.Application, c.Source, c.Switch), nil
	case c.Action == Deploy:
		return placement.Deploy(c.Deployed), nil
	case c.Action == Remove:
		return placement.Remove(c.Application), nil
	}
	return placement.Change{}, fmt.Errorf("the change at %v has the unknown action %q", c.At, c.Action)
}
