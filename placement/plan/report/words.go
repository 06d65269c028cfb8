package report

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/plan"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

const none = "–"

// causes names what parts returns.
var causes = [...]string{"propagation", "transfer", "processing", "waiting", "holding"}

func parts(b placement.Breakdown) [len(causes)]time.Duration {
	return [...]time.Duration{b.Propagation, b.Transfer, b.Processing, b.Waiting, b.Holding}
}

// number gives three significant digits, or the whole number if that has more.
func number(x float64) string {
	if math.Abs(x) < 100 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', 0, 64)
}

func tenths(x float64) float64 { return math.Round(10*x) / 10 }

func duration(d time.Duration) string {
	switch {
	case d == latency.Never:
		return "endless"
	case d >= 10*time.Second:
		return number(d.Seconds()) + " s"
	}
	return number(d.Round(time.Microsecond).Seconds()*1e3) + " ms"
}

func percent(share float64) string { return number(tenths(100*share)) + "%" }
func watts(w power.Watts) string   { return number(tenths(float64(w))) + " W" }

// cents are whole hundredths of the scenario's currency.
type cents float64

func (c cents) String() string { return fmt.Sprintf("%.2f", float64(c)/100) }

// monthly is for a month of 730 hours. Adding 0 keeps a rounded amount from being "-0.00".
func monthly(p topology.Price) cents { return cents(math.Round(float64(p)*730*100) + 0) }

// partOf returns text such as "800 MB of 8 GB".
func partOf(part, whole float64, unit string) string {
	amount := func(x float64) string {
		thousands := int(min(math.Log10(max(x, 1))/3, 4))
		return number(x/math.Pow10(3*thousands)) + " " + []string{"", "k", "M", "G", "T"}[thousands] + unit
	}
	return amount(part) + " of " + amount(whole)
}

var replicaNumber = regexp.MustCompile(`#\d+$`)

// declared returns "detect" for its replica "detect#2".
func declared(operator string) string { return replicaNumber.ReplaceAllString(operator, "") }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// list names the first few.
func list(most int, names []string) string {
	if len(names) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func basis(simulated bool) string {
	if simulated {
		return "simulated"
	}
	return "estimated"
}

func sla(limit time.Duration, percentile float64) string {
	if percentile > 0 {
		return fmt.Sprintf("%s for %g%% of events", duration(limit), percentile)
	}
	return duration(limit) + " on average"
}

func latencyOf(app plan.Application) string {
	switch {
	case app.Verdict == plan.Down, app.Verdict == plan.Unknown && (app.Latency == 0 || app.Latency == latency.Never):
		return none
	case app.Simulated || app.Latency == latency.Never:
		return duration(app.Latency)
	}
	return duration(app.Latency) + " (estimated)"
}

func headroom(app plan.Application) string {
	switch {
	case app.Headroom == nil && app.Verdict == plan.Held:
		return "unknown"
	case app.Headroom == nil:
		return none
	case app.Headroom.Breaks == 0:
		return "at least " + percent(app.Headroom.Share)
	}
	return percent(app.Headroom.Share)
}

func advice(a plan.Advice) string {
	effects := []string{duration(a.Latency), count(a.Moves, "move")}
	if tenths(float64(a.Power)) != 0 {
		effects = append(effects, fmt.Sprintf("%+.1f W", a.Power))
	}
	if monthly(a.Cost) != 0 {
		effects = append(effects, fmt.Sprintf("%+.2f a month", monthly(a.Cost)/100))
	}
	return fmt.Sprintf("%s (%s)", a.Change, strings.Join(effects, ", "))
}
