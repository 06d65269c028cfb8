package replay_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/replay"
)

// How much is prioritising worth on one core and a 15 Mbit/s link?
func Example() {
	trace, err := replay.Generate(&replay.GenerateOptions{Shape: replay.Steps, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	node := replay.Node{Cores: 1, Uplink: 15 * prioritize.Mbps}
	for _, policy := range []prioritize.Policy{prioritize.FIFO{}, prioritize.Adaptive{}} {
		result, err := replay.Run(trace, node, &replay.Options{Policy: policy})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%T: %.0f s\n", policy, result.Makespan.Seconds())
	}
	bound, err := replay.Bound(trace, node)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("no policy beats %.0f s\n", bound.Seconds())
	// Output:
	// prioritize.FIFO: 174 s
	// prioritize.Adaptive: 170 s
	// no policy beats 169 s
}

// A spreadsheet's export reads like the plain file that a Writer makes of it.
func ExampleRead() {
	trace, err := replay.Read(strings.NewReader(`Tuesday's scan
Index;Arrival s;Raw bytes;Processed bytes;CPU s;Note
0;0;470.000;310.000;0,41;grid
1;0,05;480.250;479.900;0,3;sample
`))
	if err != nil {
		log.Fatal(err)
	}
	if err := replay.NewWriter(os.Stdout).Write(trace...); err != nil {
		log.Fatal(err)
	}
	// Output:
	// index,arrival_s,raw_bytes,processed_bytes,cpu_s,trace_version,kind,measured
	// 0,0,470000,310000,0.41,3,,1
	// 1,0.05,480250,479900,0.3,3,,1
}
