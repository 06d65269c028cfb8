package prioritize

// entry is a message that is not Absent.
type entry struct {
	Message
	uploadSize int64
	cpu        float32 // The seconds that processing took.
	self       slot
	links      [2]struct{ prev, next slot }
	// uploadsAfter counts the uploads that left the pending list between this
	// entry and the next.
	uploadsAfter uint32
	state        State
	wasReady     bool
}

// slot is a position in a table, counted from 1. Zero is none.
type slot uint32

// page holds the slots of neighboring indices, which are mostly used together.
type page [1 << pageBits]slot

const pageBits = 3

// table finds entries by index. With a million of them, a map of pointers would
// spend much of the time in cache misses and in the garbage collector.
type table struct {
	pages   map[int64]page
	entries []entry
	free    []slot
}

func (t *table) len() int { return len(t.entries) - len(t.free) }

// at returns the entry in a slot, or nil. It is valid until the next add.
func (t *table) at(s slot) *entry {
	if s == 0 {
		return nil
	}
	return &t.entries[s-1]
}

func (t *table) find(index int64) *entry {
	return t.at(t.pages[index>>pageBits][index&(1<<pageBits-1)])
}

func (t *table) add(m Message) *entry {
	if len(t.free) == 0 {
		t.entries = append(t.entries, entry{})
		t.free = append(t.free, slot(len(t.entries)))
	}
	s := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	t.assign(m.Index, s)
	e := t.at(s)
	*e = entry{Message: m, uploadSize: m.Size, self: s}
	return e
}

func (t *table) remove(e *entry) {
	t.assign(e.Index, 0)
	t.free = append(t.free, e.self)
	if t.len() == 0 && len(t.entries) > 1024 {
		*t = table{} // Give back the memory of a backlog that has cleared.
	}
}

func (t *table) assign(index int64, s slot) {
	if t.pages == nil {
		t.pages = map[int64]page{}
	}
	p := t.pages[index>>pageBits]
	p[index&(1<<pageBits-1)] = s
	if p == (page{}) {
		delete(t.pages, index>>pageBits)
	} else {
		t.pages[index>>pageBits] = p
	}
}
