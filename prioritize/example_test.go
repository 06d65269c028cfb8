package prioritize_test

import (
	"fmt"
	"log"
	"time"

	"github.com/edgesched/edgesched/prioritize"
)

// There is CPU time for one of three messages. The largest promises the most.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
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

func ExampleByScore() {
	darkShare := []float64{0.3, 0.1, 0.8} // Read from each image's thumbnail, say.
	p, err := prioritize.New(&prioritize.Options{
		Policy: prioritize.ByScore(func(m prioritize.Message) float64 { return darkShare[m.Index] }),
	})
	if err != nil {
		log.Fatal(err)
	}
	for i := range darkShare {
		if err := p.Add(prioritize.Message{Index: int64(i), Size: 1000}); err != nil {
			log.Fatal(err)
		}
	}
	process, _ := p.NextProcess()
	upload, _ := p.NextUpload()
	fmt.Println("process", process.Index, "upload", upload.Index)
	// Output: process 2 upload 1
}
