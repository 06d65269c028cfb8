package scenario_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

const placementSample = "testdata/placement1.json"

func TestPlacementVersion1(t *testing.T) {
	want := []placement.Assignment{{Application: "café", Operator: "detect#1", Host: "a"}, {Application: "café", Operator: "detect#2", Host: `"b"`}}
	sample := contents(t, placementSample)
	const asYAML = "version: 1\nassignments:\n- {application: café, operator: detect#1, host: a}\n- {application: café, operator: detect#2, host: '\"b\"'}\n"
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, ", ", ",\r\n"), asYAML} {
		got, err := scenario.ReadPlacement(strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
	var out strings.Builder
	must(t, scenario.WritePlacement(&out, want))
	if diff := cmp.Diff(sample, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestPlacementVersion2(t *testing.T) {
	want := []placement.Assignment{
		{Application: "shop", Operator: "detect#1", Host: "a", Setting: placement.Setting{Replicas: 2, Count: 16, Within: 10 * ms}},
		{Application: "shop", Operator: "alert", Host: "b"},
	}
	sample := contents(t, "testdata/placement2.json")
	got, err := scenario.ReadPlacement(strings.NewReader(sample))
	must(t, err)
	var out strings.Builder
	must(t, scenario.WritePlacement(&out, want))
	if diff := cmp.Diff(want, got) + cmp.Diff(sample, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesInAPlacement(t *testing.T) {
	sample := contents(t, placementSample)
	for _, m := range []mistake{
		{`"version": 1`, `"version": 3, "more": 1`, "line 1, column 13: version: the file has format version 3, and this release reads up to 2; upgrade edgesched"},
		{`"version": 1, `, ``, `line 1, column 1: the field "version" is missing`},
		{`, "host": "a"`, ``, `line 1, column 32: assignments: the field "host" is missing`},
		{`#2`, `#1`, `line 1, column 94: assignments: "café/detect#1" is given twice`},
		{sample, contents(t, ownSample), `this is not a placement, which is JSON with "version" and "assignments"`},
		{`"host": "a"`, `"host": "a", "setting": {"replicas": 2}`, `line 1, column 104: setting: this needs "version": 2 at the top of the file`},
		{sample, "", "the file is empty"},
	} {
		if _, err := scenario.ReadPlacement(strings.NewReader(strings.Replace(sample, m.old, m.replacement, 1))); err == nil || err.Error() != m.want {
			t.Errorf("got %v\nwant %s", err, m.want)
		}
	}
}
