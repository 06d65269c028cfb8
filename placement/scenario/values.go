package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/internal/units"
	"github.com/edgesched/edgesched/placement"
)

// The values of a file whose Go types have no text form of their own.
type (
	duration time.Duration
	watts    float64
	rate     float64
	percent  float64
	number   float64
	replicas int
	work     string // as "25MI" or "12ms on box"; see [reader.work]

	choices[T any] []T // One is written without brackets.
)

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }
func (w watts) MarshalText() ([]byte, error)    { return []byte(units.Decimal(float64(w), 0) + "W"), nil }
func (r rate) MarshalText() ([]byte, error)     { return []byte(units.Decimal(float64(r), 0) + "/s"), nil }
func (p percent) MarshalText() ([]byte, error) {
	return []byte(units.Decimal(float64(p), 2) + "%"), nil
}

func (w *watts) UnmarshalText(text []byte) error { return units.Parse(w, units.Power, string(text)) }
func (r *rate) UnmarshalText(text []byte) error  { return units.Parse(r, units.Rate, string(text)) }
func (p *percent) UnmarshalText(text []byte) error {
	return units.Parse(p, units.Percent, string(text))
}

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := units.Duration(string(text))
	*d = duration(parsed)
	return err
}

// UnmarshalText takes one percentage for both the rates and the work.
func (m *fileMargin) UnmarshalText(text []byte) error {
	err := m.Rate.UnmarshalText(text)
	if m.Work = m.Rate; m.Rate < 0 {
		return errors.New("it cannot be negative")
	}
	return err
}

// MarshalJSON writes what is not finite as text, so that the reader says where it is.
func (n number) MarshalJSON() ([]byte, error) {
	text := units.Decimal(float64(n), 0)
	if math.IsInf(float64(n), 0) || math.IsNaN(float64(n)) {
		text = strconv.Quote(text)
	}
	return []byte(text), nil
}

func (r replicas) MarshalJSON() ([]byte, error) {
	if r == placement.AutoReplicas {
		return json.Marshal("auto")
	}
	return json.Marshal(int(r))
}

func (r *replicas) UnmarshalText(text []byte) error {
	count, err := strconv.ParseFloat(string(text), 64)
	if *r = replicas(count); strings.EqualFold(string(text), "auto") {
		*r = placement.AutoReplicas
	} else if err != nil || float64(*r) != count || count < 1 || count > placement.MaxReplicas {
		return fmt.Errorf(`want a count from 1 to %d, or "auto", found %.40s`, placement.MaxReplicas, text)
	}
	return nil
}

func (c choices[T]) MarshalJSON() ([]byte, error) {
	if len(c) == 1 {
		return json.Marshal(c[0])
	}
	return json.Marshal([]T(c))
}
