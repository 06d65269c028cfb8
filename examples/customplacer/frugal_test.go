package main

import (
	"testing"

	"github.com/edgesched/edgesched/placement/placementtest"
)

func TestFrugalConforms(t *testing.T) {
	if err := placementtest.Check(Frugal{}); err != nil {
		t.Fatal(err)
	}
}
