package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestMistakesWithOneCauseAreToldOnce(t *testing.T) {
	var all []error
	for i := range 40 {
		all = append(all, fmt.Errorf("application %d: %w", i, errors.New("it has a cycle")), fmt.Errorf("host %d is odd", i))
	}
	err := foldRepeats(errors.Join(all...))
	lines := strings.Split(err.Error(), "\n")
	if len(lines) != 21 || lines[0] != "application 0: it has a cycle (and 39 more like it)" || lines[2] != "host 1 is odd" ||
		lines[20] != "and 21 more mistakes" || !errors.Is(err, all[0]) {
		t.Errorf("got %v", err)
	}
}
