package prioritize_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgesched/edgesched/prioritize"
)

// model is the life cycle written out plainly, to check a Prioritizer against.
type model struct {
	*testing.T
	p             *prioritize.Prioritizer
	rng           *rand.Rand
	maxPassedOver int
	kinds         int
	messages      [40]modelMessage
	clock, open   int // open counts messages added and not yet uploaded or removed.
}

type modelMessage struct {
	state, before   prioritize.State
	size, upload    int64
	age, passedOver int
}

// call checks that a call succeeds exactly if the message is in one of the states.
func (m *model) call(index int64, err error, from ...prioritize.State) bool {
	state := m.messages[index].state
	legal := slices.Contains(from, state)
	var refusal *prioritize.StateError
	if legal != (err == nil) || !legal && (!errors.As(err, &refusal) || refusal.State != state || refusal.Index != index) {
		m.Fatalf("message %d is %v, and the call wants %v: got %v", index, state, from, err)
	}
	return legal
}

func (m *model) step() {
	const absent, waiting, processing, ready, uploading = prioritize.Absent, prioritize.Waiting, prioritize.Processing, prioritize.Ready, prioritize.Uploading
	index, size := m.rng.Int64N(int64(len(m.messages))), 100*m.rng.Int64N(5)
	msg := &m.messages[index]
	m.clock++
	switch op := m.rng.IntN(40); {
	case op < 10:
		if m.call(index, m.p.Add(prioritize.Message{Index: index, Size: size, Kind: strconv.Itoa(m.rng.IntN(m.kinds))}), absent) {
			*msg = modelMessage{state: waiting, size: size, upload: size, age: m.clock}
			m.open++
		}
	case op < 20:
		if m.call(index, m.p.Processed(index, prioritize.Outcome{Size: size, CPU: time.Duration(m.rng.IntN(3)) * time.Second}), processing) {
			msg.state, msg.upload = ready, min(size, msg.size)
		}
	case op < 22:
		if m.call(index, m.p.ProcessFailed(index), processing) {
			msg.state = ready
		}
	case op < 32:
		if m.call(index, m.p.Uploaded(index), uploading) {
			msg.state = absent
			m.open--
		}
	case op < 35:
		if m.call(index, m.p.Requeue(index), processing, uploading) {
			if msg.state == uploading {
				msg.age, msg.passedOver = m.clock, 0
			}
			msg.state = msg.before
		}
	case op < 36:
		if m.call(index, m.p.Remove(index), waiting, processing, ready, uploading) {
			msg.state = absent
			m.open--
		}
	case op < 38:
		if job, ok := m.p.NextProcess(); ok {
			m.call(job.Index, nil, waiting)
			m.messages[job.Index].state, m.messages[job.Index].before = processing, waiting
		}
	default:
		m.nextUpload()
	}
}

func (m *model) nextUpload() bool {
	status := m.p.Status()
	job, ok := m.p.NextUpload()
	if ok != (status.Waiting.Count+status.Ready.Count > 0) {
		m.Fatalf("NextUpload gave %t with %+v", ok, status)
	}
	if !ok {
		return false
	}
	m.call(job.Index, nil, prioritize.Waiting, prioritize.Ready)
	msg := &m.messages[job.Index]
	if job.Size != msg.upload || job.Processed != (msg.upload < msg.size) {
		m.Fatalf("got %+v for %+v", job, *msg)
	}
	isOverdue := func(msg *modelMessage) bool { return m.maxPassedOver > 0 && msg.passedOver >= m.maxPassedOver }
	if status.Ready.Count > 0 && msg.state != prioritize.Ready && !isOverdue(msg) {
		m.Fatalf("%+v went before a ready message", job)
	}
	for i := range m.messages {
		if other := &m.messages[i]; other.age < msg.age {
			if isOverdue(other) && (other.state == prioritize.Waiting || other.state == prioritize.Ready) {
				m.Fatalf("message %d was passed over too often", i)
			}
			other.passedOver++
		}
	}
	msg.state, msg.before = prioritize.Uploading, msg.state
	return true
}

