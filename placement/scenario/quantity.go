package scenario

import (
	"encoding"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/edgesched/edgesched/placement/scenario/internal/jsondoc"
	"github.com/edgesched/edgesched/power"
)

// The units of quantities that have no text form of their own.
const (
	unitPower = "W"
	unitRate  = "/s"
	unitWork  = "MI"
)

func watts(v jsondoc.Value) power.Watts { return power.Watts(quantity(v, unitPower)) }
func rate(v jsondoc.Value) float64      { return quantity(v, unitRate) }

// bare returns a value without its quotes, if it has any.
func bare(v jsondoc.Value) string {
	if v.IsText() {
		return v.Text()
	}
	return v.Raw()
}

// wantUnit records a fault if a value is a number and nothing more.
func wantUnit(v jsondoc.Value, example string) {
	if _, err := strconv.ParseFloat(strings.TrimSpace(bare(v)), 64); err == nil {
		v.Faultf("%.40s has no unit; write it like %q", v.Raw(), example)
	}
}

func cutUnit(text string) (number, unit string) {
	text = strings.TrimSpace(text)
	number = strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || r == '/' })
	return strings.TrimSpace(number), text[len(number):]
}

// quantity reads a number followed by the given unit.
func quantity(v jsondoc.Value, unit string) float64 {
	if v.Raw() == "" {
		return 0
	}
	example := "25" + unit
	wantUnit(v, example)
	number, found := cutUnit(bare(v))
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !strings.EqualFold(found, unit) {
		v.Want("a quantity like " + strconv.Quote(example))
	}
	return n
}

func duration(v jsondoc.Value) time.Duration {
	const example = "10ms"
	wantUnit(v, example)
	d, err := parseDuration(bare(v))
	if err != nil {
		v.Want("a time like " + strconv.Quote(example) + ", in ns, us, ms, s, m or h")
	}
	return d
}

func parseDuration(text string) (time.Duration, error) {
	number, unit := cutUnit(text)
	return time.ParseDuration(number + strings.ToLower(unit))
}

// percent reads "10%" as 0.1.
func percent(v jsondoc.Value) float64 {
	number, hasSign := strings.CutSuffix(strings.TrimSpace(bare(v)), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number)+"e-2", 64) // Dividing would round twice.
	if !hasSign || err != nil || share < 0 {
		v.Want(`a percentage like "10%"`)
	}
	return share
}

// measure reads a quantity of a type that knows its units.
func measure[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](v jsondoc.Value) (m T) {
	if !v.Present() {
		return m
	}
	if err := P(&m).UnmarshalText([]byte(bare(v))); err != nil {
		v.Faultf("%.200s", err)
	}
	return m
}

const maxWhole = 1e9

func count(v jsondoc.Value) int {
	n := v.Number()
	if n != math.Trunc(n) || math.Abs(n) > maxWhole {
		v.Want("a whole number of at most 10^9")
		return 0
	}
	return int(n)
}

// positive reads a field for which the library takes zero to mean the default,
// which is not what someone who writes a zero means.
func positive[T ~int | ~int64 | ~float64](v jsondoc.Value, read func(jsondoc.Value) T) T {
	n := read(v)
	if n <= 0 {
		v.Faultf("it cannot be zero or negative; give a positive value, or leave the field out for the default")
	}
	return n
}

// choice reads one of some words, in any letter case. The first is the default.
func choice(v jsondoc.Value, words ...string) string {
	if word := strings.ToLower(v.Text()); slices.Contains(words, word) {
		return word
	}
	last := len(words) - 1
	v.Want(`"` + strings.Join(words[:last], `", "`) + `" or "` + words[last] + `"`)
	return words[0]
}

func named[V comparable](v jsondoc.Value, read func(jsondoc.Value) V) (m map[string]V) {
	if !v.Present() {
		return m
	}
	return jsondoc.Map(v, read)
}
