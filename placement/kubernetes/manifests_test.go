package kubernetes

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestObjectNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 63)
	pairs := [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"A", "b_c"}, {"a.b", "c"}, {long, "1"}, {long, "2"}}
	taken := make(map[string]bool)
	for _, pair := range pairs {
		if name := objectName(pair[0], pair[1], taken); len(validation.IsDNS1123Label(name)) > 0 {
			t.Errorf("%q gives the invalid name %q", pair, name)
		}
	}
	if len(taken) != len(pairs) {
		t.Errorf("some names are the same: %v", taken)
	}
}

func TestManifestsRefuseWhatCannotBeALabel(t *testing.T) {
	w := newWorld(t)
	w.Applications[1].Name = "my log"
	var out strings.Builder
	err := WriteManifests(&out, w.Scenario, "image")
	if err == nil || !strings.Contains(err.Error(), `application "my log" cannot be a label`) || out.Len() > 0 {
		t.Errorf("wrote %d bytes, with the error %v", out.Len(), err)
	}
}

func TestManifestsRequestDevicesAndTheWorkOnThem(t *testing.T) {
	w := newWorld(t)
	devices := map[string]int{"example.com/gpu": 1, "licenses": 1, "gpu": 2}
	w.Network.Hosts[1].Kind, w.Network.Hosts[1].Resources = "fast", devices
	w.detect().Resources, w.detect().WorkOn = devices, map[string]float64{"fast": 25}
	var out strings.Builder
	if err := WriteManifests(&out, w.Scenario, "a\nb: c"); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`limits: {"example.com/gpu":1,"nvidia.com/gpu":2}`, `counts them: {"licenses":1}`, "cpu: 63m", `image: "a\nb: c"`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in\n%s", want, &out)
		}
	}
}