func (m *model) compare() {
	var tallies [5]prioritize.Tally
	for i, msg := range m.messages {
		if got := m.p.State(int64(i)); got != msg.state {
			m.Fatalf("message %d is %v, want %v", i, got, msg.state)
		}
		tallies[msg.state].Count++
		tallies[msg.state].Bytes += msg.upload
	}
	if s := m.p.Status(); [4]prioritize.Tally(tallies[1:]) != [...]prioritize.Tally{s.Waiting, s.Processing, s.Ready, s.Uploading} || m.p.Len() != m.open {
		m.Fatalf("got %+v and Len %d, want %v and %d", s, m.p.Len(), tallies[1:], m.open)
	}
}

// Illegal calls are mixed in, and must change nothing.
func TestEveryMessageIsUploadedOnceUnderAnyOrderOfCalls(t *testing.T) {
	for _, name := range builtIn {
		for seed := range uint64(24) {
			opts := prioritize.Options{Policy: named(t, name), Seed: seed, MaxPassedOver: int(seed % 4), Uplink: prioritize.BitRate(seed % 3 * 1e4)}
			m := &model{T: t, p: newPrioritizer(t, &opts), rng: rand.New(rand.NewPCG(seed, 0)), maxPassedOver: opts.MaxPassedOver, kinds: 1 + int(seed%5)*20}
			for range 3000 {
				m.step()
				m.compare()
			}
			for i := range m.messages {
				if msg := &m.messages[i]; msg.state == prioritize.Processing {
					must(t, m.p.ProcessFailed(int64(i)))
					msg.state = prioritize.Ready
				}
			}
			for m.nextUpload() {
				m.compare()
			}
			for i := range m.messages {
				if m.call(int64(i), m.p.Uploaded(int64(i)), prioritize.Uploading) {
					m.open--
				}
			}
			if m.open != 0 || m.p.Len() != 0 || m.p.Err() != nil {
				t.Fatalf("%s, seed %d: %d messages are left; error %v", name, seed, m.open, m.p.Err())
			}
		}
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	p := newPrioritizer(t, nil, 1)
	p.NextProcess()
	before := p.Status()
	create := func(o prioritize.Options) error { _, err := prioritize.New(&o); return err }
	_, unknown := prioritize.PolicyByName("best")
	for want, err := range map[string]error{
		"MaxPassedOver is -1":             create(prioritize.Options{MaxPassedOver: -1}),
		"uplink is -1":                    create(prioritize.Options{Uplink: -1}),
		"NewQueue returned nil":           create(prioritize.Options{Policy: prioritize.ByScore(nil)}),
		"uplink is NaN":                   p.SetUplink(prioritize.BitRate(math.NaN())),
		"uplink is +Inf":                  p.SetUplink(prioritize.BitRate(math.Inf(1))),
		"the size -1":                     p.Add(prioritize.Message{Size: -1}),
		"index is outside":                p.Add(prioritize.Message{Index: math.MinInt64}),
		"got -1 bytes":                    p.Processed(1, prioritize.Outcome{Size: -1}),
		"-1ns of CPU":                     p.Processed(1, prioritize.Outcome{CPU: -1}),
		"Uploaded: message 1 is processi": p.Uploaded(1),
		`unknown policy "best"`:           unknown,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if diff := cmp.Diff(before, p.Status()); diff != "" {
		t.Error(diff)
	}
}

// stubborn always gives the same answer.
type stubborn struct{ ok bool }

func (s stubborn) NewQueue(uint64) prioritize.Queue { return s }
func (stubborn) Observe(prioritize.Transition)      {}

func (s stubborn) PickProcess(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{Index: 99}, s.ok
}

func (s stubborn) PickUpload(status prioritize.Status) (prioritize.Pick, bool) {
	return s.PickProcess(status)
}

func TestNoPolicyStrandsAMessage(t *testing.T) {
	for _, picksWrongly := range []bool{false, true} {
		p := newPrioritizer(t, &prioritize.Options{Policy: stubborn{ok: picksWrongly}}, 7, 3)
		if job, ok := p.NextProcess(); ok {
			t.Errorf("processing %+v", job)
		}
		if job, ok := p.NextUpload(); !ok || job.Index != 7 {
			t.Errorf("got %+v, %t; want the oldest message", job, ok)
		}
		if _, ok := p.NextUpload(); ok != picksWrongly {
			t.Errorf("with an upload in flight, got %t, want %t", ok, picksWrongly)
		}
		if err := p.Err(); (err != nil) != picksWrongly {
			t.Errorf("wrong picks: %t; error: %v", picksWrongly, err)
		}
	}
}

func TestSimpleOrders(t *testing.T) {
	scores := map[int64]float64{-4: 1, 2: math.NaN(), 5: math.Inf(1), 9: -1}
	for name, tc := range map[string]struct {
		policy prioritize.Policy
		want   []int64 // Process, upload, process, upload.
	}{
		"fifo":     {prioritize.FIFO{}, []int64{-4, 2, 5, 9}},
		"by score": {prioritize.ByScore(func(m prioritize.Message) float64 { return scores[m.Index] }), []int64{5, 2, -4, 9}},
	} {
		p := newPrioritizer(t, &prioritize.Options{Policy: tc.policy}, 9, 2, -4, 5)
		var got []int64
		for range 2 {
			process, _ := p.NextProcess()
			upload, _ := p.NextUpload()
			got = append(got, process.Index, upload.Index)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRandomIsUniform(t *testing.T) {
	var counts [4]int
	for seed := range uint64(2000) {
		job, _ := newPrioritizer(t, &prioritize.Options{Policy: prioritize.Random{}, Seed: seed}, 0, 1, 2, 3).NextUpload()
		counts[job.Index]++
	}
	if slices.Min(counts[:]) < 430 || slices.Max(counts[:]) > 570 {
		t.Errorf("picks: %v, want about 500 each", counts)
	}
}

func TestAdaptiveKeepsAFastLinkBusy(t *testing.T) {
	for name, tc := range map[string]struct {
		uplink    prioritize.BitRate
		backlog   int64
		uploading int
		want      bool
	}{
		"unknown link":                   {0, 1, 0, true},
		"the saving outweighs the wait":  {800, 1, 0, true},
		"the link would idle":            {80e3, 5, 0, false},
		"the backlog outlasts the job":   {80e3, 20, 0, true},
		"the backlog is gone in a flash": {1e9, 20, 0, false},
		// The job costs 10,000 bytes of link time and saves 500.
		"half of 18 uploads is too little": {80e3, 19, 18, false},
		"half of 20 uploads is enough":     {80e3, 21, 20, true},
	} {
		p := newPrioritizer(t, nil, 0)
		p.NextProcess()
		must(t, p.Processed(0, prioritize.Outcome{Size: 500, CPU: time.Second}))
		must(t, p.Remove(0))
		must(t, p.SetUplink(tc.uplink))
		for i := range tc.backlog {
			must(t, p.Add(prioritize.Message{Index: 1 + i, Size: 1000}))
		}
		for range tc.uploading {
			p.NextUpload()
		}
		if _, got := p.NextProcess(); got != tc.want {
			t.Errorf("%s: processes: %t, want %t", name, got, tc.want)
		}
	}
}

// pickingReady is FIFO with a fixed answer to PickReady.
type pickingReady struct {
	prioritize.Queue
	index int64
	ok    bool
}

func (q pickingReady) NewQueue(seed uint64) prioritize.Queue {
	q.Queue = prioritize.FIFO{}.NewQueue(seed)
	return q
}

func (q pickingReady) PickReady(prioritize.Status) (prioritize.Pick, bool) {
	return prioritize.Pick{Index: q.index}, q.ok
}

func TestAReadyPickerCannotLoseAMessage(t *testing.T) {
	for _, c := range []struct {
		policy pickingReady
		want   int64
		faulty bool
	}{
		{pickingReady{index: 1, ok: true}, 1, false},
		{pickingReady{index: 3, ok: true}, 3, false},
		{pickingReady{index: 1}, 0, false},
		{pickingReady{index: 2, ok: true}, 0, true}, // It is being processed.
		{pickingReady{index: 9, ok: true}, 0, true},
	} {
		p := newPrioritizer(t, &prioritize.Options{Policy: c.policy})
		for index := range int64(4) {
			must(t, p.Add(prioritize.Message{Index: index, Size: 10}))
		}
		for range 3 {
			if job, _ := p.NextProcess(); job.Index < 2 {
				must(t, p.Processed(job.Index, prioritize.Outcome{Size: 5}))
			}
		}
		if job, ok := p.NextUpload(); !ok || job.Index != c.want || (p.Err() != nil) != c.faulty {
			t.Errorf("%+v: got %+v, %v", c.policy, job, p.Err())
		}
	}
}
