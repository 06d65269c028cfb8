// Package units reads a number with its unit, such as "150kB" or "960/min", exactly.
// The letter case of a unit is free, except where it turns bits into bytes or back.
package units

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A Kind is the units of one quantity.
type Kind struct {
	Example string
	Scales  map[string]*big.Rat // by the unit's name in lower case
}

// kind takes the names of the units by what they are worth in the base unit.
func kind(example string, names map[string]string) Kind {
	k := Kind{example, map[string]*big.Rat{}}
	for worth, list := range names {
		for name := range strings.FieldsSeq(list) {
			k.Scales[name], _ = new(big.Rat).SetString(worth)
		}
	}
	return k
}

// The quantities, each in the unit that is worth 1. A month has 730 hours.
var (
	Bytes = kind("64GB", map[string]string{
		"1": "b byte bytes", "1e3": "kb", "1e6": "mb", "1e9": "gb", "1e12": "tb",
		"0x1p10": "kib ki", "0x1p20": "mib mi", "0x1p30": "gib gi", "0x1p40": "tib ti",
	})
	BitRate = kind("100Mbps", map[string]string{
		"1": "bps bit/s", "1e3": "kbps kbit/s kb/s", "1e6": "mbps mbit/s mb/s", "1e9": "gbps gbit/s gb/s", "1e12": "tbps tbit/s tb/s",
	})
	Milliseconds = kind("10ms", map[string]string{
		"1e-6": "ns nanos nanoseconds", "1e-3": "us µs μs usec micros microseconds", "1": "ms msec millis milliseconds",
		"1e3": "s sec secs second seconds", "6e4": "m min mins minute minutes", "36e5": "h hr hrs hour hours", "864e5": "d day days",
	})
	Rate = kind("25/s", map[string]string{
		"1": "/s /sec /second fps rps qps hz", "1e3": "khz", "1/60": "/min /minute", "1/3600": "/h /hr /hour", "1/86400": "/d /day",
	})
	Price = kind("0.40/h", map[string]string{
		"1": "/h /hr /hour", "1/24": "/d /day", "1/730": "/mo /month", "1/8760": "/yr /year",
	})
	Energy  = kind("30nJ/bit", map[string]string{"1": "j/bit", "1e-3": "mj/bit", "1e-6": "uj/bit µj/bit μj/bit", "1e-9": "nj/bit", "1e-12": "pj/bit"})
	Fee     = kind("0.09/GB", map[string]string{"1e3": "/mb", "1": "/gb", "1e-3": "/tb", "1000000000/1073741824": "/gib"})
	Tariff  = kind("0.30/kWh", map[string]string{"1": "/kwh", "1e-3": "/mwh"})
	Power   = kind("25W", map[string]string{"1": "w", "1e3": "kw"})
	MIPS    = kind("2750MIPS", map[string]string{"1": "mips"})
	Work    = kind("25MI", map[string]string{"1": "mi"})
	Percent = kind("10%", map[string]string{"1e-2": "%"})
)

var (
	// These are never taken: they say bits where bytes are wanted or the reverse, or could say either.
	bitsOrBytes = regexp.MustCompile(`^(?:/?[KMGT]i?b|[kKMGT]?Bps|.B/[sS]|[mgt]b/[sS])$`)
	ambiguous   = regexp.MustCompile(`(?:b|B[pP][sS])\s*$`)
	decimal     = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?$`)
)

// Any float64 can be written in full in fewer characters.
const maxLength = 1000

// split returns the number in a quantity, and what its unit is worth.
func (k Kind) split(text string) (number string, scale *big.Rat, err error) {
	if len(text) > maxLength {
		return "", nil, fmt.Errorf("%.20q… is longer than %d characters", text, maxLength)
	}
	trimmed := strings.TrimSpace(text)
	number = strings.TrimRightFunc(trimmed, func(r rune) bool { return unicode.IsLetter(r) || r == '/' || r == '%' || unicode.IsSpace(r) })
	unit := strings.TrimSpace(strings.ReplaceAll(trimmed[len(number):], "/ ", "/"))
	switch scale = k.Scales[strings.ToLower(unit)]; {
	case (number == "" || strings.Trim(number, "0123456789") != "") && !decimal.MatchString(number):
		err = fmt.Errorf("%q is not a number with a unit, such as %q", text, k.Example)
	case unit == "":
		err = fmt.Errorf("%s has no unit; write it like %q", number, k.Example)
	case scale == nil:
		err = fmt.Errorf("%q has the unknown unit %q; write it like %q", text, unit, k.Example)
	case bitsOrBytes.MatchString(unit):
		err = k.bitsOrBytes(text)
	}
	return number, scale, err
}

func product(number string, scale *big.Rat) *big.Rat {
	v, _ := new(big.Rat).SetString(number) // The pattern admits only what SetString reads.
	return v.Mul(v, scale)
}

// Exact returns a quantity in the base unit.
func (k Kind) Exact(text string) (*big.Rat, error) {
	number, scale, err := k.split(text)
	if err != nil {
		return nil, err
	}
	return product(number, scale), nil
}

func (k Kind) bitsOrBytes(text string) error {
	return fmt.Errorf("%q could mean bits or bytes; write it like %q", text, k.Example)
}

// Unambiguous refuses the spellings that [Kind.Exact] takes though people mean either
// bits or bytes by them: a size with a small b, as 150kb, or a bandwidth as 100MBPS.
func (k Kind) Unambiguous(text string) error {
	if ambiguous.MatchString(text) {
		return k.bitsOrBytes(text)
	}
	return nil
}

// Parse sets a float to the nearest value of a quantity in the base unit.
func Parse[T ~float64](into *T, k Kind, text string) error {
	number, scale, err := k.split(text)
	if err != nil {
		return err
	}
	f, _ := strconv.ParseFloat(number, 64)
	switch whole := scale.IsInt() && len(number) < 16 && !strings.ContainsAny(number, ".eE"); {
	case whole, scale.IsInt() && scale.Num().Int64() == 1: // These round only once, and are far quicker.
		f *= float64(scale.Num().Int64())
	default:
		f, _ = product(number, scale).Float64()
	}
	if math.IsInf(f, 0) {
		return fmt.Errorf("%q is too large", text)
	}
	*into = T(f)
	return nil
}

// Duration reads a time as Go writes it, such as "1m30s", or with any unit of [Milliseconds].
func Duration(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(text))); err == nil && strings.ContainsFunc(text, unicode.IsLetter) {
		return d, nil
	}
	ms, err := Milliseconds.Exact(text)
	if err != nil {
		return 0, err
	}
	ns, err := strconv.ParseInt(ms.Mul(ms, big.NewRat(1e6, 1)).FloatString(0), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is longer than 292 years", text)
	}
	return time.Duration(ns), nil
}

// Decimal writes v times a power of ten in full, by moving the point: 0.07 × 100 is not 7 in floats.
func Decimal(v float64, exponent int) string {
	text := strconv.FormatFloat(v, 'f', -1, 64)
	if exponent == 0 || math.IsInf(v, 0) || math.IsNaN(v) {
		return text
	}
	exact, _ := new(big.Rat).SetString(text + "e" + strconv.Itoa(exponent))
	digits, _ := exact.FloatPrec()
	return exact.FloatString(digits)
}
