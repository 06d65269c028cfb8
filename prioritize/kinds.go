package prioritize

import (
	"iter"

	"github.com/edgesched/edgesched/prioritize/internal/estimate"
	"github.com/edgesched/edgesched/prioritize/internal/rank"
)

// These bound memory and the time of a pick, however many kinds a stream has.
const (
	maxKinds   = 32
	maxRefused = 1024
)

// A kind is what [Adaptive] knows of the messages of one kind, or of all the rest.
type kind struct {
	*estimate.Model
	name            string
	messages        int   // That are not Absent.
	lastArrival     int64 // By the count of all arrivals.
	jobs            int
	lastJob         int // By the count of all jobs.
	uploadsSinceJob int
	bytesSinceJob   int64
	hasFailed       bool
}

// kinds says which kind each message is judged as.
type kinds struct {
	all    []*kind // The first stands for the rest.
	byName map[string]*kind
	// inRest holds the indices that came while there was no room for their kind.
	inRest map[int64]bool
	// refused are the names that were lately refused room. Only one that comes again
	// may replace a kind, so that numbered extensions cannot flush out what is known.
	refused  map[string]bool
	arrivals int64
}

func newKinds() *kinds {
	return &kinds{
		all:    []*kind{{Model: estimate.NewModel()}},
		byName: map[string]*kind{}, inRest: map[int64]bool{}, refused: map[string]bool{},
	}
}

// follow returns the kind of a transition's message, which is the same from its
// arrival to its end.
func (ks *kinds) follow(t Transition) *kind {
	m, rest := t.Message, ks.all[0]
	k := ks.byName[m.Kind]
	if t.From == Absent && k == nil {
		if k = ks.admit(m.Kind); k == nil {
			ks.inRest[m.Index] = true
		}
	}
	if ks.inRest[m.Index] {
		k = rest
	}
	switch Absent {
	case t.From:
		ks.arrivals++
		k.messages, k.lastArrival = k.messages+1, ks.arrivals
	case t.To:
		k.messages--
		delete(ks.inRest, m.Index)
	}
	return k
}

// firsts yields each kind that has a message waiting, and the one that it ranks first.
func (ks *kinds) firsts(ranking rank.Ranking) iter.Seq2[*kind, rank.Span] {
	return func(yield func(*kind, rank.Span) bool) {
		for _, k := range ks.all {
			if k.Waiting.IsEmpty() {
				continue
			}
			index, size := k.Waiting.Best(ranking)
			if !yield(k, rank.Span{First: index, Last: index, MinSize: size, MaxSize: size}) {
				return
			}
		}
	}
}

// admit returns a new kind, or nil if there is no room.
func (ks *kinds) admit(name string) *kind {
	var k *kind
	switch {
	case len(ks.byName) < maxKinds:
		k = &kind{}
		ks.all = append(ks.all, k)
	case ks.refused[name]:
		if k = ks.longestUnused(); k == nil {
			return nil
		}
		delete(ks.byName, k.name)
	default:
		if len(ks.refused) == maxRefused {
			clear(ks.refused)
		}
		ks.refused[name] = true
		return nil
	}
	*k = kind{Model: estimate.NewModel(), name: name}
	ks.byName[name] = k
	return k
}

// longestUnused returns a kind that has no messages, or nil.
func (ks *kinds) longestUnused() (oldest *kind) {
	for _, k := range ks.all[1:] {
		if k.messages == 0 && (oldest == nil || k.lastArrival < oldest.lastArrival) {
			oldest = k
		}
	}
	return oldest
}
