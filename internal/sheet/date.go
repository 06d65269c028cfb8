package sheet

import (
	"fmt"
	"strings"
	"time"
)

// Between these years, the time from any date to any other fits a Duration.
const firstYear, lastYear = 1900, 2190

// dateLayouts are the ways to write a date and a time, each as it is read with
// the month first and with the day first. Any of them may have a fraction of a second.
var dateLayouts = func() (layouts [][2]string) {
	for _, date := range [][2]string{
		{"2006-1-2 "}, {"2006-1-2T"}, {"2006/1/2 "}, {"2.1.2006 "}, {"1/2/2006 ", "2/1/2006 "}, {"1-2-2006 ", "2-1-2006 "},
		{"2/Jan/2006:"}, {"2-Jan-2006 "}, {"2 Jan 2006 "}, {"Mon, 2 Jan 2006 "}, {"Jan 2, 2006 "},
	} {
		if date[1] == "" {
			date[1] = date[0]
		}
		for _, clock := range []string{"15:04:05", "3:04:05 PM", "15:04", "3:04 PM"} {
			// Other names of zones are left out, since time.Parse would take them for UTC.
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 MST"} {
				layouts = append(layouts, [2]string{date[0] + clock + zone, date[1] + clock + zone})
			}
		}
	}
	return layouts
}()

// Time returns a number of seconds, or the time from 1970 to a date such as
// 2024-01-31 18:15:46.68, which is in UTC unless it has an offset. All rows must
// have the same of the two.
func (r *Row) Time(column string) (time.Duration, error) {
	const wantDate = "a date and time like 2024-01-31 18:15:46.68"
	text := r.Text(column)
	if !r.timed {
		r.dated = strings.Contains(text, ":")
	}
	if !r.dated {
		want := "a number of seconds like 1706724946.68"
		if !r.timed {
			want += ", or " + wantDate
		}
		t, err := readNumber(r, column, toDuration, want)
		r.timed = r.timed || err == nil
		return t, err
	}
	if t, ok := isoDate(text); ok {
		r.timed = true
		return t, nil
	}
	t, result := try(&r.dates, text, r.line, func(convention int) (time.Duration, bool) { return r.date(text, convention) })
	switch result {
	case unreadable:
		return 0, r.unreadable(column, wantDate)
	case contrary:
		return 0, fmt.Errorf("%s: %q does not have day and month in the order of earlier dates", column, text)
	}
	r.timed = true
	return t, nil
}

func (r *Row) date(text string, convention int) (time.Duration, bool) {
	for i := range dateLayouts {
		layout := (r.dateLayout + i) % len(dateLayouts)
		if t, err := time.Parse(dateLayouts[layout][convention], text); err == nil {
			r.dateLayout = layout
			return since1970(t)
		}
	}
	return 0, false
}

// isoDate reads the usual date, several times as fast as a layout does.
func isoDate(text string) (time.Duration, bool) {
	const dateEnd = len("2006-01-02")
	if len(text) <= dateEnd || text[4] != '-' || text[dateEnd] != ' ' && text[dateEnd] != 'T' {
		return 0, false
	}
	standard := append(make([]byte, 0, 40), text...)
	standard[dateEnd] = 'T'
	if end := text[len(text)-len("+01:00")]; end != '+' && end != '-' && !strings.HasSuffix(text, "Z") {
		standard = append(standard, 'Z')
	}
	var t time.Time
	if t.UnmarshalText(standard) != nil {
		return 0, false
	}
	return since1970(t)
}

func since1970(t time.Time) (time.Duration, bool) {
	year := t.Year()
	return time.Duration(t.UnixNano()), year >= firstYear && year <= lastYear
}
