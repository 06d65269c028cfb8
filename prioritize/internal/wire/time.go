package wire

import (
	"fmt"
	"math"
	"math/big"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Times are worked on with more bits than a float64 has, to keep their nanoseconds.
const timeBits = 128

// farthest is in seconds from 1970. Either way, that is still a year of four digits.
const farthest = 6e10

// FormatTime keeps to what [ParseTime] takes, lest a wild time get a file refused.
func FormatTime(t time.Time) string {
	if t.Unix() >= farthest || t.Unix() < -farthest {
		t = time.Unix(min(max(t.Unix(), -farthest), farthest), 0)
	}
	seconds := new(big.Float).SetPrec(timeBits).SetInt64(t.Unix())
	seconds.Add(seconds, big.NewFloat(float64(t.Nanosecond())/1e9))
	return strings.TrimSuffix(seconds.Text('f', 9), "000")
}

// ParseTime reads seconds since 1970. No text is the zero time.
func ParseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if rough, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(rough) <= farthest && len(text) <= 100 {
		if exact, _, err := big.ParseFloat(text, 0, timeBits, big.ToNearestEven); err == nil {
			whole := math.Floor(rough)
			fraction, _ := exact.Sub(exact, big.NewFloat(whole)).Float64()
			return time.Unix(int64(whole), int64(math.Round(fraction*1e9))).UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("want seconds since 1970, not %.40q", text)
}

const timingHeader, timingFormat = "Server-Timing", "restore;dur=%f"

// SetRestoreTime says in an answer how long the gateway took to restore an encoded upload.
func SetRestoreTime(answer http.Header, took time.Duration) {
	answer.Set(timingHeader, fmt.Sprintf(timingFormat, 1e3*took.Seconds()))
}

// RestoreTime is the inverse of [SetRestoreTime], and 0 for an answer that does not say.
func RestoreTime(answer http.Header) time.Duration {
	var milliseconds float64
	_, _ = fmt.Sscanf(answer.Get(timingHeader), timingFormat, &milliseconds)
	return max(time.Duration(1e6*milliseconds), 0)
}
