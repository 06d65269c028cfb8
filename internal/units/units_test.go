package units_test

import (
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/internal/units"
)

// Sizes, bandwidths and money are tested through their types, in package topology.

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1min": time.Minute, "1m30s": 90 * time.Second, " 2 Hours": 2 * time.Hour, "1.5\u00a0sec": 1500 * time.Millisecond,
		"7d": 7 * 24 * time.Hour, "1e-3 s": time.Millisecond, "250 µs": 250 * time.Microsecond, "0s": 0,
	} {
		if got, err := units.Duration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"0": "has no unit", "1 0ms": "is not a number", "10,5ms": "is not a number", "1month": "unknown unit", "1e9h": "292 years",
	} {
		if _, err := units.Duration(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestRates(t *testing.T) {
	for text, want := range map[string]float64{"960/min": 16, "10fps": 10, "30 FPS": 30, "1800 / h": 0.5, "2kHz": 2000, "86400/day": 1} {
		var got float64
		if err := units.Parse(&got, units.Rate, text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestUnambiguous(t *testing.T) {
	for text, refused := range map[string]bool{
		"150kb": true, "1 gib ": true, "100b": true, "100 MBPS": true, "100mBps": true, "0.09/gb": true,
		"150kB": false, "150KB": false, "400Mi": false, "100mbps": false, "100 MBIT/S": false, "1Gb/s": false,
	} {
		if err := units.Bytes.Unambiguous(text); (err != nil) != refused {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
