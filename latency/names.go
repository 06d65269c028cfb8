package latency

import (
	"fmt"
	"strings"
)

var named = []struct {
	name  string
	model Model
}{{"paper", Paper{}}, {"queueing", Queueing{}}}

// Named returns the model that files and flags call "paper" or "queueing", in any letter case.
func Named(name string) (Model, error) {
	for _, n := range named {
		if strings.EqualFold(n.name, name) {
			return n.model, nil
		}
	}
	return nil, fmt.Errorf("unknown model %q; want %s or %s", name, named[0].name, named[1].name)
}

// NameOf is the inverse of [Named]. Nil is the queueing model, and one of your own has no name.
func NameOf(m Model) (name string, ok bool) {
	switch m.(type) {
	case Paper, *Paper:
		return named[0].name, true
	case nil, Queueing, *Queueing:
		return named[1].name, true
	}
	return "", false
}
