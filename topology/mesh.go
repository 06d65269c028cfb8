package topology

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// HexMesh describes a mesh of hexagonal cells, each with a switch linked to its
// up to six neighbors. The switches are named s1, s2, … row by row and lie one
// unit apart; every link has a delay of 10 ms and 100 Mbit/s. Change what you
// like, add hosts, and pass the result to [New].
func HexMesh(columns, rows int) (Spec, error) {
	if columns < 1 || rows < 1 || columns > maxSwitches/rows {
		return Spec{}, fmt.Errorf("a %d×%d mesh is not between 1×1 and %d switches", columns, rows, maxSwitches)
	}
	var spec Spec
	for row := range rows {
		for column := range columns {
			spec.Switches = append(spec.Switches, Switch{
				Name: "s" + strconv.Itoa(len(spec.Switches)+1),
				X:    float64(column) + float64(row%2)/2,
				Y:    float64(row) * math.Sqrt(3) / 2,
			})
		}
	}
	for i, from := range spec.Switches {
		row, column := i/columns, i%columns
		for _, to := range [][2]int{{row, column + 1}, {row + 1, column + row%2 - 1}, {row + 1, column + row%2}} {
			if to[0] < rows && to[1] >= 0 && to[1] < columns {
				spec.Links = append(spec.Links, Link{
					From: from.Name, To: spec.Switches[to[0]*columns+to[1]].Name,
					Delay: 10 * time.Millisecond, Bandwidth: 100 * Mbps,
				})
			}
		}
	}
	return spec, nil
}
