package prioritize_test

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/edgesched/edgesched/prioritize"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// There is CPU time for one of three messages. The largest promises the most.
func Example() {
	p, err := prioritize.New(nil)
	check(err)
	for i, size := range []int64{400_000, 900_000, 300_000} {
		check(p.Add(prioritize.Message{Index: int64(i), Size: size}))
	}
	if job, ok := p.NextProcess(); ok { // A core is free: run your operator.
		check(p.Processed(job.Index, prioritize.Outcome{Size: job.Size / 2, CPU: 300 * time.Millisecond}))
	}
	for job, ok := p.NextUpload(); ok; job, ok = p.NextUpload() { // A slot is free: send.
		fmt.Printf("message %d: %d bytes, processed: %t\n", job.Index, job.Size, job.Processed)
		check(p.Uploaded(job.Index))
	}
	// Output:
	// message 1: 450000 bytes, processed: true
	// message 2: 300000 bytes, processed: false
	// message 0: 400000 bytes, processed: false
}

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
	check(err)
	for i := range int64(5) {
		check(p.Add(prioritize.Message{Index: i, Size: 1000}))
	}
	process, _ := p.NextProcess()
	upload, _ := p.NextUpload()
	fmt.Println("process", process.Index, "upload", upload.Index)
	// Output: process 4 upload 0
}

func ExampleByScore() {
	darkShare := []float64{0.3, 0.1, 0.8} // Read from each image's thumbnail, say.
	p, err := prioritize.New(&prioritize.Options{
		Policy: prioritize.ByScore(func(m prioritize.Message) float64 { return darkShare[m.Index] }),
	})
	check(err)
	for i := range darkShare {
		check(p.Add(prioritize.Message{Index: int64(i), Size: 1000}))
	}
	process, _ := p.NextProcess()
	upload, _ := p.NextUpload()
	fmt.Println("process", process.Index, "upload", upload.Index)
	// Output: process 2 upload 1
}
