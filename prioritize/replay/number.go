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
	pattern *regexp.Regexp
	plain   *strings.Replacer
}

func newNotation(decimal, group string) notation {
	const otherGroups = " '’\u00a0\u202f"
	pairs := []string{decimal, "."}
	for _, mark := range group + otherGroups {
		pairs = append(pairs, string(mark), "")
	}
	whole := `\d{1,40}|[1-9]\d{0,2}(?:[` + group + otherGroups + `]\d{3}){1,6}`
	return notation{
		pattern: regexp.MustCompile(fmt.Sprintf(`^[-+]?(?:(?:%s)(?:[%s]\d{0,40})?|[%[2]s]\d{1,40})(?:[eE][-+]?\d{1,3})?$`, whole, decimal)),
		plain:   strings.NewReplacer(pairs...),
	}
}

var (
	decimalPoint = newNotation(".", ",")
	decimalComma = newNotation(",", ".")
)

// value returns text as a count, or as nanoseconds if it is in seconds.
func (n notation) value(text string, isSeconds bool) (v int64, ok bool) {
	if !n.pattern.MatchString(text) {
		return 0, false
	}
	exact, _ := new(big.Rat).SetString(n.plain.Replace(text)) // The pattern admits only what SetString reads.
	if isSeconds {
		exact.Mul(exact, big.NewRat(int64(time.Second), 1))
	} else if !exact.IsInt() {
		return 0, false
	}
	v, err := strconv.ParseInt(exact.FloatString(0), 10, 64)
	return v, err == nil
}

// numberParser reads the numbers of one file.
type numberParser struct {
	separator rune
}

func (p *numberParser) parse(text string, isSeconds bool) (int64, error) {
	text = strings.TrimSpace(text)
	if v, ok := decimalPoint.value(text, isSeconds); ok {
		return v, nil
	}
	if v, ok := decimalComma.value(text, isSeconds); ok {
		return v, nil
	}
	return 0, fmt.Errorf("%.40q is not a number", text)
}

func (p *numberParser) settled() error { return nil }
