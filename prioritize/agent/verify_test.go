package agent_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/gateway"
	"github.com/edgesched/edgesched/prioritize/lossless"
)

func TestLoopbackVerifyNamesAndMendsWhatIsAmiss(t *testing.T) {
	content := files{"sound": "1", "lost": "2", "d/bad.tif": "3", "large.tif": noise(6 << 20)}
	l := newLoopback(t, content, roomy)
	l.opts.Operator = lossless.Operator{}
	l.ok(l.once())
	stored := func(name string) string { return filepath.Join(l.store, "s", name) }
	l.ok(os.Remove(stored("lost")))
	l.ok(os.WriteFile(stored("d/bad.tif"), []byte("4"), 0o666))
	l.ok(os.Truncate(stored("large.tif"), 0))

	l.opts.Verify = true
	l.ok(l.once())
	s := l.Stats()
	equal(t, []int{1, 1, 2, 3}, []int{s.Verified, s.Missing, s.Damaged, s.Delivered})
	l.wantLogged(`file=lost cause="missing`, 1)
	l.wantLogged(`file=d/bad.tif cause="damaged`, 1)
	content["d/bad~damaged.tif"], content["large~damaged.tif"] = "4", ""
	l.wantLarge(content)

	l.ok(os.Remove(stored("lost")))
	l.ok(os.Remove(l.path("lost")))
	l.ok(os.Remove(l.path("sound")))
	l.wantError(l.once(), agent.ErrIncomplete, `"lost": missing at the destination, and the folder no longer has it`)
	equal(t, 3, l.Stats().Verified)
}

func TestVerifyNeedsAVerifier(t *testing.T) {
	r := newRig(t, nil)
	_, err := agent.New(r.dir, r.state, r.to, &agent.Options{Verify: true})
	r.wantError(err, nil, "cannot verify")
}

func TestManifestIsReadBySha256sum(t *testing.T) {
	if _, err := exec.LookPath("sha256sum"); err != nil || runtime.GOOS != "linux" {
		t.Skip("this needs Linux and sha256sum")
	}
	simulated(t, files{"a b/å.tif": "1", "-": "2", "back\\slash": "3", "line\nbreak\xff": "4"}, func(r *rig) {
		r.opts.ManifestFile = r.path("SHA256SUMS")
		r.ok(r.once())
		r.write(files{"later": "5"})
		r.ok(r.once())
		check := exec.Command("sha256sum", "--strict", "-c", "SHA256SUMS")
		check.Dir = r.dir
		output, err := check.CombinedOutput()
		if err != nil || strings.Count(string(output), ": OK") != 5 || len(r.inbox.all()) != 5 {
			r.Errorf("got %v after sending %q:\n%s", err, r.inbox.all(), output)
		}

		_, err = agent.New(r.dir, r.state, r.to, &agent.Options{ManifestFile: r.path("later")})
		r.wantError(err, nil, "is not a manifest")
	})
}

// wantManifest checks that the manifest lists just what is in the store, under the same names.
func (l *loopback) wantManifest() {
	l.Helper()
	var want []string
	for name, text := range readTree(l.rig, filepath.Join(l.store, "s")) {
		want = append(want, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(text)), name))
	}
	text, err := os.ReadFile(l.opts.ManifestFile)
	l.ok(err)
	equal(l, slices.Sorted(slices.Values(want)), slices.Sorted(strings.Lines(string(text))))
}

func TestLoopbackProofsCoverEveryVersion(t *testing.T) {
	l := newLoopback(t, files{"run": "file", "nul.tif": "unsafe"}, roomy)
	l.opts.Delete, l.opts.ManifestFile = true, filepath.Join(t.TempDir(), "SHA256SUMS")
	large := noise(3 << 20)
	for _, text := range []string{"A", "B", "A", "C", large} {
		l.write(files{"Image001.tif": text})
		l.ok(l.once())
		l.wantManifest()
		equal(t, true, readTree(l.rig, l.store)["s/Image001.tif"] == text)
	}
	l.write(files{"run/img.tif": large, "nul.tif": "again"})
	l.ok(l.once())
	l.wantManifest()

	l.opts.Verify = true
	l.ok(l.once())
	l.wantManifest()
	equal(t, 8, l.Stats().Verified)
	for _, text := range []string{"A", "B"} {
		l.ok(os.Remove(filepath.Join(l.store, "s", marked("Image001.tif", text))))
	}
	l.wantError(l.once(), agent.ErrIncomplete, marked("Image001.tif", "A"), marked("Image001.tif", "B"))
	equal(t, [2]int{6, 2}, [2]int{l.Stats().Verified, l.Stats().Missing})
}

func TestLoopbackNothingOnRecordIsNoProof(t *testing.T) {
	l := newLoopback(t, files{"a": "1"})
	l.opts.ManifestFile = filepath.Join(t.TempDir(), "SHA256SUMS")
	l.ok(l.once())
	for stream, state := range map[string]string{"misspelt": l.state, "s": t.TempDir(), "": t.TempDir()} {
		_, err := agent.New(l.dir, state, l.to, &agent.Options{Stream: stream, Verify: true, ManifestFile: l.opts.ManifestFile})
		l.wantError(err, nil, "no deliveries")
	}
	l.opts.Stream = ""
	l.ok(l.once())
	equal(t, "s", l.Stream())

	l.dir, l.state = t.TempDir(), t.TempDir()
	l.ok(l.once())
	l.wantManifest()
}

func TestLoopbackVerifySendsTheOriginalOfALossyCopy(t *testing.T) {
	l := newLoopback(t, files{"a": "1 "})
	l.opts.Operator = trim
	l.ok(l.once())
	l.opts.Verify = true
	l.ok(l.once())
	equal(t, [2]int{0, 1}, [2]int{l.Stats().Verified, l.Stats().Unproven})
	l.wantStored(files{"a": "1 ", marked("a", "1"): "1"})
}

func TestLoopbackAGatewayThatKeepsNoOriginalFailsVerify(t *testing.T) {
	l := newLoopback(t, files{"a": "1 "}, func(o *gateway.Options) { o.Operator = trim })
	l.ok(l.once())
	l.opts.Verify = true
	l.wantError(l.once(), agent.ErrIncomplete, `"a": `, "never confirmed")
}

func TestReadManifest(t *testing.T) {
	sum := fmt.Sprintf("%x", sha256.Sum256(nil))
	read := func(text string) (agent.Manifest, error) {
		r := newRig(t, files{"M": text})
		return agent.ReadManifest(r.path("M"))
	}
	got, err := read("\ufeff" + strings.ToUpper(sum) + " *./a b\r\n\r\n\\" + sum + `  c\nd\\n`)
	if equal(t, agent.Manifest{"a b": sum, "c\nd\\n": sum}, got); err != nil {
		t.Error(err)
	}
	for text, want := range map[string]string{"\n": "lists no file", sum + "  a\r" + sum + "  b": "line 1", sum + "  a\n" + sum[1:] + "  b": "line 2", strings.Repeat("x", 1e5): "too long"} {
		_, err := read(text)
		newRig(t, nil).wantError(err, nil, want)
	}
}
