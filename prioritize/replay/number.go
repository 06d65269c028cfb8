package replay

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A notation is a way to write numbers: 1,234.5 or 1.234,5.
type notation struct {
	name    string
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
		pattern: regexp.MustCompile(fmt.Sprintf(`^[-+]?(?:(?:%s)(?:[%s]\d*)?|[%[2]s]\d+)(?:[eE][-+]?\d{1,3})?$`, whole, decimal)),
		plain:   strings.NewReplacer(pairs...),
	}
}

var notations = [...]notation{newNotation("decimal point", ".", ","), newNotation("decimal comma", ",", ".")}

// value returns text as a whole number, or as nanoseconds if it is in seconds.
// The arithmetic is exact, which a float64 would not be for Unix times.
func (n notation) value(text string, isSeconds bool) (v int64, ok bool) {
	if len(text) > 100 || !n.pattern.MatchString(text) {
		return 0, false
	}
	text = n.plain.Replace(text)
	if _, decimals, _ := strings.Cut(text, "."); isSeconds && len(decimals) <= 9 {
		if d, err := time.ParseDuration(text + "s"); err == nil {
			return int64(d), true // The usual case, and far quicker.
		}
	}
	exact, _ := new(big.Rat).SetString(text) // The pattern admits only what SetString reads.
	if isSeconds {
		exact.Mul(exact, big.NewRat(int64(time.Second), 1))
	} else if !exact.IsInt() {
		return 0, false
	}
	v, err := strconv.ParseInt(exact.FloatString(0), 10, 64)
	return v, err == nil
}

// numberParser reads a file's numbers on the assumption of one notation.
type numberParser struct {
	notation int
	proven   bool   // A number has ruled out the other notation.
	doubtful string // The first number that the other notation reads differently.
}

// notationError is a number that only the other notation reads.
type notationError struct{ error }

func (p *numberParser) parse(text string, isSeconds bool) (int64, error) {
	text = strings.TrimSpace(text)
	if v, err := strconv.ParseInt(text, 10, 64); err == nil && !isSeconds {
		return v, nil
	}
	own, other := notations[p.notation], notations[1-p.notation]
	v, ok := own.value(text, isSeconds)
	if ok && p.proven {
		return v, nil
	}
	otherV, otherOK := other.value(text, isSeconds)
	switch {
	case ok && !otherOK:
		p.proven = true
	case ok && v != otherV && p.doubtful == "":
		p.doubtful = text
	case !ok && otherOK:
		return 0, notationError{fmt.Errorf("%q does not fit the %s that earlier numbers have", text, own.name)}
	case !ok && isSeconds:
		return 0, fmt.Errorf("%.40q is not a number of seconds within 100 years", text)
	case !ok:
		return 0, fmt.Errorf("%.40q is not a whole number of at most 18 digits", text)
	}
	return v, nil
}
