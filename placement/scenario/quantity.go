package scenario

import (
	"encoding"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/placement/scenario/internal/jsondoc"
)

// The units of quantities that have no text form of their own.
const (
	unitPower = "W"
	unitRate  = "/s"
	unitWork  = "MI"
)

var numberAndUnit = regexp.MustCompile(`^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[\s\p{Zs}]*([\pL/]*)\s*$`)

// split returns the two parts of a quantity, or nothing if it has another form.
func split(v jsondoc.Value, example string) (number, unit string) {
	text := v.Raw()
	if v.IsText() {
		text = v.Text()
	}
	parts := numberAndUnit.FindStringSubmatch(text)
	if parts == nil {
		return "", ""
	}
	if parts[2] == "" {
		v.Faultf("%.40s has no unit; write it like %q", v.Raw(), example)
	}
	return parts[1], parts[2]
}

// quantity reads a number followed by the given unit.
func quantity(v jsondoc.Value, unit string) float64 {
	if !v.Present() {
		return 0
	}
	example := "25" + unit
	number, found := split(v, example)
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !strings.EqualFold(found, unit) {
		v.Want("a quantity like " + strconv.Quote(example))
	}
	return n
}

func duration(v jsondoc.Value) time.Duration {
	const example = "10ms"
	number, unit := split(v, example)
	text := number + strings.ToLower(unit)
	if text == "" && v.IsText() {
		text = v.Text() // perhaps of several parts, as in "1m30s"
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		v.Want("a time like " + strconv.Quote(example) + ", in ns, us, ms, s, m or h")
	}
	return d
}

// measure reads a quantity of a type that knows its units.
func measure[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](v jsondoc.Value) (m T) {
	if !v.Present() {
		return m
	}
	text := v.Raw()
	if v.IsText() {
		text = v.Text()
	}
	if err := P(&m).UnmarshalText([]byte(text)); err != nil {
		v.Faultf("%.200s", err)
	}
	return m
}
