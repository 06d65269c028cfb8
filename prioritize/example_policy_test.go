package prioritize_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/edgesched/edgesched/prioritize"
)

// newestFirst processes the latest arrival and uploads the earliest.
type newestFirst struct{}

func (newestFirst) NewQueue(uint64) prioritize.Queue { return &stack{} }

type stack struct{ waiting []int64 }

func (s *stack) Observe(t prioritize.Transition) {
	if t.To == prioritize.Waiting {
		s.waiting = append(s.waiting, t.Message.Index)
	}
	if t.From == prioritize.Waiting {
		i := slices.Index(s.waiting, t.Message.Index)
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
}

func (s *stack) PickProcess(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{Index: s.waiting[len(s.waiting)-1]}, true
}

func (s *stack) PickUpload(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{Index: s.waiting[0]}, true
}

func ExamplePolicy() {
	p, err := prioritize.New(&prioritize.Options{Policy: newestFirst{}})
	if err != nil {
		log.Fatal(err)
	}
	for i := range int64(5) {
		if err := p.Add(prioritize.Message{Index: i, Size: 1000}); err != nil {
			log.Fatal(err)
		}
	}
	process, _ := p.NextProcess()
	upload, _ := p.NextUpload()
	fmt.Println("process", process.Index, "upload", upload.Index)
	// Output: process 4 upload 0
}
