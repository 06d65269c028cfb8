package placement

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"
)

// Choices are the values that an operator's Replicas, and its batch's Count and Within, may
// take. A list that is not empty takes the place of that field. The packages search, verified
// and plan choose among them together with the hosts, and other placers get the first of each.
// With [AutoReplicas], those three may choose any number of replicas.
type Choices struct {
	Replicas []int
	Count    []int
	Within   []time.Duration
	// Chosen is what [Configure] has set. It counts for the values that are open, as long as they allow it.
	Chosen Setting

	_ struct{}
}

// maxSettings is the most combinations that an operator's choices may have.
const maxSettings = 1000

// A Setting is an operator's replicas and batch. The zero value says that none has been chosen.
type Setting struct {
	Replicas int
	Count    int // of a batch; 0 for an operator without batches
	Within   time.Duration
}

// String returns text such as "2 replicas, batches of 16 within 10ms".
func (s Setting) String() string {
	text := fmt.Sprint(s.Replicas, " replicas")
	if s.Replicas == 1 {
		text = "1 replica"
	}
	if s.Count > 0 {
		text += fmt.Sprintf(", batches of %d within %v", s.Count, s.Within)
	}
	return text
}

func (op *Operator) isOpen() bool {
	c := &op.Choices
	return op.Replicas == AutoReplicas || len(c.Replicas)+len(c.Count)+len(c.Within) > 0
}

// settingIf returns the operator's setting if that one is chosen, which may be none. Its
// Replicas are AutoReplicas where they have yet to be counted.
func (op *Operator) settingIf(chosen Setting) Setting {
	c, made := &op.Choices, chosen != Setting{}
	s := Setting{
		Replicas: choose(cmp.Or(op.Replicas, 1), c.Replicas, chosen.Replicas, made),
		Count:    choose(op.Batch.Count, c.Count, chosen.Count, made),
		Within:   choose(op.Batch.Within, c.Within, chosen.Within, made),
	}
	if s.Replicas == AutoReplicas && made {
		s.Replicas = chosen.Replicas
	}
	return s
}

func choose[T comparable](fixed T, list []T, chosen T, made bool) T {
	switch {
	case len(list) == 0:
		return fixed
	case made && slices.Contains(list, chosen):
		return chosen
	}
	return list[0]
}

func (op *Operator) configure(s Setting) {
	allowed := op.settingIf(s)
	if allowed.Replicas != s.Replicas {
		op.Replicas, op.Choices.Replicas = s.Replicas, nil
	}
	if allowed.Count != s.Count {
		op.Batch.Count, op.Choices.Count = s.Count, nil
	}
	if allowed.Within != s.Within {
		op.Batch.Within, op.Choices.Within = s.Within, nil
	}
	op.Choices.Chosen = Setting{}
	if op.isOpen() {
		op.Choices.Chosen = s
	}
}

// An OpenOperator is a declared operator whose setting a placer may choose.
type OpenOperator struct {
	Application, Operator string
	Setting               Setting // that it has now
	// Choices has every list filled in, with the one value where that is fixed. Only Replicas is empty, for AutoReplicas.
	Choices Choices

	_ struct{}
}

// OpenOperators yields the operators that have [Choices] or [AutoReplicas], and one that is shared only once.
func (p *Problem) OpenOperators() iter.Seq[OpenOperator] {
	return func(yield func(OpenOperator) bool) {
		seen := map[string]bool{}
		for _, app := range p.apps {
			for i := range app.replicas {
				op := &app.Operators[i]
				if !op.isOpen() || op.Shared != "" && seen[op.Shared] {
					continue
				}
				seen[op.Shared] = true
				s, own := app.setting(i), *op
				own.detach()
				open := OpenOperator{Application: app.Name, Operator: op.Name, Setting: s, Choices: own.Choices}
				open.Choices.Count, open.Choices.Within = orOnly(open.Choices.Count, s.Count), orOnly(open.Choices.Within, s.Within)
				if op.Replicas != AutoReplicas {
					open.Choices.Replicas = orOnly(open.Choices.Replicas, s.Replicas)
				}
				if !yield(open) {
					return
				}
			}
		}
	}
}

func orOnly[T comparable](list []T, only T) []T {
	if len(list) == 0 {
		return []T{only}
	}
	return list
}

// setting returns that of a declared operator, in an application that is not down.
func (a *application) setting(index int) Setting {
	op := &a.compiled.Operators[a.replicas[index].first]
	return Setting{op.Replicas, op.Batch.Count, op.Batch.Within}
}

// withSettings returns the problem with the settings that some assignments carry, as far as its
// choices allow them, and describes the others. A problem that has them already is returned itself.
func (p *Problem) withSettings(assignments []Assignment) (_ *Problem, refused []error) {
	var changes []Change
	chosen := map[[2]string]Setting{}
	for _, a := range assignments {
		if a.Setting == (Setting{}) {
			continue
		}
		app, index, _ := p.findDeclared(a.Application, a.Operator)
		if app == nil {
			continue
		}
		op := &app.Operators[index]
		allowed, key := op.settingIf(a.Setting), [2]string{app.Name, op.Name}
		if op.Shared != "" {
			key = [2]string{"", op.Shared}
		}
		earlier, seen := chosen[key]
		switch {
		case seen && earlier != a.Setting:
			refused = append(refused, fmt.Errorf("%s/%s is given both %v and %v", app.Name, op.Name, earlier, a.Setting))
		case seen:
		case allowed != a.Setting:
			refused = append(refused, fmt.Errorf("%s/%s is given %v, which its choices do not allow", app.Name, op.Name, a.Setting))
			fallthrough
		default:
			if chosen[key] = a.Setting; op.isOpen() && allowed != op.Choices.Chosen {
				changes = append(changes, Configure(app.Name, op.Name, allowed))
			}
		}
	}
	if changes == nil {
		return p, refused
	}
	d := p.newDraft()
	d.Apply(changes...)
	configured, err := d.build(true)
	if err != nil {
		return p, append(refused, err)
	}
	return configured, refused
}
