package sheet

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxNumberSize = 100

// A notation is a way to write numbers: 1,234.5 or 1.234,5.
type notation struct {
	name    string
	decimal string
	pattern *regexp.Regexp
	plain   *strings.Replacer
}

func newNotation(name, decimal, group string) notation {
	group += " '’\u00a0\u202f"
	pairs := []string{decimal, "."}
	for _, mark := range group {
		pairs = append(pairs, string(mark), "")
	}
	whole := `\d+|[1-9]\d{0,2}(?:[` + group + `]\d{3})+`
	return notation{
		name:    name,
		decimal: decimal,
		pattern: regexp.MustCompile(fmt.Sprintf(`^[-+]?(?:(?:%s)(?:[%s]\d*)?|[%[2]s]\d+)(?:[eE][-+]?\d{1,3})?$`, whole, decimal)),
		plain:   strings.NewReplacer(pairs...),
	}
}

var notations = [...]notation{newNotation("decimal point", ".", ","), newNotation("decimal comma", ",", ".")}

// standard returns a number as Go writes it, if it is in this notation.
func (n notation) standard(text string) (_ string, ok bool) {
	if len(text) > maxNumberSize {
		return "", false
	}
	if whole, decimals, _ := strings.Cut(text, n.decimal); whole != "" && isDigits(whole) && isDigits(decimals) {
		return strings.Replace(text, n.decimal, ".", 1), true // The usual case, and far quicker.
	}
	return n.plain.Replace(text), n.pattern.MatchString(text)
}

func isDigits(text string) bool {
	for _, c := range []byte(text) {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}

// readNumber reads a cell in the file's notation. Convert gets it in Go's.
func readNumber[T comparable](r *Row, column string, convert func(string) (T, bool), want string) (T, error) {
	text := r.Text(column)
	if text != "" && len(text) <= maxNumberSize && isDigits(text) { // Both notations agree on it.
		if v, ok := convert(text); ok {
			return v, nil
		}
	}
	v, result := try(&r.numbers, text, r.line, func(convention int) (v T, ok bool) {
		if number, ok := notations[convention].standard(text); ok {
			return convert(number)
		}
		return v, false
	})
	switch result {
	case unreadable:
		return v, r.unreadable(column, want)
	case contrary:
		return v, fmt.Errorf("%s: %q does not fit the %s that earlier numbers have", column, text, notations[r.numbers.choice].name)
	}
	return v, nil
}

func toFloat(number string) (float64, bool) {
	v, err := strconv.ParseFloat(number, 64)
	return v, err == nil
}

func toWhole(number string) (int64, bool) {
	if v, err := strconv.ParseInt(number, 10, 64); err == nil {
		return v, true
	}
	exact, _ := new(big.Rat).SetString(number) // A notation admits only what SetString reads.
	return exact.Num().Int64(), exact.IsInt() && exact.Num().IsInt64()
}

// toDuration is exact, which a float64 would not be for Unix times.
func toDuration(seconds string) (time.Duration, bool) {
	// Floats are often printed in full, with more than 9 decimals. The 10th rounds.
	whole, decimals, _ := strings.Cut(seconds, ".")
	if d, err := time.ParseDuration(seconds[:min(len(seconds), len(whole)+10)] + "s"); err == nil && isDigits(decimals) {
		if len(decimals) <= 9 || decimals[9] < '5' {
			return d, true
		} else if seconds[0] != '-' {
			return d + 1, d < math.MaxInt64
		}
	}
	exact, _ := new(big.Rat).SetString(seconds)
	v, err := strconv.ParseInt(exact.Mul(exact, big.NewRat(int64(time.Second), 1)).FloatString(0), 10, 64)
	return time.Duration(v), err == nil
}
