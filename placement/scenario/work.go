package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgesched/edgesched/internal/units"
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
	"github.com/edgesched/edgesched/topology"
)

// kinds are what a file's work can be measured on.
type kinds struct {
	sound  bool // The file's fields were read without a mistake, so all kinds are known.
	byName map[string]kind
}

type kind struct {
	speeds                   []topology.MIPS // of a core, and a second one if its hosts differ
	isAccelerator, isOnOffer bool
}

func kindsOf(f *fileScenario) kinds {
	byName := map[string]kind{}
	for name, speed := range f.Kinds {
		byName[name] = kind{speeds: []topology.MIPS{speed}}
	}
	hosts := slices.Clip(f.Hosts)
	for _, c := range f.Changes {
		if c.Added != nil {
			hosts = append(hosts, *c.Added)
		}
	}
	for _, h := range hosts {
		k, speed := byName[h.Kind], h.CPU/topology.MIPS(max(h.Cores, 1))
		if len(k.speeds) < 2 && !slices.Contains(k.speeds, speed) {
			k.speeds = append(k.speeds, speed)
		}
		byName[h.Kind] = kind{k.speeds, k.isAccelerator, true}
		for _, a := range h.Accelerators {
			byName[a.Kind] = kind{byName[a.Kind].speeds, true, true}
		}
	}
	delete(byName, "")
	return kinds{true, byName}
}

func (r *reader) kind(name string, field *document.Node) kind {
	k, known := r.byName[name]
	if !known && r.sound {
		r.Add(field, `no host or accelerator is of the kind %.40q; the kinds are %.200s. For a kind of host that is not on offer, `+
			`put the speed of one core at the top of a file of version 4, as in "kinds": {%.40[1]q: "3000MIPS"}`,
			name, fmt.Sprintf("%q", slices.Sorted(maps.Keys(r.byName))))
	}
	return k
}

// work reads millions of instructions, or the time that they take on one core of a kind, as
// in "12ms on box". It also returns that kind, if it is an accelerator.
func (r *reader) work(field *document.Node) (work float64, accelerator string) {
	if field == nil || field.Kind != document.Text && field.Kind != document.Literal {
		return 0, ""
	}
	amount, name, hasKind := strings.Cut(field.Text, " on ")
	if !hasKind && units.Parse(&work, units.Work, amount) == nil && work >= 0 {
		return work, ""
	}
	took, err := units.Duration(amount)
	switch name = strings.TrimSpace(name); {
	case err != nil || took < 0:
		r.Want(field, `work like "25MI" or "12ms on box"`)
		return 0, ""
	case !hasKind:
		r.Add(field, `a time needs the kind of host that it was measured on, as in "%.20s on box"`, amount)
		return 0, ""
	}
	switch k := r.kind(name, field); {
	case k.isAccelerator && k.speeds != nil:
		r.Add(field, "%.40q is the kind of both a host and an accelerator; rename one", name)
	case k.isAccelerator: // At topology.AcceleratorSpeed, milliseconds are MI.
		work = float64(took) / 1e6
		_ = units.Parse(&work, units.Milliseconds, amount) // Unless it is like 1m30s, this keeps every digit.
		return work, name
	case len(k.speeds) > 1:
		r.Add(field, "hosts of the kind %.40q have cores of both %v and %v; give each speed a kind of its own", name, k.speeds[0], k.speeds[1])
	case k.speeds != nil:
		return float64(took) * float64(k.speeds[0]) / 1e9, ""
	}
	return 0, ""
}

// workFor reads the work that is done on a kind, or on any host if that is empty. A time
// on an accelerator says nothing of the time elsewhere, nor the reverse.
func (r *reader) workFor(field *document.Node, name string) float64 {
	work, measuredOn := r.work(field)
	switch {
	case measuredOn != "" && measuredOn != name:
		r.Add(field, "a time on the accelerator %.40q belongs in work_on, under that kind", measuredOn)
	case measuredOn == "" && work > 0 && r.byName[name].speeds == nil && r.byName[name].isAccelerator && strings.Contains(field.Text, " on "):
		r.Add(field, `this work is for an accelerator, so measure it there, as in "8ms on %.40s"`, name)
	}
	return work
}

// workOn leaves out the kinds that are not on offer, where nothing can run.
func (r *reader) workOn(object *document.Node) (byKind map[string]float64) {
	for i := 0; object != nil && object.Kind == document.Object && i < len(object.Items); i++ {
		field := &object.Items[i]
		if work := r.workFor(field, field.Name); r.kind(field.Name, field).isOnOffer {
			if byKind == nil {
				byKind = map[string]float64{}
			}
			byKind[field.Name] = work
		}
	}
	return byKind
}
