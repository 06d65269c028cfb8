package agent_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent"
)

func TestEachStreamHasItsOwnRecord(t *testing.T) {
	simulated(t, files{"a": "1"}, func(r *rig) {
		r.ok(r.once())
		first := r.Stream()
		for _, c := range []struct {
			ask, want string
			delivered int
		}{{"", first, 0}, {"second", "second", 1}, {"", "second", 0}, {first, first, 0}} {
			r.opts.Stream = c.ask
			r.ok(r.once())
			equal(r, c.want, r.Stream())
			equal(r, [2]int{c.delivered, 1 - c.delivered}, [2]int{r.Stats().Delivered, r.Stats().Earlier})
		}
	})
}

func TestAnotherFolderOrDestinationMustBeDeclared(t *testing.T) {
	for _, change := range []func(*rig){
		func(r *rig) { r.inbox.place += "2" },
		func(r *rig) {
			next := filepath.Join(r.TempDir(), "next")
			r.ok(os.Rename(r.dir, next))
			r.dir = next
		},
	} {
		simulated(t, nil, func(r *rig) {
			r.ok(r.once())
			change(r) // With nothing delivered yet, a slip can be put right freely.
			r.write(files{"a": "1"})
			r.ok(r.once())

			change(r)
			_, err := agent.New(r.dir, r.state, r.to, nil)
			r.wantError(err, nil, r.Stream(), r.dir, r.to.Destination(), "moved")
			for _, r.opts.Moved = range []bool{true, false} {
				r.ok(r.once())
			}
			r.wantSent("a=1")
		})
	}
}

func TestOneAgentToAState(t *testing.T) {
	simulated(t, nil, func(r *rig) {
		r.open()
		_, err := agent.New(r.dir, r.state, r.to, nil)
		r.wantError(err, nil, r.state, "another agent")
	})
}

func TestNewRefusesBadArguments(t *testing.T) {
	r := newRig(t, files{"file": ""})
	for want, opts := range map[string]agent.Options{
		"Cores is -1":     {Cores: -1},
		"Uploads is 5000": {Uploads: 5000},
		"Settle is -1s":   {Settle: -time.Second},
		"uplink":          {Uplink: -1},
		`"[a"`:            {Include: []string{"[a"}},
		`"{a"`:            {Include: []string{"{a"}},
		`"[b"`:            {Urgent: []string{"[b"}},
		"not both":        {Delete: true, MoveTo: "elsewhere"},
		`stream ".."`:     {Stream: ".."},
		`stream "a/b"`:    {Stream: "a/b"},
	} {
		_, err := agent.New(r.dir, r.state, r.to, &opts)
		r.wantError(err, nil, want)
		r.wantError(opts.Validate(), nil, want)
	}
	for want, paths := range map[string][2]string{
		"absent":        {r.path("absent"), r.state},
		"not a folder":  {r.path("file"), r.state},
		"folder itself": {r.dir, r.dir},
		"state: ":       {r.dir, r.path("file")},
		"no state":      {r.dir, ""},
	} {
		_, err := agent.New(paths[0], paths[1], r.to, nil)
		r.wantError(err, nil, want)
	}
	_, err := agent.New(r.dir, r.state, r.to, &agent.Options{MoveTo: r.dir})
	r.wantError(err, nil, "folder itself")
	_, err = agent.New(r.dir, r.state, nil, nil)
	r.wantError(err, nil, "uploader")
	equal(r, files{"file": ""}, readTree(r, r.dir))
}

// replace renames a file of the same size and time over another.
func (r *rig) replace(name, text string) {
	info, err := os.Stat(r.path(name))
	r.ok(err)
	r.write(files{"next.tmp": text})
	r.ok(os.Chtimes(r.path("next.tmp"), time.Time{}, info.ModTime()))
	r.ok(os.Rename(r.path("next.tmp"), r.path(name)))
}

func (r *rig) shiftTime(name string, by time.Duration) {
	info, err := os.Stat(r.path(name))
	r.ok(err)
	r.ok(os.Chtimes(r.path(name), time.Time{}, info.ModTime().Add(by)))
}

func TestAFileRenamedOverItsLikeIsSent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows hands the creation time on to the new file")
	}
	simulated(t, files{"a": "1"}, func(r *rig) {
		r.start()
		time.Sleep(5200 * time.Millisecond)
		r.replace("a", "2")
		r.ok(r.finish())
		r.replace("a", "3") // And while no agent runs.
		r.ok(r.once())
		r.replace("a", "3")
		r.ok(r.once())
		r.wantSent("a=1", "a=2", "a=3")
	})
}

func TestShiftedTimesSendNothingAgain(t *testing.T) {
	content := numbered(20, 2)
	simulated(t, content, func(r *rig) {
		r.ok(r.once())
		r.write(files{"7": "no"})
		for name := range content {
			r.shiftTime(name, time.Hour)
		}
		r.ok(r.once())
		equal(r, [2]int{1, 19}, [2]int{r.Stats().Delivered, r.Stats().Earlier})

		start := time.Now() // The new stamps are on record, so nothing needs to settle.
		r.ok(r.once())
		equal(r, 0, time.Since(start))
	})
}

type renamed struct {
	agent.Uploader
	destination string
}

func (r renamed) Destination() string { return r.destination }

func TestStateOfVersion1GainsDigests(t *testing.T) {
	simulated(t, files{"grid/1.png": strings.Repeat("x", 470_000), "å.txt": ""}, func(r *rig) {
		sample, err := os.ReadFile("internal/ledger/testdata/version1.db")
		r.ok(err)
		r.ok(os.WriteFile(filepath.Join(r.state, "agent.db"), sample, 0o600))
		r.ok(os.Chtimes(r.path("grid/1.png"), time.Time{}, time.Unix(1552521600, 1)))
		if info, err := os.Stat(r.path("grid/1.png")); err != nil || info.ModTime().Nanosecond() != 1 {
			r.Skip("the file system keeps no nanoseconds")
		}
		r.to, r.opts.Moved, r.opts.Delete = renamed{r.inbox, "https://gateway.example"}, true, true
		r.ok(r.once())
		r.wantSent("å.txt=") // Its time is not the recorded one.

		r.shiftTime("grid/1.png", time.Hour)
		r.ok(r.once())
		equal(r, "monday", r.Stream())
		equal(r, agent.Stats{Earlier: 1, Kept: 1}, r.Stats()) // Nobody knows what 6accff3's operator did to it.
	})
}

func TestADeliveredFileThatIsTouchedAndDeletedHasNotVanished(t *testing.T) {
	simulated(t, files{"b": "1"}, func(r *rig) {
		r.start()
		time.Sleep(5200 * time.Millisecond)
		r.replace("b", "1")
		time.Sleep(time.Second)
		r.ok(os.Remove(r.path("b")))
		r.ok(r.finish())
		equal(r, 0, r.Stats().Vanished)
	})
}
