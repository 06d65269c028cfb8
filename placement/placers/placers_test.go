package placers_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/placers"
)

func TestFind(t *testing.T) {
	for _, name := range placers.Names() {
		if found, err := placers.Find(strings.ToUpper(name)); err != nil || found.Name != name || found.New(1) == nil {
			t.Errorf("%s: found %q, with the error %v", name, found.Name, err)
		}
	}
	if _, err := placers.Find("best"); err == nil || !strings.Contains(err.Error(), "choose from lapse, ") {
		t.Errorf("an unknown name has the error %v", err)
	}
}

type stuck struct{}

func (stuck) Place(ctx context.Context, _ *placement.State) error { <-ctx.Done(); return ctx.Err() }

func TestExactIsStoppedInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		exact, _ := placers.Find("exact")
		exact.New = func(uint64) placement.Placer { return stuck{} }
		start := time.Now()
		if err := exact.Limited(1).Place(t.Context(), nil); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 30*time.Second {
			t.Errorf("it ended after %v with %v", time.Since(start), err)
		}
	})
}
