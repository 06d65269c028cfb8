package sheet

import (
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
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

// Time returns a number, or a date such as 2024-01-31 18:15:46.68, which is in UTC
// unless it has an offset. All rows must have the same of the two. A format, such
// as "%d.%m.%y %H:%M", is that of strptime, and takes the place of the usual dates.
func (r *Row) Time(column, format string) (Stamp, error) {
	const example = "2024-01-31 18:15:46.68"
	text := r.Text(column)
	if r.index == 0 {
		r.dated, r.step = format != "" || strings.Contains(text, ":"), formatStep(format)
	}
	if !r.dated {
		return readNumber(r, column, toStamp, "a number; dates unlike "+example+" need a format")
	}
	t, ok := isoDate(text)
	switch {
	case format != "":
		var err error
		if t, err = timefmt.Parse(text, format); err != nil {
			return Stamp{}, fmt.Errorf("%s: %.200w", column, err)
		}
	case ok:
		r.step = time.Second
	default:
		var result outcome
		switch t, result = try(&r.dates, text, r.line, func(convention int) (time.Time, bool) { return r.date(text, convention) }); result {
		case unreadable:
			return Stamp{}, r.unreadable(column, "a date and time like "+example+"; others need a format")
		case contrary:
			return Stamp{}, fmt.Errorf("%s: %q does not have day and month in the order of earlier dates", column, text)
		}
	}
	if t.Year() < firstYear || t.Year() > lastYear {
		return Stamp{}, r.unreadable(column, fmt.Sprintf("a date from %d to %d", firstYear, lastYear))
	}
	stamp := Stamp{Whole: t.Unix(), Billionths: int64(t.Nanosecond()), Step: int64(r.step), IsDate: true}
	if point := strings.LastIndexAny(text, ".,"); point >= len(":05") && text[point-len(":05")] == ':' {
		stamp.Step = lastDigit(len(text[point+1:]) - len(strings.TrimLeft(text[point+1:], "0123456789")))
	}
	return stamp, nil
}

// formatStep returns the shortest time that a format shows.
func formatStep(format string) time.Duration {
	start := time.Unix(0, 0).UTC()
	for _, step := range []time.Duration{time.Microsecond, time.Second, time.Minute, time.Hour} {
		if timefmt.Format(start, format) != timefmt.Format(start.Add(step), format) {
			return step
		}
	}
	return 24 * time.Hour
}

func (r *Row) date(text string, convention int) (time.Time, bool) {
	for i := range dateLayouts {
		layout := (r.dateLayout + i) % len(dateLayouts)
		if t, err := time.Parse(dateLayouts[layout][convention], text); err == nil {
			if r.dateLayout, r.step = layout, time.Minute; strings.Contains(dateLayouts[layout][convention], ":05") {
				r.step = time.Second
			}
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

// isoDate reads the usual date, several times as fast as a layout does.
func isoDate(text string) (t time.Time, ok bool) {
	const dateEnd = len("2006-01-02")
	if len(text) <= dateEnd || text[4] != '-' || text[dateEnd] != ' ' && text[dateEnd] != 'T' {
		return t, false
	}
	standard := append(make([]byte, 0, 40), text...)
	standard[dateEnd] = 'T'
	if end := text[len(text)-len("+01:00")]; end != '+' && end != '-' && !strings.HasSuffix(text, "Z") {
		standard = append(standard, 'Z')
	}
	err := t.UnmarshalText(standard)
	return t, err == nil
}
