package cputime

import (
	"testing"
	"time"
)

func TestMeasureCountsWorkAndNotWaiting(t *testing.T) {
	if _, ok := threadTime(); !ok {
		t.Skip("this system has no thread clock")
	}
	const span = 100 * time.Millisecond
	if got := Measure(func() { time.Sleep(span) }); got > span/2 {
		t.Errorf("sleeping took %v of CPU", got)
	}
	var worked time.Duration
	for deadline := time.Now().Add(time.Minute); worked < span/4 && time.Now().Before(deadline); {
		worked += Measure(func() {
			for start := time.Now(); time.Since(start) < span/10; {
				continue
			}
		})
	}
	if worked < span/4 {
		t.Errorf("a minute of work took %v of CPU", worked)
	}
}
