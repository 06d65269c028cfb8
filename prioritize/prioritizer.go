package prioritize

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/limit"
)

// Options configure a [Prioritizer]. The zero value is the default.
type Options struct {
	// Policy chooses among waiting messages. Nil means [Adaptive].
	Policy Policy
	// Seed seeds a policy that draws at random.
	Seed uint64
	// Uplink is the total upload rate, which lets a policy see when processing
	// would leave the link idle. Zero means unknown, and is treated as slow.
	Uplink BitRate
	// Clock, such as time.Now or a simulator's own, has the Prioritizer measure the link
	// from the uploads' times. Uplink is then the most that the rate can be. While the
	// cores are much faster than the link, slots wait for them instead of taking originals.
	Clock func() time.Time
	// MaxPassedOver bounds starvation under a permanent backlog. Once this many
	// messages added after a message have started to upload before it, it goes
	// next, or as soon as its processing ends. A failed upload starts the count
	// again, and urgent messages still go first. Zero means no bound; the most is 10^9.
	MaxPassedOver int

	_ struct{}
}

// Prioritizer tracks messages from arrival to upload. It forgets a message once
// that is uploaded or removed, after which the index may be added again.
//
// It does not count cores or upload slots. After each arrival or completion,
// call NextProcess for each free core and then NextUpload for each free slot:
// in that order, so that uploaders do not take what was worth processing.
//
// With the built-in policies, calls take O(log n) amortized time for n messages.
// Make one with [New]; it is not safe for concurrent use.
type Prioritizer struct {
	queue         Queue
	entries       *table
	pending       pendingList     // Waiting, Processing and Ready, oldest first.
	ready         list            // Ready and not urgent, in the order that they became so.
	urgent        [Ready + 1]list // By state, in the order that they entered it.
	tallies       [Uploading + 1]Tally
	uplink        BitRate
	meter         *meter // Nil without a clock.
	maxPassedOver uint32
	err           error
}

// New returns an empty Prioritizer. Nil options mean the defaults.
func New(opts *Options) (*Prioritizer, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	if o.MaxPassedOver < 0 || o.MaxPassedOver > 1e9 {
		return nil, fmt.Errorf("prioritize: MaxPassedOver is %d; want 0 to 10^9", o.MaxPassedOver)
	}
	if o.Policy == nil {
		o.Policy = Adaptive{}
	}
	entries := &table{}
	p := &Prioritizer{
		queue:         o.Policy.NewQueue(o.Seed),
		entries:       entries,
		pending:       pendingList{list: list{table: entries, thread: byAge}},
		ready:         list{table: entries, thread: byState},
		maxPassedOver: uint32(o.MaxPassedOver),
	}
	if o.Clock != nil {
		p.meter = &meter{clock: o.Clock, uploads: map[int64]instant{}, jobs: map[int64]time.Time{}}
	}
	for state := range p.urgent {
		p.urgent[state] = list{table: entries, thread: byState}
	}
	if p.queue == nil {
		return nil, fmt.Errorf("prioritize: %T.NewQueue returned nil", o.Policy)
	}
	if err := p.SetUplink(o.Uplink); err != nil {
		return nil, err
	}
	return p, nil
}

// SetUplink replaces [Options.Uplink], for a caller that measures its link.
func (p *Prioritizer) SetUplink(rate BitRate) error {
	if !(rate >= 0 && rate <= math.MaxFloat64) {
		return fmt.Errorf("prioritize: the uplink is %v bit/s; want a finite rate, or 0 for unknown", rate)
	}
	p.uplink = rate
	return nil
}

// Add takes a new message, which starts Waiting.
func (p *Prioritizer) Add(m Message) error {
	if err := m.Validate(); err != nil {
		return fmt.Errorf("prioritize: Add: %w", err)
	}
	if e := p.entries.find(m.Index); e != nil {
		return &StateError{Op: "Add", Index: m.Index, State: e.state}
	}
	p.move(p.entries.add(m), Transition{To: Waiting})
	return nil
}

