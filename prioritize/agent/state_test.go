package agent_test

import (
	"os"
	"path/filepath"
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
		"**":              {Include: []string{"**/*.png"}},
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
	_, err := agent.New(r.dir, r.state, nil, nil)
	r.wantError(err, nil, "uploader")
	equal(r, files{"file": ""}, readTree(r, r.dir))
}
