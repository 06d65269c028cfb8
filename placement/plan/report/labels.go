package report

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/gonum/spatial/r2"
)

const (
	lineHeight, charWidth = 14.0, 7.0 // in pixels
	maxLabel              = 40        // characters in a line
	// Among more sites than this, only those with hosts in use or with trouble are named.
	crowded = 100
)

type labelLine struct {
	At           r2.Vec
	Anchor, Text string
}

// label names as many sites as there is room for, those that matter most first.
func (d *drawing) label() {
	weight := func(s *site) int {
		if s.Unkept {
			return math.MaxInt32
		}
		return 10*len(s.Hosts) + len(s.Apps)
	}
	for _, s := range slices.SortedStableFunc(slices.Values(d.Sites), func(a, b *site) int { return cmp.Compare(weight(b), weight(a)) }) {
		skipped := len(d.Sites) > crowded && len(s.Hosts) == 0 && !s.Unkept
		named := !skipped && (len(s.Hosts) > 0 && d.place(s, s.Name, list(1, s.Hosts)) || d.place(s, s.Name))
		if !named {
			d.Unnamed++
		}
	}
}

// place gives a site a label of some lines, if there is room.
func (d *drawing) place(s *site, texts ...string) bool {
	const gap = 10
	size := r2.Vec{Y: lineHeight * float64(len(texts))}
	for i, text := range texts {
		if utf8.RuneCountInString(text) > maxLabel {
			texts[i] = string([]rune(text)[:maxLabel-1]) + "…"
		}
		size.X = max(size.X, charWidth*float64(utf8.RuneCountInString(texts[i])))
	}
	box, found := d.Label(s.Name, size, gap)
	if !found {
		return false
	}
	// The width is a guess, so the text is anchored at its end that is nearest to the site.
	x, anchor := s.At.X, "middle"
	if box.Min.X > x {
		x, anchor = box.Min.X, "start"
	} else if box.Max.X < x {
		x, anchor = box.Max.X, "end"
	}
	for i, text := range texts {
		s.Label = append(s.Label, labelLine{r2.Vec{X: tenths(x), Y: tenths(box.Min.Y + lineHeight*(float64(i)+0.8))}, anchor, text})
	}
	return true
}
