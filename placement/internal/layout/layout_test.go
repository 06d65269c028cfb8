package layout_test

import (
	"strconv"
	"testing"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/edgesched/edgesched/placement/internal/layout"
	"github.com/edgesched/edgesched/topology"
)

// star has no positions, and an island beside it.
func star(leaves int) topology.Spec {
	network := topology.Spec{Switches: []topology.Switch{{Name: "hub"}, {Name: "island"}}}
	for i := range leaves {
		network.Switches = append(network.Switches, topology.Switch{Name: strconv.Itoa(i)})
		network.Links = append(network.Links, topology.Link{From: "hub", To: strconv.Itoa(i)})
	}
	return network
}

func TestSwitchesAndLabelsKeepApartOnTheMap(t *testing.T) {
	mesh, err := topology.HexMesh(5, 4)
	if err != nil {
		t.Fatal(err)
	}
	for name, network := range map[string]topology.Spec{"mesh": mesh, "tree": star(8), "rings": star(60), "two": star(0)} {
		m := layout.New(network, "", 900)
		if m.Schematic != (name != "mesh") || m.Width > 900 {
			t.Errorf("%s: schematic is %t, at a width of %v", name, m.Schematic, m.Width)
		}
		var boxes []r2.Box
		for _, s := range network.Switches {
			at := m.At[s.Name]
			boxes = append(boxes, r2.NewBox(at.X-4, at.Y-4, at.X+4, at.Y+4))
			if box, found := m.Label(s.Name, r2.Vec{X: 60, Y: 14}, 10); found {
				boxes = append(boxes, box)
			} else if name != "rings" {
				t.Errorf("%s: no room for the label of %s", name, s.Name)
			}
		}
		for i, a := range boxes {
			if page := r2.NewBox(0, 0, m.Width, m.Height); !page.Contains(a.Min) || !page.Contains(a.Max) {
				t.Errorf("%s: %v is off the map", name, a)
			}
			for _, b := range boxes[:i] {
				if a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y {
					t.Errorf("%s: %v covers %v", name, a, b)
				}
			}
		}
	}
}
