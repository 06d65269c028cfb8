package topology_test

import (
	"encoding"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/edgesched/edgesched/topology"
)

type quantity interface {
	encoding.TextUnmarshaler
	fmt.Stringer
}

func TestQuantitiesAsText(t *testing.T) {
	size, rate, cpu := new(topology.Bytes), new(topology.BitRate), new(topology.MIPS)
	energy, price, tariff, fee := new(topology.BitEnergy), new(topology.Price), new(topology.Tariff), new(topology.Fee)
	for _, test := range []struct {
		into       quantity
		text, want string // want is the value written back, or part of the error
	}{
		{size, "64GB", "64GB"},
		{size, " 1.5 kB ", "1.5kB"},
		{size, "1KiB", "1.024kB"},
		{size, "400Mi", "419.4304MB"},
		{size, "2Gi", "2.147483648GB"},
		{size, "512M", "unknown unit"},
		{size, "100b", "100B"},
		{size, "5000TB", "5000TB"},
		{size, "-100B", "-100B"},
		{size, "1e3mb", "1GB"},
		{size, "0.5B", "not a whole number"},
		{size, "1e30GB", "below 2^63"},
		{size, strings.Repeat("1", 1000) + "B", "longer than 1000 characters"},
		{size, "64", "has no unit"},
		{size, "64Gb", "bits or bytes"},
		{size, "1,5GB", "not a number"},
		{size, "10Mbps", "unknown unit"},
		{rate, "15.192Mbps", "15.192Mbps"},
		{rate, "0.1 Gbit/s", "100Mbps"},
		{rate, "010mbps", "10Mbps"},
		{rate, "0.5bps", "0.5bps"},
		{rate, "10MBps", "bits or bytes"},
		{rate, "10MB/s", "bits or bytes"},
		{rate, "10mb/s", "bits or bytes"},
		{rate, "10 Gb/s", "10Gbps"},
		{rate, "1e999bps", "too large"},
		{rate, "NaNbps", "not a number"},
		{rate, "", "not a number"},
		{cpu, "2750 mips", "2750MIPS"},
		{energy, "30nJ/bit", "30nJ/bit"},
		{energy, "0.07 µJ/bit", "70nJ/bit"},
		{energy, "15pJ/bit", "0.015nJ/bit"},
		{energy, "30nJ/B", "unknown unit"},
		{price, "0.40/h", "0.4/h"},
		{price, "73/month", "0.1/h"},
		{price, "876 / year", "0.1/h"},
		{price, "12/day", "0.5/h"},
		{price, "15/m", "unknown unit"},
		{fee, "0.09/GB", "0.09/GB"},
		{fee, "90/TB", "0.09/GB"},
		{fee, "1.073741824/GiB", "1/GB"},
		{fee, "0.09/Gb", "bits or bytes"},
		{tariff, "250/MWh", "0.25/kWh"},
		{price, "$0.40/h", "not a number"},
		{price, "0.40/kWh", "unknown unit"},
		{tariff, "0.30 /kwh", "0.3/kWh"},
		{tariff, "0.30", "has no unit"},
	} {
		if err := test.into.UnmarshalText([]byte(test.text)); err != nil {
			if !strings.Contains(test.want, " ") || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%q: got the error %q, want %q", test.text, err, test.want)
			}
		} else if got := test.into.String(); got != test.want {
			t.Errorf("%q: got %q, want %q", test.text, got, test.want)
		}
	}
}

func roundTrip[T interface {
	comparable
	encoding.TextMarshaler
}, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, want T) {
	t.Helper()
	var got T
	text, err := want.MarshalText()
	if err == nil {
		err = P(&got).UnmarshalText(text)
	}
	if err != nil || got != want {
		t.Fatalf("%s came back as %v, %v", text, got, err)
	}
}

func TestQuantitiesRoundTripExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		v := random.Float64() * math.Pow10(random.IntN(600)-300)
		roundTrip(t, topology.BitRate(v))
		roundTrip(t, topology.MIPS(v))
		roundTrip(t, topology.BitEnergy(v))
		roundTrip(t, topology.Price(v))
		roundTrip(t, topology.Tariff(v))
		roundTrip(t, topology.Fee(v))
		roundTrip(t, topology.Bytes(random.Int64()>>random.IntN(63)))
	}
}
