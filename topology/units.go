package topology

import (
	"fmt"
	"math/big"
	"strconv"

	"github.com/edgesched/edgesched/power"
)

// Bytes is an amount of data. As text it is a number and a unit: B, kB, MB, GB
// or TB (powers of 1000), or KiB, MiB, GiB or TiB (powers of 1024).
type Bytes int64

// Decimal multiples of a byte.
const (
	KB Bytes = 1e3
	MB Bytes = 1e6
	GB Bytes = 1e9
)

// BitRate is a bandwidth in bits per second. As text it is a number and a
// unit: bps, kbps, Mbps, Gbps or Tbps, also spelled bit/s, kbit/s and so on.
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

// A Price is money per hour, in any one currency. As text it is a number followed by /h.
type Price float64

// A Fee is money per gigabyte, in the currency of [Price]. As text it is a number followed by /GB.
type Fee float64

// Price returns what a stream pays by the hour: 10 Mbit/s at 0.09/GB cost 0.405/h.
func (f Fee) Price(offered BitRate) Price { return Price(float64(f) * float64(offered) / 8e9 * 3600) }

// A Tariff is money per kilowatt-hour, in the currency of [Price]. As text it is
// a number followed by /kWh.
type Tariff float64

// String returns text such as "64GB" that parses back to exactly b.
func (b Bytes) String() string { return withPrefix(strconv.FormatInt(int64(b), 10), "B") }

// String returns text such as "100Mbps" that parses back to exactly r.
func (r BitRate) String() string { return withPrefix(decimal(float64(r)), "bps") }

// String returns text such as "2750MIPS" that parses back to exactly m.
func (m MIPS) String() string { return decimal(float64(m)) + "MIPS" }

// String returns text such as "30nJ/bit" that parses back to exactly e.
func (e BitEnergy) String() string {
	number := decimal(float64(e))
	if v, finite := new(big.Rat).SetString(number); finite {
		digits, _ := v.Mul(v, big.NewRat(1e9, 1)).FloatPrec()
		number = v.FloatString(digits)
	}
	return number + "nJ/bit"
}

// String returns text such as "0.4/h" that parses back to exactly p.
func (p Price) String() string { return decimal(float64(p)) + "/h" }

// String returns text such as "0.3/kWh" that parses back to exactly t.
func (t Tariff) String() string { return decimal(float64(t)) + "/kWh" }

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
func (t Tariff) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (b *Bytes) UnmarshalText(text []byte) error {
	v, err := parseQuantity(string(text), byteUnits, "64GB")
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
	return parseFloat(r, string(text), rateUnits, "100Mbps")
}

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (m *MIPS) UnmarshalText(text []byte) error {
	return parseFloat(m, string(text), units{"mips": 1}, "2750MIPS")
}

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (e *BitEnergy) UnmarshalText(text []byte) error {
	return parseFloat(e, string(text), energyUnits, "30nJ/bit")
}

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (p *Price) UnmarshalText(text []byte) error {
	return parseFloat(p, string(text), units{"/h": 1}, "0.40/h")
}

// UnmarshalText implements [encoding.TextUnmarshaler]. The unit is required.
func (t *Tariff) UnmarshalText(text []byte) error {
	return parseFloat(t, string(text), units{"/kwh": 1}, "0.30/kWh")
}
