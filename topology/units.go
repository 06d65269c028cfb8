package topology

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/edgesched/edgesched/internal/units"
	"github.com/edgesched/edgesched/power"
)

// Bytes is an amount of data. As text it is a number and a unit: B, kB, MB, GB
// or TB (powers of 1000), or KiB, MiB, GiB or TiB (powers of 1024), whose B may be left out.
type Bytes int64

// Decimal multiples of a byte.
const (
	KB Bytes = 1e3
	MB Bytes = 1e6
	GB Bytes = 1e9
)

// BitRate is a bandwidth in bits per second. As text it is a number and a
// unit: bps, kbps, Mbps, Gbps or Tbps, also spelled Mbit/s, Mb/s and so on.
type BitRate float64

// Decimal multiples of a bit per second.
const (
	Kbps BitRate = 1e3
	Mbps BitRate = 1e6
	Gbps BitRate = 1e9
)

// MIPS is a CPU capacity or load in millions of instructions per second. As
// text it is a number followed by MIPS.
type MIPS float64

// BitEnergy is in joules per bit. As text it is a number and a unit: J/bit,
// mJ/bit, uJ/bit, nJ/bit or pJ/bit.
type BitEnergy float64

// Power returns what a link draws that is offered so many bits: 80 Mbit/s at 1 µJ/bit draw 80 W.
func (e BitEnergy) Power(offered BitRate) power.Watts { return power.Watts(e) * power.Watts(offered) }

// A Price is money per hour, in any one currency. As text it is a number followed
// by /h, /day, /month or /year. A month has 730 hours.
type Price float64

// A Fee is money per gigabyte, in the currency of [Price]. As text it is a number
// followed by /GB, /GiB, /MB or /TB.
type Fee float64

// Price returns what a stream pays by the hour: 10 Mbit/s at 0.09/GB cost 0.405/h.
func (f Fee) Price(offered BitRate) Price { return Price(float64(f) * float64(offered) / 8e9 * 3600) }

// A Tariff is money per kilowatt-hour, in the currency of [Price]. As text it is
// a number followed by /kWh or /MWh.
type Tariff float64

// String returns text such as "64GB" that parses back to exactly b.
func (b Bytes) String() string { return withPrefix(strconv.FormatInt(int64(b), 10), "B") }

// String returns text such as "100Mbps" that parses back to exactly r.
func (r BitRate) String() string { return withPrefix(units.Decimal(float64(r), 0), "bps") }

// String returns text such as "2750MIPS" that parses back to exactly m.
func (m MIPS) String() string { return units.Decimal(float64(m), 0) + "MIPS" }

// String returns text such as "30nJ/bit" that parses back to exactly e.
func (e BitEnergy) String() string { return units.Decimal(float64(e), 9) + "nJ/bit" }

// String returns text such as "0.4/h" that parses back to exactly p.
func (p Price) String() string { return units.Decimal(float64(p), 0) + "/h" }

// String returns text such as "0.09/GB" that parses back to exactly f.
func (f Fee) String() string { return units.Decimal(float64(f), 0) + "/GB" }

// String returns text such as "0.3/kWh" that parses back to exactly t.
func (t Tariff) String() string { return units.Decimal(float64(t), 0) + "/kWh" }

// MarshalText implements [encoding.TextMarshaler].
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (r BitRate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (m MIPS) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (e BitEnergy) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (p Price) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (f Fee) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (t Tariff) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (b *Bytes) UnmarshalText(text []byte) error {
	v, err := units.Bytes.Exact(string(text))
	if err != nil {
		return err
	}
	if !v.IsInt() || !v.Num().IsInt64() {
		return fmt.Errorf("%q is not a whole number of bytes below 2^63", text)
	}
	*b = Bytes(v.Num().Int64())
	return nil
}

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (r *BitRate) UnmarshalText(text []byte) error {
	return units.Parse(r, units.BitRate, string(text))
}

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (m *MIPS) UnmarshalText(text []byte) error { return units.Parse(m, units.MIPS, string(text)) }

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (e *BitEnergy) UnmarshalText(text []byte) error {
	return units.Parse(e, units.Energy, string(text))
}

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (p *Price) UnmarshalText(text []byte) error { return units.Parse(p, units.Price, string(text)) }

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (f *Fee) UnmarshalText(text []byte) error { return units.Parse(f, units.Fee, string(text)) }

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (t *Tariff) UnmarshalText(text []byte) error { return units.Parse(t, units.Tariff, string(text)) }

// withPrefix moves the decimal point in the text, since dividing would round.
func withPrefix(number, unit string) string {
	whole, fraction, _ := strings.Cut(number, ".")
	thousands := min((len(strings.TrimPrefix(whole, "-"))-1)/3, 4)
	if thousands == 0 || strings.HasSuffix(number, "Inf") {
		return number + unit
	}
	point := len(whole) - 3*thousands
	moved := strings.TrimRight(whole[:point]+"."+whole[point:]+fraction, "0")
	return strings.TrimSuffix(moved, ".") + "kMGT"[thousands-1:thousands] + unit
}
