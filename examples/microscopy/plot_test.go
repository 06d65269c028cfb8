package main

import (
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/replay"
)

func TestAMessageWithoutCPUTimeDoesNotSetTheScale(t *testing.T) {
	trace := replay.Trace{
		{Index: 0, RawSize: 9000, ProcessedSize: 1000},
		{Index: 1, RawSize: 9000, ProcessedSize: 7000, CPU: time.Second},
		{Index: 2, RawSize: 9000, ProcessedSize: 8000, CPU: time.Second},
	}
	f, err := estimate("", trace, nil)
	if err != nil {
		t.Fatal(err)
	}
	if top, last := f.Panels[0][0].Y.Max, f.Legend[len(f.Legend)-1].Name; top != 8 || last != "off the scale" {
		t.Errorf("the axis ends at %v kB/s and the legend with %q; want 8 and the mark for what is off the scale", top, last)
	}
}