// NextProcess hands out the message to process next: an urgent one that is
// waiting, else any that the policy finds worth a core. Hand it back with
// Processed, ProcessFailed or Requeue.
func (p *Prioritizer) NextProcess() (job Job, ok bool) {
	if e := p.urgent[Waiting].first(); e != nil {
		return p.handOut(e, Processing, false), true
	}
	if p.tallies[Waiting].Count == 0 {
		return Job{}, false
	}
	pick, ok := p.queue.PickProcess(p.Status())
	if !ok {
		return Job{}, false
	}
	e := p.picked("PickProcess", pick)
	if e == nil {
		return Job{}, false
	}
	return p.handOut(e, Processing, pick.Explore), true
}

// Processed records the outcome for a message that is Processing, which becomes
// Ready. Unless it shrank, the original is what will be uploaded.
func (p *Prioritizer) Processed(index int64, o Outcome) error {
	e, err := p.in(Processing, "Processed", index)
	if err != nil {
		return err
	}
	if o.Size < 0 || o.Size > limit.MessageBytes || o.CPU < 0 {
		return fmt.Errorf("prioritize: Processed: message %d: got %d bytes and %v of CPU; want 0 to 4 TiB and no negative time", index, o.Size, o.CPU)
	}
	e.cpu = float32(o.CPU.Seconds())
	p.move(e, Transition{To: Ready, Measured: true, Outcome: o})
	return nil
}

// ProcessFailed records that a message could not be processed. It becomes Ready
// to upload as the original, and nothing is learned from it.
func (p *Prioritizer) ProcessFailed(index int64) error {
	e, err := p.in(Processing, "ProcessFailed", index)
	if err != nil {
		return err
	}
	p.move(e, Transition{To: Ready})
	return nil
}

// NextUpload hands out the message to upload next, if there is one: an urgent
// one, else any that is overdue by [Options.MaxPassedOver], else one that is Ready,
// else the policy's pick. Hand it back with Uploaded, Delivered or Requeue.
func (p *Prioritizer) NextUpload() (job Job, ok bool) {
	if e := cmp.Or(p.urgent[Ready].first(), p.urgent[Waiting].first()); e != nil {
		return p.handOut(e, Uploading, false), true
	}
	if p.urgent[Processing].first() != nil {
		return Job{}, false // Long uploads could take every slot before it is ready.
	}
	if p.maxPassedOver > 0 {
		if e, passedOver := p.pending.oldest(); passedOver >= p.maxPassedOver {
			return p.handOut(e, Uploading, false), true
		}
	}
	if e := p.ready.first(); e != nil {
		if picker, can := p.queue.(ReadyPicker); can {
			if pick, ok := picker.PickReady(p.Status()); ok {
				e = cmp.Or(p.picked("PickReady", pick), e)
			}
		}
		return p.handOut(e, Uploading, false), true
	}
	if p.tallies[Waiting].Count == 0 || p.meter != nil && p.meter.waitsForCores(p.Status()) {
		return Job{}, false
	}
	if pick, ok := p.queue.PickUpload(p.Status()); ok {
		if e := p.picked("PickUpload", pick); e != nil {
			return p.handOut(e, Uploading, pick.Explore), true
		}
	} else if p.tallies[Processing].Count+p.tallies[Uploading].Count > 0 {
		return Job{}, false
	}
	// No policy may strand a message.
	e, _ := p.pending.oldest()
	return p.handOut(e, Uploading, false), true
}

// Uploaded records that a message that is Uploading has been delivered.
func (p *Prioritizer) Uploaded(index int64) error {
	e, err := p.in(Uploading, "Uploaded", index)
	if err != nil {
		return err
	}
	return p.Delivered(index, Receipt{Sent: e.uploadSize})
}

// Delivered is Uploaded for a caller that has given [Options.Clock], and knows more of the upload.
func (p *Prioritizer) Delivered(index int64, r Receipt) error {
	e, err := p.in(Uploading, "Delivered", index)
	if err != nil {
		return err
	}
	if p.meter != nil {
		p.meter.delivered(e, r)
	}
	p.move(e, Transition{To: Absent})
	return nil
}

