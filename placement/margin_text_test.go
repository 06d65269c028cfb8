package placement_test

import (
	"testing"

	"github.com/edgesched/edgesched/placement"
)

func TestParseMargin(t *testing.T) {
	for text, want := range map[string]placement.Margin{
		"10%": {Rate: 0.1, Work: 0.1}, "7.5 %": {Rate: 0.075, Work: 0.075}, "0%": {}, "250%": {Rate: 2.5, Work: 2.5},
		"rate=30%": {Rate: 0.3}, "Work=5%": {Work: 0.05}, "work=10%, rate=30%": {Rate: 0.3, Work: 0.1},
	} {
		if got, err := placement.ParseMargin(text); got != want || err != nil {
			t.Errorf("%q gives %+v and the error %v; want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "10", "0.1", "%", "-5%", "NaN%", "Inf%", "7,5%", "10%,20%", "rate=30", "rate=", "size=10%", "rate=1%,rate=2%", "rate=1%,", "10%,work=5%",
	} {
		if got, err := placement.ParseMargin(text); err == nil {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}
