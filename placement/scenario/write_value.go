package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/edgesched/edgesched/power"
)

func namedField[V comparable](e *encoder, name string, m map[string]V, encode func(V) string) string {
	if len(m) == 0 {
		return ""
	}
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		fields = append(fields, e.text(key)+": "+encode(m[key]))
	}
	return field(name, object(fields...))
}

func (e *encoder) text(s string) string {
	if !utf8.ValidString(s) {
		e.fail(fmt.Errorf("the text %q is not UTF-8", s))
	}
	var out bytes.Buffer
	quoter := json.NewEncoder(&out)
	quoter.SetEscapeHTML(false)
	_ = quoter.Encode(s) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}

func (e *encoder) checkFinite(numbers ...float64) {
	for _, n := range numbers {
		if math.IsInf(n, 0) || math.IsNaN(n) {
			e.fail(errors.New("it has a number that is not finite"))
		}
	}
}

func (e *encoder) count(n int) string {
	if math.Abs(float64(n)) > maxWhole {
		e.fail(fmt.Errorf("the count %d is past the limit of 10^9", n))
	}
	return strconv.Itoa(n)
}

func (e *encoder) number(n float64) string {
	e.checkFinite(n)
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func (e *encoder) quantity(n float64, unit string) string { return `"` + e.number(n) + unit + `"` }
func (e *encoder) watts(w power.Watts) string             { return e.quantity(float64(w), unitPower) }
func (e *encoder) rate(r float64) string                  { return e.quantity(r, unitRate) }
func (e *encoder) work(w float64) string                  { return e.quantity(w, unitWork) }

// percent moves the decimal point, since multiplying would round: 0.07 × 100 is not 7.
func (e *encoder) percent(share float64) string {
	exact, finite := new(big.Rat).SetString(e.number(share))
	if !finite {
		return ""
	}
	decimals, _ := exact.Mul(exact, big.NewRat(100, 1)).FloatPrec()
	return `"` + exact.FloatString(decimals) + `%"`
}

func quoted[T fmt.Stringer](v T) string { return `"` + v.String() + `"` }

func field(name, value string) string { return `"` + name + `": ` + value }

// unlessZero returns a field, or for a zero value the empty text that object and block skip.
func unlessZero[T comparable](name string, value T, encode func(T) string) string {
	if value == *new(T) {
		return ""
	}
	return field(name, encode(value))
}

func omitEmpty(fields []string) []string {
	return slices.DeleteFunc(fields, func(f string) bool { return f == "" })
}

func object(fields ...string) string { return "{" + strings.Join(omitEmpty(fields), ", ") + "}" }

func list[T any](items []T, depth int, encode func(T) string) string {
	if len(items) == 0 {
		return "[]"
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = encode(item)
	}
	return block("[", lines, "]", depth)
}

// block puts each line between brackets that are indented to a depth.
func block(opening string, lines []string, closing string, depth int) string {
	newline := "\n" + strings.Repeat("  ", depth)
	return opening + newline + "  " + strings.Join(omitEmpty(lines), ","+newline+"  ") + newline + closing
}
