package placementplot

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/spatial/r2"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/topology"
)

func TestManyKindsAndSizesShareGroups(t *testing.T) {
	var (
		hosts []topology.Host
		apps  []placement.Application
	)
	for i, kind := range []string{"f", "a", "b", "c", "", "d", "f"} {
		hosts = append(hosts, topology.Host{Kind: kind})
		apps = append(apps, placement.Application{Operators: make([]placement.Operator, 7-i)})
	}
	kinds, sizes := byKind(hosts), bySize(apps)
	diff := cmp.Diff([]string{"f", "no model given", "a", "b", "other models"}, kinds.names) +
		cmp.Diff([]int{0, 2, 3, 4, 1, 4, 0}, kinds.of) +
		cmp.Diff([]string{"1 to 2 operators", "3 to 4 operators", "5 to 6 operators", "7 operators"}, sizes.names) +
		cmp.Diff([]float64{5.5, 3.5, 1.5, 0}, sizes.ratios(func(i int) float64 { return float64(i) }, func(int) float64 { return 1 }))
	if diff != "" {
		t.Error(diff)
	}
}

func TestRadialLayoutKeepsSwitchesApart(t *testing.T) {
	network, err := topology.HexMesh(5, 4)
	if err != nil {
		t.Fatal(err)
	}
	for islands := range 3 {
		at := radial(network)
		for _, a := range network.Switches {
			for _, b := range network.Switches {
				if a != b && r2.Norm(r2.Sub(at[a.Name], at[b.Name])) < 0.3 {
					t.Errorf("with %d islands, %s and %s touch", islands, a.Name, b.Name)
				}
			}
		}
		network.Switches = append(network.Switches, topology.Switch{Name: strconv.Itoa(islands)})
	}
}