// Requeue takes back a message that is Processing or Uploading, after an
// interrupted job or a failed upload. It returns to the state that it came from,
// and may be the very next pick: to back off, wait before calling Requeue.
func (p *Prioritizer) Requeue(index int64) error {
	state := p.State(index)
	if state != Processing && state != Uploading {
		return &StateError{Op: "Requeue", Index: index, State: state}
	}
	e, to := p.entries.find(index), Waiting
	if e.wasReady {
		to = Ready
	}
	p.move(e, Transition{To: to})
	return nil
}

// Remove withdraws a message in any state. A job that is out for it must not be
// handed back.
func (p *Prioritizer) Remove(index int64) error {
	e := p.entries.find(index)
	if e == nil {
		return &StateError{Op: "Remove", Index: index, State: Absent}
	}
	p.move(e, Transition{To: Absent})
	return nil
}

// State returns the state of a message.
func (p *Prioritizer) State(index int64) State {
	if e := p.entries.find(index); e != nil {
		return e.state
	}
	return Absent
}

// Len returns the number of messages that are not yet uploaded or removed.
func (p *Prioritizer) Len() int { return p.entries.len() }

// Status returns the present load.
func (p *Prioritizer) Status() Status {
	t := &p.tallies
	s := Status{Waiting: t[Waiting], Processing: t[Processing], Ready: t[Ready], Uploading: t[Uploading], Uplink: p.uplink}
	if p.meter != nil {
		p.meter.describe(&s)
	}
	return s
}

// Err reports the first time that a custom policy picked a message that was not
// waiting. Nothing is lost by that: the core stays idle, or the oldest message
// is uploaded instead. The built-in policies never cause an error.
func (p *Prioritizer) Err() error { return p.err }

func (p *Prioritizer) in(want State, op string, index int64) (*entry, error) {
	if e := p.entries.find(index); e != nil && e.state == want {
		return e, nil
	}
	return nil, &StateError{Op: op, Index: index, State: p.State(index)}
}

func (p *Prioritizer) picked(op string, pick Pick) *entry {
	if op == "PickReady" && p.State(pick.Index) == Ready {
		return p.entries.find(pick.Index)
	}
	e, err := p.in(Waiting, op, pick.Index)
	if err != nil && p.err == nil {
		p.err = fmt.Errorf("%w, but %T picked it", err, p.queue)
	}
	return e
}

func (p *Prioritizer) handOut(e *entry, to State, explore bool) Job {
	p.move(e, Transition{To: to})
	return Job{Index: e.Index, Size: e.uploadSize, Processed: e.uploadSize < e.Size, Explore: explore}
}

// move is the only place where a state changes. It completes t and reports it.
func (p *Prioritizer) move(e *entry, t Transition) {
	t.Message, t.From, e.state = e.Message, e.state, t.To
	p.tally(t.From, -1, e.uploadSize)
	if t.Measured {
		e.uploadSize = min(e.Size, t.Outcome.Size)
	}
	p.tally(t.To, +1, e.uploadSize)

	if l := p.listFor(e, t.From); l != nil {
		l.remove(e)
	}
	if l := p.listFor(e, t.To); l != nil {
		l.push(e)
	}
	e.wasReady = e.wasReady || t.To == Ready
	switch was, is := isPending(t.From), isPending(t.To); {
	case is && !was:
		p.pending.push(e)
	case was && !is:
		p.pending.remove(e, t.To == Uploading)
	}
	if t.To == Absent {
		p.entries.remove(e)
	}
	if p.meter != nil {
		p.meter.observe(t)
	}
	p.queue.Observe(t)
}

// listFor returns the list on which e waits in a state, or nil if it is on none.
func (p *Prioritizer) listFor(e *entry, s State) *list {
	switch {
	case e.Urgent && isPending(s):
		return &p.urgent[s]
	case s == Ready:
		return &p.ready
	}
	return nil
}

func (p *Prioritizer) tally(s State, count int, size int64) {
	p.tallies[s].Count += count
	p.tallies[s].Bytes += int64(count) * size
}

func isPending(s State) bool { return s != Absent && s != Uploading }
