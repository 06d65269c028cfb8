package prioritize

// entry is a message that is not Absent. It fills one 64-byte allocation.
type entry struct {
	Message
	uploadSize int64
	links      [2]struct{ prev, next *entry }
	// uploadsAfter counts the uploads that left the pending list between this
	// entry and the next.
	uploadsAfter uint32
	state        State
	wasReady     bool
}

// An entry can be on two lists at once, each through its own links.
const (
	byAge = iota
	byReadiness
)

// list is a doubly linked queue of entries. Unlike container/list, it does not
// allocate.
type list struct {
	head, tail *entry
	thread     int
}

func (l *list) push(e *entry) {
	e.links[l.thread].prev, e.links[l.thread].next = l.tail, nil
	if l.tail == nil {
		l.head = e
	} else {
		l.tail.links[l.thread].next = e
	}
	l.tail = e
}

func (l *list) remove(e *entry) {
	link := &e.links[l.thread]
	if link.prev == nil {
		l.head = link.next
	} else {
		link.prev.links[l.thread].next = link.next
	}
	if link.next == nil {
		l.tail = link.prev
	} else {
		link.next.links[l.thread].prev = link.prev
	}
	link.prev, link.next = nil, nil
}

// pendingList holds the messages that have yet to upload, oldest first, and
// knows how often the oldest were passed over without visiting the others.
type pendingList struct {
	list
	uploadsAfter uint32 // The sum over the entries.
}

func (l *pendingList) remove(e *entry, uploading bool) {
	if uploading {
		e.uploadsAfter++
		l.uploadsAfter++
	}
	if older := e.links[byAge].prev; older != nil {
		older.uploadsAfter += e.uploadsAfter
	} else {
		l.uploadsAfter -= e.uploadsAfter
	}
	e.uploadsAfter = 0
	l.list.remove(e)
}

// oldest returns the oldest entry that could upload now, and the number of
// younger ones that went before it. With no such entry, it returns nil and 0.
func (l *pendingList) oldest() (e *entry, passedOver uint32) {
	passedOver = l.uploadsAfter
	for e = l.head; e != nil && e.state == Processing; e = e.links[byAge].next {
		passedOver -= e.uploadsAfter
	}
	return e, passedOver
}
