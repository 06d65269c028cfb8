package scenario

import (
	"fmt"
	"time"

	"github.com/edgesched/edgesched/placement"
)

// A Change is a step of a timeline.
type Change struct {
	At time.Duration
	placement.Change
}

// Changes returns the scenario's timeline as package simulate takes it. Changes of one time keep their order.
func (s *Scenario) Changes() map[time.Duration][]placement.Change {
	byTime := map[time.Duration][]placement.Change{}
	for _, c := range s.Timeline {
		byTime[c.At] = append(byTime[c.At], c.Change)
	}
	return byTime
}

// changes returns one for each action that an item has, as for a link's bandwidth and its delay.
func (r *reader) changes(f *fileChange) (changes []Change) {
	if !r.sound {
		return nil
	}
	add := func(c placement.Change) { changes = append(changes, Change{time.Duration(f.At), c}) }
	all := convert[placement.Change](f, r.finish)
	if f.Rates != nil {
		add(placement.ScaleRates(f.Application, float64(*f.Rates)))
	}
	if len(f.Fail) == 1 {
		add(placement.FailHost(f.Fail[0]))
	} else if f.Fail != nil {
		add(placement.FailLink(f.Fail[0], f.Fail[1]))
	}
	if len(f.Restore) == 1 {
		add(placement.RestoreHost(f.Restore[0]))
	} else if f.Restore != nil {
		add(placement.RestoreLink(f.Restore[0], f.Restore[1]))
	}
	if f.Added != nil {
		add(placement.AddHost(*all.Added))
	}
	if f.Bandwidth != 0 {
		add(placement.SetBandwidth(f.Ends[0], f.Ends[1], f.Bandwidth))
	}
	if f.Delay != nil {
		add(placement.SetDelay(f.Ends[0], f.Ends[1], all.Delay))
	}
	if f.Source != "" {
		add(placement.MoveSource(f.Application, f.Source, f.Switch))
	}
	if f.Deployed != nil {
		add(placement.Deploy(*all.Deployed))
	}
	if f.Remove != "" {
		add(placement.Remove(f.Remove))
	}
	return changes
}

func (w *writer) change(c Change) fileChange {
	f, part := convert[fileChange](&c.Change, w.finish), c.Link[:]
	if f.At = duration(c.At); c.Host != "" {
		part = []string{c.Host}
	}
	switch c.Action {
	case placement.ActionRates:
		f.Rates = (*number)(&c.Factor)
	case placement.ActionFail:
		f.Fail = part
	case placement.ActionRestore:
		f.Restore = part
	case placement.ActionBandwidth:
		f.Ends = part
	case placement.ActionDelay:
		f.Ends, f.Delay = part, (*duration)(&c.Delay)
	case placement.ActionRemove:
		f.Application, f.Remove = "", c.Application
	case placement.ActionAdd, placement.ActionMove, placement.ActionDeploy:
	default:
		w.err = fmt.Errorf("the change at %v has no written form: %v", c.At, c.Change)
	}
	return f
}
