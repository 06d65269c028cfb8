package s3_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/minio/minio-go/v7"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/agent/internal/badlink"
)

func TestVerifyNamesAndMendsWhatIsAmiss(t *testing.T) {
	p := newPlace(t)
	p.put("beside", "theirs", nil)
	files := map[string]string{"sound.csv": table, "lost": "1", "edited.tif": "2", "overwritten.csv": otherTable, "beside": "3"}
	dir, state, opts := p.folder(files), t.TempDir(), agent.Options{Operator: standard, Cores: 5}
	_, err := p.drain(dir, state, opts)
	must(t, err)
	must(t, p.client.RemoveObject(t.Context(), bucket, p.prefix+"/s/lost", minio.RemoveObjectOptions{}))
	p.edit("edited.tif", "x")
	p.edit("beside~"+mark("3"), "y")
	p.put("overwritten.csv.zst", "z", nil)

	opts.Verify = true
	for _, want := range [][]int{{1, 1, 3, 4}, {5, 0, 0, 0}} {
		s, err := p.drain(dir, state, opts)
		if diff := cmp.Diff(want, []int{s.Verified, s.Missing, s.Damaged, s.Delivered}); diff != "" || err != nil {
			t.Error(diff, err)
		}
	}
	p.want(map[string]string{
		"sound.csv.zst": table, "lost": "1", "edited.tif": "2", "edited~damaged.tif": "x", "overwritten.csv.zst": otherTable, "overwritten~damaged.csv.zst": "z",
		"beside": "theirs", "beside~" + mark("3"): "3", "beside~" + mark("3") + "~damaged": "y",
	})
}

func wantFolder(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		text, err := os.ReadFile(name)
		got[filepath.ToSlash(name[len(dir)+1:])] = string(text)
		return err
	}))
	if diff := cmp.Diff(want, got, cmp.Transformer("short", mark)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestRestoreGivesBackNamesContentsAndTimes(t *testing.T) {
	p := newPlace(t)
	var theirOwn bytes.Buffer
	must(t, standard.Process(t.Context(), &theirOwn, strings.NewReader(otherTable)))
	files := map[string]string{"d/a.csv": table, "own.zst": theirOwn.String(), "empty": "", "a%5Cb": "1", "noise": noise(7 << 20), "v.txt": "old"}
	if runtime.GOOS == "linux" {
		files["pr\xf8ve/a\\b\n"] = "2"
	}
	dir, written := p.folder(files), time.Unix(1552521600, 123456700)
	for name := range files {
		must(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, written))
	}
	_, err := p.drain(dir, t.TempDir(), agent.Options{Operator: standard, Cores: len(files)})
	must(t, err)
	p.send(nil, map[string]string{"v.txt": "new", "d/a.csv.zst": "its key is taken"})
	p.put("rclone's", "3", map[string]string{"Mtime": "1552521600.1234567"})
	// This is how c121782 wrote a name with a % in it.
	p.put("100%25", "4", map[string]string{"Edgesched-Version": "1", "Sha256": fmt.Sprintf("%x", sha256.Sum256([]byte("4")))})
	files["v.txt"], files["v~"+mark("old")+".txt"], files["d/a.csv.zst"], files["rclone's"], files["100%25"] = "new", "old", "its key is taken", "3", "4"

	link, to := badlink.New(t, p.endpoint, 3e6), filepath.Join(t.TempDir(), "new")
	p.endpoint = link.URL
	for range 2 {
		if count, err := p.uploader(secretKey).Restore(t.Context(), "s", to); err != nil || count != len(files) {
			t.Errorf("got %d files, %v", count, err)
		}
	}
	wantFolder(t, to, files)
	if _, down := link.Carried(); down > 8<<20 {
		t.Errorf("%d bytes were fetched", down)
	}
	for _, name := range []string{"d/a.csv", "rclone's"} {
		if info, err := os.Stat(filepath.Join(to, name)); err != nil || !info.ModTime().Equal(written) {
			t.Errorf("%s: got %v, %v", name, info, err)
		}
	}
}

func TestRestoreReplacesNothingAndKeepsNoDamage(t *testing.T) {
	p := newPlace(t)
	if _, err := p.uploader(secretKey).Restore(t.Context(), "s", t.TempDir()); err == nil || !strings.Contains(err.Error(), `no stream "s"`) {
		t.Errorf("got %v", err)
	}
	p.send(standard, map[string]string{"sound": "1", "edited": "2", "taken": "3", "cut.csv": table})
	p.edit("edited", "x")
	p.edit("cut.csv.zst", "y")
	p.put("..%2Fout", "z", map[string]string{"Escaped": "percent"})
	to := p.folder(map[string]string{"taken": "mine"})
	_, err := p.uploader(secretKey).Restore(t.Context(), "s", to)
	for _, words := range []string{`"edited": damaged`, `"cut.csv": damaged`, `"taken": something else`} {
		if !errors.Is(err, agent.ErrDamaged) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %s", err, words)
		}
	}
	wantFolder(t, to, map[string]string{"sound": "1", "taken": "mine", "..%2Fout": "z"})
}

func (p place) wantRestored(dir string, want map[string]string) {
	p.Helper()
	_, err := p.uploader(secretKey).Restore(p.Context(), "s", dir)
	must(p, err)
	wantFolder(p, dir, want)
}

