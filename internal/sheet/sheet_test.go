package sheet_test

import (
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/internal/sheet"
)

// The forms of a file as a whole are tested through replay.Read.

func Example() {
	file := strings.NewReader("Readings of May\n\nSite;Load kW\nnorth;1.250\nsouth;0,5\n")
	s, err := sheet.Open(file, sheet.Layout{Required: []string{"load_kw"}, MaxLines: 1000})
	if err != nil {
		log.Fatal(err)
	}
	var loads []float64
	err = s.Read(func(row *sheet.Row) error {
		load, err := row.Number("load_kw")
		loads = append(loads[:row.Index()], load)
		return err
	})
	fmt.Println(loads, err)
	// Output: [1250 0.5] <nil>
}

func times(cells ...string) (all []time.Duration, _ error) {
	file := strings.NewReader("other;when\n;" + strings.Join(cells, "\n;"))
	s, err := sheet.Open(file, sheet.Layout{Required: []string{"When"}, MaxLines: 1e6})
	if err != nil {
		return nil, err
	}
	err = s.Read(func(row *sheet.Row) error {
		stamp, err := row.Time("When", "")
		t, _ := stamp.In(time.Second)
		all = append(all[:row.Index()], t)
		return err
	})
	return all, err
}

func TestTimesAsTheyAreWritten(t *testing.T) {
	want := []time.Duration{time.Duration(time.Date(2024, 1, 31, 18, 15, 46, 68e7, time.UTC).UnixNano())}
	for _, cell := range []string{
		"2024-01-31 18:15:46.6800000", "2024-01-31T18:15:46.68Z", "2024-01-31T19:15:46.68+01:00", "2024-01-31 18:15:46,680",
		"2024-01-31 13:15:46.68-05", "2024-01-31 18:15:46.68 UTC", "2024-01-31 19:15:46.68 +0100 CET", "2024/01/31 18:15:46.68",
		"31.01.2024 18:15:46,68", "31/01/2024 18:15:46.68", "1/31/2024 6:15:46.68 PM", "31/Jan/2024:18:15:46.68 +0000",
		"Wed, 31 Jan 2024 18:15:46.68 GMT", "1706724946.68", "1.706.724.946,68", "1.70672494668E+09", "1706724946.6799999999",
	} {
		got, err := times(cell)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", cell, err, diff)
		}
	}
}

func TestALaterDateSettlesTheOrderOfDayAndMonth(t *testing.T) {
	for _, cells := range [][]string{{"12/01/2024 23:59", "13/01/2024 00:01"}, {"01/12/2024 23:59", "01/13/2024 00:01"}} {
		if got, err := times(cells...); err != nil || got[1]-got[0] != 2*time.Minute {
			t.Errorf("%q: got %v, %v; want two times 2 minutes apart", cells, got, err)
		}
	}
}

func TestBadTimes(t *testing.T) {
	for want, cells := range map[string][]string{
		`line 2: nothing shows whether "01/02/2024 10:00" has the day or the month first`: {"01/02/2024 10:00"},
		`line 3: When: "01/13/2024 10:00" does not have day and month in the order`:       {"13/01/2024 10:00", "01/13/2024 10:00"},
		`line 3: When: "12" is not a date and time`:                                       {"2024-01-31 10:00", "12"},
		`line 3: When: "2024-01-31 10:00" is not a number`:                                {"12", "2024-01-31 10:00"},
		`line 2: When: "17067249466801706724946680" is not a number`:                      {"17067249466801706724946680"},
		`line 2: When: "2024-01-31 10:00 EST" is not a date`:                              {"2024-01-31 10:00 EST"},
		`line 2: When: "0001-01-01 00:00:00" is not a date`:                               {"0001-01-01 00:00:00"},
		`line 2: When: "15:46.7" is not a date`:                                           {"15:46.7"},
		`line 2: a quote is not closed within 1 MiB`:                                      {`"1` + strings.Repeat("\n;123456789", 110_000)},
	} {
		if _, err := times(cells...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
