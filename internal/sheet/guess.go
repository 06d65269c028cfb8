package sheet

// A guess is which of two conventions a file follows: a decimal point or a
// decimal comma, the month first or the day. One cell often fits both.
type guess struct {
	choice   int    // 0, or 1 once that has been refuted
	proven   bool   // A cell has ruled out the other convention.
	refuted  bool   // A cell has ruled out the first, before any proved it.
	doubtful string // the first cell that the other convention reads differently
	line     int    // of that cell
}

// An outcome is what a guess makes of a cell.
type outcome int

const (
	readable outcome = iota
	unreadable
	contrary // Only the other convention reads it.
)

// try reads a cell by the chosen convention, and learns from what the other makes of it.
func try[T comparable](g *guess, text string, line int, read func(convention int) (T, bool)) (T, outcome) {
	v, ok := read(g.choice)
	if ok && g.proven {
		return v, readable
	}
	other, otherOK := read(1 - g.choice)
	switch {
	case !ok && !otherOK:
		return v, unreadable
	case !ok:
		g.refuted = !g.proven && g.choice == 0
		return v, contrary
	case !otherOK:
		g.proven = true
	case v != other && g.doubtful == "":
		g.doubtful, g.line = text, line
	}
	return v, readable
}

func (g guess) inDoubt() bool { return !g.proven && g.doubtful != "" }
