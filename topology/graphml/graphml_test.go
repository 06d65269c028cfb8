package graphml_test

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/edgesched/edgesched/topology"
	"github.com/edgesched/edgesched/topology/graphml"
)

const ms = time.Millisecond

func sample(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/towns.graphml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func read(t *testing.T, text string, options *graphml.Options) *graphml.Network {
	t.Helper()
	network, err := graphml.Read(strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// file wraps a graph's content. Each key's id is also its attribute's name.
func file(content string) string {
	var keys string
	for _, name := range strings.Fields("label lat lon X x y delay latency bandwidth LinkSpeedRaw LinkLabel PR BW g") {
		keys += `<key id="` + name + `"/>`
	}
	return "<graphml>" + keys + "<graph>\n" + content + "</graph></graphml>"
}

func data(key, value string) string { return `<data key="` + key + `">` + value + `</data>` }

func node(id string, content ...string) string {
	return `<node id="` + id + `">` + strings.Join(content, "") + `</node>`
}

// pair is a file with one link.
func pair(content string) string {
	return file(node("a", data("x", "0"), data("y", "0")) + node("b", data("x", "3"), data("y", "4")) +
		`<edge source="a" target="b">` + content + `</edge>`)
}

func TestSampleHoweverSaved(t *testing.T) {
	want := &graphml.Network{
		Spec: topology.Spec{
			Switches: []topology.Switch{
				{Name: "Málaga", X: -4.42, Y: 36.72}, {Name: "Córdoba", X: -4.78, Y: 37.88},
				{Name: "Sevilla", X: -5.99, Y: 37.39}, {Name: "Exchange", X: -5.205, Y: 37.055},
			},
			Links: []topology.Link{
				{From: "Málaga", To: "Córdoba", Delay: 664 * time.Microsecond, Bandwidth: 10 * topology.Gbps},
				{From: "Córdoba", To: "Sevilla", Delay: 2500 * time.Microsecond, Bandwidth: topology.Gbps},
				{From: "Sevilla", To: "Exchange", Delay: 394 * time.Microsecond, Bandwidth: 100 * topology.Mbps},
				{From: "Exchange", To: "Málaga", Delay: ms, Bandwidth: 100 * topology.Mbps},
			},
		},
		Geographic: true,
		Notes: []string{
			"1 of 4 nodes lack a position: put beside their neighbors",
			"1 of 4 links lack a delay: took it from their length",
			"1 of 4 links lack a delay and the position of an end: took it from their length as guessed",
			"2 of 4 links lack a bandwidth: took 100Mbps",
		},
	}
	clean := sample(t)
	encode := func(name string, e encoding.Encoding) string {
		text, err := e.NewEncoder().String(strings.Replace(clean, "utf-8", name, 1))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"clean":      clean,
		"BOM":        "\ufeff" + clean,
		"title":      "Towns\n" + clean,
		"CRLF":       strings.ReplaceAll(clean, "\n", "\r\n"),
		"indented":   "\n" + strings.NewReplacer(`">`, "\">\n\t ", "</data>", "\n </data>").Replace(clean),
		"upper case": strings.Replace(clean, "Latitude", "LATITUDE", 1),
		"UTF-16":     encode("UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"Latin-1":    encode("ISO-8859-1", charmap.ISO8859_1),
		"latin-1":    encode("latin-1", charmap.ISO8859_1),
		"cp1252":     encode("cp1252", charmap.Windows1252),
		"ascii":      strings.NewReplacer("utf-8", "ascii", "á", "&#225;", "ó", "&#243;").Replace(clean),
		"late keys":  strings.NewReplacer(`<graph edgedefault="undirected">`, "", `<key id="d1"`, `<graph><key id="d1"`).Replace(clean),
		"last key":   strings.NewReplacer(`id="d0"`, `id="unused"`, "</graph>", `<key id="d0" attr.name="label"/></graph>`).Replace(clean),
	} {
		if diff := cmp.Diff(want, read(t, text, nil), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLinkValues(t *testing.T) {
	stated := &graphml.Options{DelayUnit: time.Second, BandwidthUnit: topology.Gbps, DefaultDelay: 3 * ms, DefaultBandwidth: topology.Kbps}
	both := data("delay", "1ms") + data("bandwidth", "1Mbps")
	for _, c := range []struct {
		name, text string
		options    *graphml.Options
		delay      time.Duration
		bandwidth  topology.BitRate
		notes      []string
	}{
		{"units in the values", pair(data("latency", "2 ms") + data("bandwidth", "1 Gbit/s")), stated, 2 * ms, topology.Gbps, nil},
		{"zero delay", pair(data("delay", "0") + data("LinkSpeedRaw", "2e6")), stated, 0, 2 * topology.Mbps, nil},
		{"stated units", pair(data("delay", "0.02") + data("bandwidth", "2")), stated, 20 * ms, 2 * topology.Gbps, nil},
		{"large numbers in stated units", pair(data("delay", "20000") + data("bandwidth", "10000000")),
			&graphml.Options{DelayUnit: time.Microsecond, BandwidthUnit: 1}, 20 * ms, 10 * topology.Mbps, nil},
		{"assumed units", pair(data("delay", "4") + data("bandwidth", "2")), nil, 4 * ms, 2 * topology.Mbps, []string{
			"all links have a delay with no unit: took 1 as 1ms", "all links have a bandwidth with no unit: took 1 as 1Mbps",
		}},
		{"x and y give no length", pair(data("delay", "NaN") + data("bandwidth", " ")), stated, 3 * ms, topology.Kbps, []string{
			"all links lack a delay and a length: took 3ms", "all links lack a bandwidth: took 1kbps",
		}},
		{"a key's default", strings.Replace(pair(data("bandwidth", "1Mbps")), `"delay"/>`, `"delay" for="edge"><default>7ms</default></key>`, 1),
			nil, 7 * ms, topology.Mbps, nil},
		{"directed", strings.Replace(pair(both), "<graph>", `<graph edgedefault="directed">`, 1), nil, ms, topology.Mbps,
			[]string{"all links are directed: used both ways"}},
		{"loop, before its node", strings.Replace(pair(both), "<graph>", `<graph><edge source="a" target="a"/>`, 1), nil, ms, topology.Mbps,
			[]string{"1 of 2 edges join a node to itself: left out"}},
	} {
		got := read(t, c.text, c.options)
		want := []topology.Link{{From: "a", To: "b", Delay: c.delay, Bandwidth: c.bandwidth}}
		if diff := cmp.Diff(want, got.Spec.Links) + cmp.Diff(c.notes, got.Notes); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestDelayAcrossTheDateLine(t *testing.T) {
	got := read(t, file(node("a", data("lat", "0"), data("lon", "179.5"))+node("b", data("lat", "0"), data("lon", "-179.5"))+
		`<edge source="a" target="b"/>`), nil)
	if want := 556 * time.Microsecond; got.Spec.Links[0].Delay != want { // 111.2 km
		t.Errorf("one degree takes %v, want %v", got.Spec.Links[0].Delay, want)
	}
}

func TestNamesAreUnique(t *testing.T) {
	got := read(t, file(node("1", data("label", "Hub"))+node("2", data("label", "Hub"))+
		node("3", data("label", "Hub#1"))+node("4")+node("5", data("label", "New\n  York"))), nil)
	want := []topology.Switch{{Name: "Hub#1#1"}, {Name: "Hub#2"}, {Name: "Hub#1"}, {Name: "4"}, {Name: "New York"}}
	if diff := cmp.Diff(want, got.Spec.Switches); diff != "" {
		t.Error(diff)
	}
}

var mistakes = []struct{ text, want string }{
	{"", "no nodes: expected <graphml>"},
	{"graph [ node [ id 0 ] ]", "it is not XML; GraphML is the only graph format"},
	{"<gexf/>", "line 1: expected <graphml>, found <gexf>; GraphML is the only"},
	{"<graphml>\n<graph><node id='a'/>", "line 2: not valid XML: unexpected EOF"},
	{`<?xml version="1.0" encoding="runes"?><graphml/>`, "unknown encoding"},
	{"<graphml>" + strings.Repeat("<a>", 200), "nest more than 100 deep"},
	{`<graphml><key id="k" attr.name="x"/><key id="k" attr.name="y"/></graphml>`, `the key "k" is declared twice`},
	{file(node("a") + node("a")), `line 2: node "a": the id is used twice`},
	{file("<node/><node/>"), "it has no id"},
	{file(node("a", "<graph/>")), "one flat graph"},
	{file(node("a") + "<hyperedge/>"), "<hyperedge>"},
	{file(node("a", data("d9", "1"))), `declares "d9"`},
	{file(node("a") + `<edge source="a" target="z"/>`), `edge "a" to "z": no node has the id "z"`},
	{file(node("a", data("lat", "91"), data("lon", "0"))), "lat 91 is not within ±90 degrees"},
	{file(node("a", data("lat", "4,5"), data("lon", "0"))), `lat "4,5" is not a number`},
	{pair(data("delay", "1") + data("delay", "2")), `"delay" is given twice`},
	{pair(data("delay", "-1")), `delay "-1" is not a time`},
	{pair(data("delay", "-1ms")), `delay "-1ms" is not a time`},
	{pair(data("delay", "1 000ms")), `is not a time`},
	{pair(data("delay", "1e300s")), `is not a time`},
	{pair(data("delay", "20000")), `delay 20000 has no unit, and is too large for milliseconds; state what 1 means, as -delay-unit 1us`},
	{pair(data("bandwidth", "10000000")), `bandwidth 10000000 has no unit, and is too large for Mbit/s; state what 1 means, as -bandwidth-unit 1bps`},
	{pair(data("delay", "Inf")), `is not a time`},
	{pair(data("bandwidth", "0")), `bandwidth "0" is not positive`},
	{pair(data("bandwidth", "10MBps")), "could mean bits or bytes"},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		if _, err := graphml.Read(strings.NewReader(c.text), nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngave %v, want %q", c.text, err, c.want)
		}
	}
	for _, options := range []graphml.Options{{DefaultDelay: -1}, {BandwidthUnit: topology.BitRate(math.NaN())}} {
		if _, err := graphml.Read(strings.NewReader(sample(t)), &options); err == nil {
			t.Errorf("the options %+v were accepted", options)
		}
	}
}

func TestEndlessInput(t *testing.T) {
	var endless io.Reader = rand.NewChaCha8([32]byte{})
	if _, err := graphml.Read(endless, nil); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v, want the size limit", err)
	}
}

func TestTopologyZoo(t *testing.T) {
	dir := os.Getenv("EDGESCHED_DATA")
	if dir == "" {
		t.Skip("EDGESCHED_DATA is not set")
	}
	for name, want := range map[string][2]int{
		"Rediris": {19, 32}, "Abilene": {11, 14}, "Ai3": {10, 9}, "Garr201201": {61, 89}, "Ntt": {47, 216}, "Kdl": {754, 899},
	} {
		text, err := os.ReadFile(filepath.Join(dir, "topology-zoo", name+".graphml"))
		if err != nil {
			t.Fatal(err)
		}
		top, err := topology.New(read(t, string(text), nil).Spec)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := [2]int{top.NumSwitches(), top.NumLinks()}; got != want {
			t.Errorf("%s has %v switches and links, want %v", name, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample(f)))
	for _, c := range mistakes {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		network, err := graphml.Read(bytes.NewReader(text), nil)
		if err != nil {
			return
		}
		// How long a link may be is the one rule left to the topology.
		for i := range network.Spec.Links {
			network.Spec.Links[i].Delay = min(network.Spec.Links[i].Delay, time.Hour)
		}
		if _, err := topology.New(network.Spec); err != nil {
			t.Errorf("read an invalid network: %v", err)
		}
	})
}
