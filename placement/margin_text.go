package placement

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseMargin reads a margin as a flag gives it. "10%" raises all rates and all work by a tenth,
// "rate=30%" only the rates, as for growth, and "rate=30%,work=10%" each by its own share.
func ParseMargin(text string) (Margin, error) {
	var m Margin
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	if !strings.Contains(text, "=") {
		text = "rate=" + text + ",work=" + text
	}
	unset := map[string]*float64{"rate": &m.Rate, "work": &m.Work}
	for part := range strings.SplitSeq(text, ",") {
		name, percent, _ := strings.Cut(part, "=")
		number, hasSign := strings.CutSuffix(percent, "%") // Without it, 1 could mean 1% or 100%.
		share, err := strconv.ParseFloat(number+"e-2", 64)
		if unset[name] == nil || !hasSign || err != nil || math.Signbit(share) {
			return Margin{}, errors.New("want a percentage with its sign, such as 10%, or rate=30%, or rate=30%,work=10%")
		}
		*unset[name] = share
		delete(unset, name)
	}
	return m, nil
}