// SeaweedFS lists neither a file once a folder has its name, nor a folder whose name ends in .versions.
func TestWhatIsDeletedIsRestored(t *testing.T) {
	p, dir, state := newPlace(t), t.TempDir(), t.TempDir()
	opts := agent.Options{Delete: true, ManifestFile: filepath.Join(t.TempDir(), "SHA256SUMS")}
	for _, files := range []map[string]string{
		{"run1": "1", "run2/img.tif": "2", "model.versions/a.tif": "3", "d/model.versions/e/100%2F": "4"},
		{"run1/img.tif": "5", "run2": "6"},
	} {
		dir = p.folder(files)
		if s, err := p.drain(dir, state, opts); err != nil || s.Removed != len(files) {
			t.Errorf("got %+v, %v", s, err)
		}
	}
	want := map[string]string{
		"run1~" + mark("1"): "1", "run2/img.tif": "2", "model.versions/a.tif": "3", "d/model.versions/e/100%2F": "4", "run1/img.tif": "5", "run2~" + mark("6"): "6",
	}
	p.wantRestored(t.TempDir(), want)
	opts.Verify = true
	if s, err := p.drain(dir, state, opts); err != nil || s.Verified != len(want) {
		t.Errorf("got %+v, %v", s, err)
	}
	manifest, err := os.ReadFile(opts.ManifestFile)
	must(t, err)
	for name, text := range want {
		if !strings.Contains(string(manifest), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(text)), name)) {
			t.Errorf("%s is not in:\n%s", name, manifest)
		}
	}
}

func TestEachRestoreGivesTheLastVersionThePlainName(t *testing.T) {
	p, to, again := newPlace(t), t.TempDir(), map[string]string{}
	for _, text := range []string{"A", "B", "A", "A", "B", table} {
		dir := p.folder(map[string]string{"a.tif": text})
		must(t, os.Chtimes(filepath.Join(dir, "a.tif"), time.Time{}, time.Unix(1e9, 0)))
		_, err := p.drain(dir, t.TempDir(), agent.Options{Operator: standard})
		must(t, err)
		if last := again["a.tif"]; last != "" && last != text {
			again["a~"+mark(last)+".tif"] = last
		}
		again["a.tif"] = text
		p.wantRestored(to, again)
	}
	p.want(map[string]string{
		"a.tif": "A", "a~" + mark("B") + ".tif": "B", "a~" + mark("A") + "-2.tif": "A", "a~" + mark("B") + "-3.tif": "B", "a~" + mark(table) + ".tif.zst": table,
	})
	must(t, p.client.RemoveObject(t.Context(), bucket, p.prefix+"/s/a.tif", minio.RemoveObjectOptions{}))
	p.wantRestored(t.TempDir(), again)
}

func TestARestoreNamesWhatTheStateOrAManifestExpects(t *testing.T) {
	p, state, file := newPlace(t), t.TempDir(), filepath.Join(t.TempDir(), "SHA256SUMS")
	p.put("theirs", "0", nil)
	for _, files := range []map[string]string{{"a": "1", "lost": "2", "theirs": "0"}, {"a": "3"}, {"a": "4"}} {
		_, err := p.drain(p.folder(files), state, agent.Options{ManifestFile: file})
		must(t, err)
	}
	for _, key := range []string{"a", "lost"} {
		must(t, p.client.RemoveObject(t.Context(), bucket, p.prefix+"/s/"+key, minio.RemoveObjectOptions{}))
	}
	fromState, errState := agent.ReadState(state, "s")
	fromFile, errFile := agent.ReadManifest(file)
	must(t, errors.Join(errState, errFile))
	to := t.TempDir()
	for _, expected := range []agent.Manifest{fromState, fromFile} {
		count, err := p.uploader(secretKey).Restore(t.Context(), "s", to, expected)
		want := fmt.Sprintf("s3: restore: \"a~%s\": %v\n\"lost\": %[2]v", mark("1"), agent.ErrMissing)
		if count != 3 || fmt.Sprint(err) != want {
			t.Errorf("got %d files, %v", count, err)
		}
	}
	wantFolder(t, to, map[string]string{"a": "4", "a~" + mark("3"): "3", "theirs": "0"})
}

// c121782 and e475670 wrote neither the time of sending nor that a key lies beside another.
func TestObjectsOfVersion1AreRestoredAndRecognized(t *testing.T) {
	p := newPlace(t)
	var packed bytes.Buffer
	must(t, standard.Process(t.Context(), &packed, strings.NewReader(table)))
	about := func(text, mtime string, more ...string) map[string]string {
		m := map[string]string{"Edgesched-Version": "1", "Sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(text))), "Mtime": mtime}
		for pair := range slices.Chunk(more, 2) {
			m[pair[0]] = pair[1]
		}
		return m
	}
	p.put("d/a.csv", "old", about("old", "1"))
	p.put("d/a~"+mark(table)+".csv.zst", packed.String(), about(table, "2", "Compressed", "zstd"))
	p.put("b%2525", "1", about("1", "1", "Escaped", "percent"))
	p.wantRestored(t.TempDir(), map[string]string{"d/a.csv": table, "d/a~" + mark("old") + ".csv": "old", "b%25": "1"})
	if s := p.send(standard, map[string]string{"d/a.csv": table, "b%25": "1"}); s.SentBytes > 0 {
		t.Errorf("%d bytes were sent", s.SentBytes)
	}
}
