package kubernetes

import (
	"context"
	"maps"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	evictionWindow  = 10 * time.Minute // over which [Options.MaxEvictions] counts
	evictionBackoff = time.Minute      // for a pod whose eviction was refused
)

// An evictor keeps evictions within their limit.
type evictor struct {
	limit            int
	due              bool // something has changed since the last look
	evicted, refused recent
}

// Recent pods each have the time at which they are forgotten.
type recent map[types.UID]time.Time

// expire reports whether it forgot any.
func (r recent) expire() bool {
	before := len(r)
	maps.DeleteFunc(r, func(_ types.UID, until time.Time) bool { return time.Now().After(until) })
	return len(r) < before
}

func (s *scheduler) rebalance(ctx context.Context) {
	e := &s.evictor
	if allowsMore, mayRetry := e.evicted.expire(), e.refused.expire(); !e.due && !allowsMore && !mayRetry || len(e.evicted) >= e.limit {
		return
	}
	e.due = false
	moved, protected, err := s.config.newPlanner(s.watcher.snapshot()).rebalance(ctx, e.limit-len(e.evicted), e.refused)
	if err != nil {
		s.fail(ctx, "rebalancing", err)
	}
	for _, p := range protected {
		s.backOff(ctx, p, p.message)
	}
	// The moves help only together, so ask about them all before making any.
	if s.evict(ctx, moved, []string{metav1.DryRunAll}) {
		s.evict(ctx, moved, nil)
	}
}

// evict stops at the first eviction that is refused, and reports whether none was.
func (s *scheduler) evict(ctx context.Context, pods []*pod, dryRun []string) (granted bool) {
	for _, p := range pods {
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		err := s.client.CoreV1().Pods(p.Namespace).EvictV1(request, &policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name},
			DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun, Preconditions: metav1.NewUIDPreconditions(string(p.UID))},
		})
		cancel()
		if err != nil {
			s.backOff(ctx, p, err.Error())
			s.evictor.due = true
			return false
		}
		if dryRun == nil {
			s.evictor.evicted[p.UID] = time.Now().Add(evictionWindow)
			_ = s.record(ctx, p, v1.EventTypeNormal, "Rebalanced", p.message) // A failure is logged.
		}
	}
	return true
}

// backOff leaves a pod alone for a while, and says why.
func (s *scheduler) backOff(ctx context.Context, p *pod, reason string) {
	s.evictor.refused[p.UID] = time.Now().Add(evictionBackoff)
	_ = s.record(ctx, p, v1.EventTypeWarning, "FailedEviction", reason) // A failure is logged.
}
