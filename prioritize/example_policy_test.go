package prioritize_test

import (
	"fmt"
	"log"
	"slices"
	"time"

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

// deadlines processes and uploads the message that is due first.
type deadlines struct {
	due    map[int64]time.Duration
	states map[int64]prioritize.State
}

func (d deadlines) NewQueue(uint64) prioritize.Queue {
	return deadlines{d.due, map[int64]prioritize.State{}}
}

func (d deadlines) Observe(t prioritize.Transition) { d.states[t.Message.Index] = t.To }

func (d deadlines) earliest(among ...prioritize.State) (pick prioritize.Pick, ok bool) {
	for index, state := range d.states {
		if slices.Contains(among, state) && (!ok || d.due[index] < d.due[pick.Index]) {
			pick.Index, ok = index, true
		}
	}
	return pick, ok
}

func (d deadlines) PickProcess(prioritize.Status) (prioritize.Pick, bool) {
	return d.earliest(prioritize.Waiting)
}

func (d deadlines) PickUpload(prioritize.Status) (prioritize.Pick, bool) {
	return d.earliest(prioritize.Waiting)
}

func (d deadlines) PickReady(prioritize.Status) (prioritize.Pick, bool) {
	return d.earliest(prioritize.Ready, prioritize.Waiting)
}

// Messages 0 and 1 are processed in that order, and message 2 is not. They leave by their deadlines.
func ExampleReadyPicker() {
	due := map[int64]time.Duration{0: time.Hour, 1: time.Second, 2: time.Minute}
	p, err := prioritize.New(&prioritize.Options{Policy: deadlines{due: due}})
	if err != nil {
		log.Fatal(err)
	}
	for index := range int64(3) {
		err := p.Add(prioritize.Message{Index: index, Size: 1000})
		if err == nil && index < 2 {
			job, _ := p.NextProcess()
			err = p.Processed(job.Index, prioritize.Outcome{Size: 500})
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	for job, ok := p.NextUpload(); ok; job, ok = p.NextUpload() {
		fmt.Print(job.Index, " ")
	}
	// Output: 1 2 0
}
