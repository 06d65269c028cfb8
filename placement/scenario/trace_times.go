package scenario

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"sort"
	"time"

	"github.com/edgesched/edgesched/internal/sheet"
	"github.com/edgesched/edgesched/internal/units"
)

var (
	offset   = regexp.MustCompile(`:.*(Z|UTC|GMT|[-+]\d\d:?(\d\d)?)\b`)
	lastWord = regexp.MustCompile(`(\p{Lu}+|\p{Lu}?\p{Ll}+)\W*$`)
)

// unitInName returns the unit that a column such as "time_ms", "timeMs" or "Time (ms)" ends in, or 0.
// Longer units do not count: a column "minute" may hold anything that names one.
func unitInName(column string) time.Duration {
	if word := lastWord.FindStringSubmatch(column); word != nil {
		if unit, _ := units.Duration("1" + word[1]); unit <= time.Second {
			return unit
		}
	}
	return 0
}

// isDate reports whether so many seconds from 1970 are a date from 2001 to 2100.
func isDate(seconds float64) bool { return seconds >= 978_307_200 && seconds < 4_133_980_800 }

// unit returns that of times that are numbers.
func (l *eventLog) unit() (time.Duration, error) {
	if l.Unit != "" {
		return units.Duration("1" + l.Unit)
	}
	for unit := time.Second; unit > 0; unit /= 1000 {
		dates := 0
		for _, whole := range l.times {
			if isDate(float64(whole) * unit.Seconds()) {
				dates++
			}
		}
		if n := len(l.times); 2*dates > n && dates >= n-1-n/100 { // A stray row is left for checkGaps to name.
			return unit, nil
		}
	}
	const serials = "If they are a spreadsheet's numbers for dates, format them as dates"
	if unit := unitInName(l.Time); unit > 0 {
		return unit, nil
	} else if l.version >= 4 {
		return 0, fmt.Errorf(`column %s: nothing shows the unit of its times; state it, as "unit": "s", or "ms", "us" or "ns". %s`, l.Time, serials)
	}
	l.note(`took the times for seconds; version 4 can state another "unit". %s`, serials)
	return time.Second, nil
}

// applyUnit turns the numbers into times. Finest is the one with the most digits.
func (l *eventLog) applyUnit(billionths []int32, finest sheet.Stamp) (err error) {
	unit := time.Second
	if !finest.IsDate {
		if unit, err = l.unit(); err != nil {
			return err
		}
	}
	for i, whole := range l.times {
		var fits bool
		if l.times[i], fits = (sheet.Stamp{Whole: int64(whole), Billionths: int64(billionths[i])}).In(unit); !fits {
			return fmt.Errorf("line %d: column %s: %d times %v is more than 292 years", l.lines[i], l.Time, int64(whole), unit)
		}
	}
	if l.Resolution == "" {
		l.step, _ = sheet.Stamp{Billionths: finest.Step}.In(unit)
	}
	return nil
}

// makeEvents turns the rows into events by rising time, or refuses a log that would be misread.
func (l *eventLog) makeEvents() error {
	if l.Time == ownTimeColumn && l.step == 1 && l.counts() == "" { // Write made these rows, of a trace that was checked.
		return nil
	}
	if err := l.checkClock(); err != nil {
		return err
	}
	if !slices.IsSorted(l.times) {
		sort.Sort(byTime{l})
		l.note("the rows are not in the order of their times: sorted them")
	}
	if err := l.checkGaps(); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2)) // The same on every read.
	if l.counts() != "" {
		return l.spreadCounts(random)
	}
	if gap := evenGap(l.times); gap > 0 && l.Count == "" {
		advice := `name the column with "count" or "per_second", or write "count": 1 if each row is one event`
		if l.version >= 4 {
			return fmt.Errorf("the rows are evenly %v apart, like a table of counts; %s", gap, advice)
		}
		l.note("took each row for one event, though they are evenly %v apart; for a table of counts, use version 4 and %s", gap, advice)
	}
	shared := l.Resolution != ""
	for i := 1; i < len(l.times) && !shared; i++ {
		shared = l.times[i] == l.times[i-1]
	}
	if shared && l.step > 0 && l.times[0] != l.times[len(l.times)-1] {
		if l.Resolution == "" && l.step < time.Second && !slices.ContainsFunc(l.times, func(t time.Duration) bool { return t%time.Second != 0 }) {
			l.note(`every time is a whole second, though it has more digits; if they were cut to seconds, write "resolution": "1s"`)
		}
		for i := range l.times {
			l.times[i] += time.Duration(random.Int64N(int64(l.step)))
		}
		slices.Sort(l.times) // Only the times, so that the rows of one step keep their order.
	}
	return nil
}

