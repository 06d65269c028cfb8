package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// buildRelease builds a release's agent and gateway from the repository's history.
func buildRelease(t *testing.T, commit string) (agent, gateway string) {
	source, programs := t.TempDir(), t.TempDir()
	git := func(args ...string) error {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = "../..", append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(programs, "index"))
		return cmd.Run()
	}
	if err := git("read-tree", commit); err != nil {
		t.Skipf("this needs git, and the history back to %s: %v", commit, err)
	}
	must(t, git("checkout-index", "--all", "--prefix="+filepath.ToSlash(source)+"/"))
	for _, name := range []string{"agent", "gateway"} {
		build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-o", filepath.Join(programs, name+".exe"), "./examples/"+name)
		build.Dir = source
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	return filepath.Join(programs, "agent.exe"), filepath.Join(programs, "gateway.exe")
}

// tiff returns an uncompressed 8-bit gray image of a noisy slope.
func tiff(side uint32) []byte {
	const directoryAt, pixelsAt = 8, 8 + 2 + 9*12 + 4
	file := binary.LittleEndian.AppendUint16([]byte{'I', 'I', 42, 0, directoryAt, 0, 0, 0}, 9)
	for _, field := range [][2]uint32{{256, side}, {257, side}, {258, 8}, {259, 1}, {262, 1}, {273, pixelsAt}, {277, 1}, {278, side}, {279, side * side}} {
		file, _ = binary.Append(file, binary.LittleEndian, []uint32{field[0] | 4<<16, 1, field[1]}) // Its tag and type, count and value.
	}
	file = append(file, 0, 0, 0, 0)
	for at, grain := range noise(int(side*side), 3) {
		file = append(file, byte(uint32(at)%side+uint32(at)/side)+grain)
	}
	return file
}

// TestReleases upgrades each end in turn, and takes the gateway back again. The state
// and the store that the release wrote are used throughout.
func TestReleases(t *testing.T) {
	t.Parallel()
	for i, commit := range []string{"6accff3", "c121782", "e475670"} {
		compresses, resumes := i > 0, i > 1
		t.Run(commit, func(t *testing.T) {
			oldAgent, oldGateway := buildRelease(t, commit)
			newAgent, newGateway := os.Args[0], buildGateway(t)
			dir, store, content, r := t.TempDir(), t.TempDir(), map[string][]byte{}, newRelay()
			flags := append(serve(t, r), "-stream", "s", "-once", "-cores", "3")
			send := func(agent string, status int, words string, more ...string) {
				t.Helper()
				cmd := command(t, agent, slices.Concat(flags, more, []string{dir})...)
				if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), words) {
					t.Fatalf("want status %d and %q, got %v:\n%s", status, words, cmd.ProcessState, output)
				}
			}
			for _, step := range []struct {
				name, agent, gateway string
				shrinks              bool
			}{
				{"both old", oldAgent, oldGateway, compresses},
				{"new gateway", oldAgent, newGateway, compresses},
				{"both new", newAgent, newGateway, true},
				{"old gateway", newAgent, oldGateway, resumes},
			} {
				added := map[string][]byte{step.name + " å.tif": tiff(256), step.name + ".large": noise(5<<20, 0x7f), step.name + ".txt": bytes.Repeat([]byte("80 kV\n"), 1000)}
				for name, data := range added {
					must(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
				}
				maps.Copy(content, added)
				gateway := r.startGateway(t, step.gateway, store)
				send(step.agent, 0, map[bool]string{true: "delivered: 3 (3 shrunk)", false: "delivered: 3 (0 shrunk)"}[step.shrinks])
				wantWhole(t, filepath.Join(store, "s"), content)
				inPieces, asImage := r.patched.Swap(0) > 0, r.asImages.Swap(0) > 0
				if bothCan := step.name == "both new" || resumes; inPieces != bothCan || asImage != bothCan {
					t.Errorf("%s: in pieces: %t; in version 2 of the format: %t", step.name, inPieces, asImage)
				}
				switch {
				case step.name == "both new" || step.name == "old gateway" && resumes:
					send(newAgent, 0, fmt.Sprint("verified: ", len(content)), "-verify")
				case step.name == "old gateway":
					send(newAgent, 1, "needs a newer gateway", "-verify")
				}
				kill(t, gateway)
			}
			if resumes {
				resumeAfterUpgrade(t, oldAgent, oldGateway, newAgent, newGateway)
			}
		})
	}
}

// resumeAfterUpgrade has new programs finish two uploads from the bookmarks, the compressed
// copy and the unfinished uploads that old ones left.
func resumeAfterUpgrade(t *testing.T, oldAgent, oldGateway, newAgent, newGateway string) {
	for name, data := range map[string][]byte{"raw": noise(6<<20, 0xff), "compressed": noise(12<<20, 0x0f)} {
		dir, store, r := t.TempDir(), t.TempDir(), newRelay()
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
		flags := append(serve(t, r), "-stream", "s", "-once", "-uplink", "40Mbps", dir)
		gateway, agent := r.startGateway(t, oldGateway, store), start(t, command(t, oldAgent, flags...))
		for deadline := time.Now().Add(time.Minute); r.patched.Load() < 9<<19 && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		kill(t, agent)
		kill(t, gateway)
		r.patched.Store(0)
		r.startGateway(t, newGateway, store)
		if output, err := command(t, newAgent, flags...).CombinedOutput(); err != nil || r.patched.Load() > 3<<20 {
			t.Errorf("%s: got %v, and %d more bytes were sent:\n%s", name, err, r.patched.Load(), output)
		}
		wantWhole(t, filepath.Join(store, "s"), map[string][]byte{name: data})
	}
}
