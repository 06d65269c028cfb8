package lossless_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize"
	"github.com/edgesched/edgesched/prioritize/lossless"
	"github.com/edgesched/edgesched/prioritize/replay"
)

// measure returns what the operator does with a real image, in the least time of 20 runs.
func measure(b *testing.B, name string) replay.Record {
	original := image(b, name)
	r := replay.Record{RawSize: int64(len(original)), CPU: time.Hour, Kind: name[len(name)-3:]}
	var packed bytes.Buffer
	for range 20 {
		packed.Reset()
		start := time.Now()
		_ = lossless.Operator{}.Process(b.Context(), &packed, bytes.NewReader(original)) // Declining leaves packed empty.
		r.CPU = min(r.CPU, time.Since(start))
	}
	r.ProcessedSize = cmp.Or(int64(packed.Len()), r.RawSize)
	return r
}

// BenchmarkLinks finds the links on which choosing well matters with this operator.
// It replays a shuffled backlog of real images on one core, and reports the time that
// random saves against sending all as it is, and that others save against random.
func BenchmarkLinks(b *testing.B) {
	images := []replay.Record{measure(b, "worms16.tif"), measure(b, "cells.tif"), measure(b, "grey16.png")}
	rng, trace := rand.New(rand.NewPCG(1, 0)), make(replay.Trace, 3000)
	for i := range trace {
		trace[i] = images[rng.IntN(len(images))]
		trace[i].Index = int64(i)
	}
	for _, mbps := range []prioritize.BitRate{100, 200, 300, 500, 1000, 2000, 5000} {
		b.Run(fmt.Sprint(mbps, "Mbps"), func(b *testing.B) {
			seconds := func(cores int, policy prioritize.Policy) float64 {
				result, err := replay.Run(trace, replay.Node{Cores: cores, Uplink: mbps * prioritize.Mbps}, &replay.Options{Policy: policy})
				if err != nil {
					b.Fatal(err)
				}
				return result.Makespan.Seconds()
			}
			for b.Loop() {
				random := seconds(1, prioritize.Random{})
				b.ReportMetric(100*(1-random/seconds(0, prioritize.Random{})), "%random")
				b.ReportMetric(100*(1-seconds(1, prioritize.Adaptive{})/random), "%adaptive")
				b.ReportMetric(100*(1-seconds(1, replay.Oracle(trace))/random), "%oracle")
			}
		})
	}
}
