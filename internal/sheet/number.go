package sheet

import (
	"cmp"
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

// A Stamp is a time as a cell has it: a number in some unit, or a date in seconds from
// 1970. It is exact, which a float64 would not be for Unix times.
type Stamp struct {
	Whole, Billionths int64
	Step              int64 // what its last digit is worth, in whole billionths
	IsDate            bool
}

// In returns the time that a stamp is in a unit, unless that is past 292 years.
func (s Stamp) In(unit time.Duration) (_ time.Duration, ok bool) {
	limit := math.MaxInt64/int64(unit) - 1
	return time.Duration(s.Whole)*unit + time.Duration(math.Round(float64(s.Billionths)/1e9*float64(unit))), -limit < s.Whole && s.Whole < limit
}

func lastDigit(decimals int) int64 { return int64(math.Pow10(9 - decimals)) }

func toStamp(number string) (Stamp, bool) {
	if strings.ContainsAny(number, "eE") {
		exact, _ := new(big.Rat).SetString(number)
		decimals, _ := exact.FloatPrec()
		number = exact.FloatString(decimals)
	}
	digits, negative := strings.CutPrefix(strings.TrimPrefix(number, "+"), "-")
	whole, decimals, _ := strings.Cut(digits, ".")
	w, err := strconv.ParseInt(cmp.Or(whole, "0"), 10, 64)
	// Floats are often printed in full, with more than 9 decimals. The 10th rounds.
	fraction, _ := strconv.ParseInt((decimals + "0000000000")[:10], 10, 64)
	if fraction = (fraction + 5) / 10; negative {
		w, fraction = -w, -fraction
	}
	return Stamp{Whole: w, Billionths: fraction, Step: lastDigit(len(decimals))}, err == nil
}

func toDuration(seconds string) (time.Duration, bool) {
	stamp, isNumber := toStamp(seconds)
	d, fits := stamp.In(time.Second)
	return d, isNumber && fits
}
