package search

import (
	"context"
	"errors"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
)

// rival runs AELS-PA on s, and returns s, or nil if it fails or cannot win.
//
// On a large network AELS-PA takes longer than the whole search, so it runs in
// slices of time, and is dropped once what it has placed breaks more SLAs than
// some placement that fits. Timing decides when it loses, never whether.
func (j *job) rival(ctx context.Context, s *placement.State) *placement.State {
	_, neverSpeedsUp := j.p.Options().Latency.(latency.Paper)
	mayDrop := neverSpeedsUp && j.violationPrice == 0 && j.curve == nil
	for slice := 20 * time.Millisecond; ; slice += slice / 16 {
		sliceCtx, cancel := context.WithTimeout(ctx, slice)
		err := placement.AELSPA{}.Place(sliceCtx, s)
		cancel()
		switch {
		case err == nil:
			return s
		case ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded):
			return nil
		case mayDrop && int64(s.Score().Violations) > j.fewestViolations.Load():
			return nil
		}
	}
}