// checkClock finds where local time went back for the winter: a row that is in the same hour as
// the one before it but far earlier. Rows that are merely out of order do that more than once a year.
func (l *eventLog) checkClock() error {
	var back []int
	last := len(l.times) - 1
	span := l.times[last] - l.times[0]
	for i := 1; i < last && l.isLocal; i++ {
		before, at, next := l.times[i-1], l.times[i], l.times[i+1]
		isBack := span > -time.Hour && min(before-at, before-next) > 0 || span <= -time.Hour && min(at-before, next-before) > 0
		if isBack && (before-at).Abs() > time.Hour/2 && before.Truncate(time.Hour) == at.Truncate(time.Hour) {
			back = append(back, i)
		}
	}
	if len(back) == 0 || len(back) > 1+int(span.Abs()/(300*24*time.Hour)) {
		return nil
	}
	return fmt.Errorf("line %d: the hour from %s repeats, as when clocks go back; export the times in UTC or with their offsets, or sort the rows if they are right",
		l.lines[back[0]], time.Unix(0, int64(l.times[back[0]].Truncate(time.Hour))).UTC().Format("2006-01-02 15:04"))
}

// checkGaps finds a row that lies far from all others, as a time of 0 does among dates.
func (l *eventLog) checkGaps() error {
	n, after := len(l.times), 1
	if n < 3 {
		return nil
	}
	gap := func(from, to int) float64 { return l.times[to].Seconds() - l.times[from].Seconds() }
	for i := 2; i < n; i++ {
		if gap(i-1, i) > gap(after-1, after) {
			after = i
		}
	}
	if longest := gap(after-1, after); longest > 100*max(gap(0, n-1)-longest, l.step.Seconds()) {
		stray, other := l.lines[after], l.lines[after-1]
		if after <= n/2 {
			stray, other = other, stray
		}
		return fmt.Errorf("line %d: its time is %v from that on line %d, a gap over 100 times all others together, "+
			"which would make the mean rate far too low; correct or remove the stray rows", stray, (l.times[after] - l.times[after-1]).Round(time.Millisecond), other)
	}
	return nil
}

// evenGap returns the gap between sorted times if it is a second or more and nine in ten are
// that within 1%, as in a table of counts with a few rows missing. Otherwise it returns 0.
func evenGap(times []time.Duration) time.Duration {
	const least = 990 * time.Millisecond
	var gaps []time.Duration
	for i := 1; i < len(times); i++ {
		if gap := times[i] - times[i-1]; gap >= least {
			gaps = append(gaps, gap)
		}
	}
	if slices.Sort(gaps); len(gaps) < 2 {
		return 0
	}
	usual := gaps[len(gaps)/2]
	gaps = slices.DeleteFunc(gaps, func(gap time.Duration) bool { return (gap - usual).Abs() > usual/100 })
	if 10*len(gaps) < 9*(len(times)-1) {
		return 0
	}
	return usual
}

// spreadCounts puts each row's events at random between its time and the next later one, or
// within the resolution if that is stated. The last rows last as long as those before them.
func (l *eventLog) spreadCounts(random *rand.Rand) error {
	rows, counts := l.times, l.column(l.counts())
	lengths, upTo, total := make([]time.Duration, len(rows)), make([]int, len(rows)), 0.0
	for i, length := 0, l.step; i < len(rows); i++ {
		if next, _ := slices.BinarySearch(rows, rows[i]+1); next < len(rows) && l.Resolution == "" {
			length = rows[next] - rows[i]
		}
		if l.PerSecond == "" {
			total += counts[i]
		} else {
			total += counts[i] * length.Seconds()
		}
		if lengths[i], upTo[i] = length, int(math.Round(total)); total > float64(min(maxTraceRows, maxTraceCells/(1+len(l.names)))) {
			return fmt.Errorf("line %d: the rows so far stand for %.0f events, which is past the limit; keep the busiest hours", l.lines[i], total)
		}
	}
	events := &eventLog{columns: make([][]float64, len(l.columns))}
	for i, start := range rows {
		for len(events.times) < upTo[i] {
			events.times, events.lines = append(events.times, start+time.Duration(random.Float64()*float64(lengths[i]))), append(events.lines, l.lines[i])
			for c, column := range l.columns {
				events.columns[c] = append(events.columns[c], column[i])
			}
		}
	}
	sort.Sort(byTime{events})
	l.times, l.columns = events.times, events.columns
	return nil
}

// byTime sorts in place and all columns, where NewTrace would copy them for each trace.
type byTime struct{ *eventLog }

func (b byTime) Len() int { return len(b.times) }

func (b byTime) Less(i, j int) bool {
	return b.times[i] < b.times[j] || b.times[i] == b.times[j] && b.lines[i] < b.lines[j]
}

func (b byTime) Swap(i, j int) {
	b.times[i], b.times[j] = b.times[j], b.times[i]
	b.lines[i], b.lines[j] = b.lines[j], b.lines[i]
	for _, column := range b.columns {
		column[i], column[j] = column[j], column[i]
	}
}
