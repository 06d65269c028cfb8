package floodfill

// mask holds a bit per pixel, lowest bit leftmost. An empty word ends each row
// and an empty row lies above and below, so the flood needs no edge checks.
type mask struct {
	dark    []uint64 // below the threshold and not reached yet
	reached []uint64
	words   int // per row, without the empty one
	pending []seed
}

// seed is a set of pixels in one word that the flood has arrived at.
type seed struct {
	at     int
	pixels uint64
}

func newMask(width, height int) *mask {
	words := (width + 63) / 64
	size := (words + 1) * (height + 2)
	return &mask{dark: make([]uint64, size), reached: make([]uint64, size), words: words}
}

func (m *mask) at(y, word int) int { return (y+1)*(m.words+1) + word }

func (m *mask) floodFromBorder(width, height int) {
	for word := range m.words {
		m.flood(m.at(0, word), ^uint64(0))
		m.flood(m.at(height-1, word), ^uint64(0))
	}
	for y := range height {
		m.flood(m.at(y, 0), 1)
		m.flood(m.at(y, m.words-1), 1<<((width-1)%64))
	}
}

func (m *mask) flood(at int, pixels uint64) {
	dark, stride := m.dark, m.words+1
	pending := m.pending
	visit := func(at int, pixels uint64) {
		if dark[at]&pixels != 0 {
			pending = append(pending, seed{at, pixels})
		}
	}
	visit(at, pixels)
	for len(pending) > 0 {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		runs := runsThrough(s.pixels, dark[s.at])
		dark[s.at] &^= runs
		m.reached[s.at] |= runs
		visit(s.at-stride, runs)
		visit(s.at+stride, runs)
		visit(s.at-1, runs<<63)
		visit(s.at+1, runs>>63)
	}
	m.pending = pending
}

// runsThrough returns the runs of set bits in open that contain a bit of from.
func runsThrough(from, open uint64) uint64 {
	from &= open
	from |= (open + from ^ open) & open // A carry ripples to the top of each run.
	if from>>1&open&^from == 0 {
		return from
	}
	for step := 1; step < 64; step *= 2 {
		from |= from >> step & open
		open &= open >> step
	}
	return from
}
