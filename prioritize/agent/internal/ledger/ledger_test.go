package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

var sampleRoute = Route{Folder: "/data/scans", Destination: "https://gateway.example"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns a copy of a committed state, after an edit.
func sample(t *testing.T, version int, edit func([]byte) []byte) string {
	content, err := os.ReadFile(fmt.Sprintf("testdata/version%d.db", version))
	check(t, err)
	file := filepath.Join(t.TempDir(), "agent.db")
	check(t, os.WriteFile(file, edit(content), 0o600))
	return file
}

// samples holds what is in each committed state.
var samples = map[int][]Delivery{
	1: {
		{Entry: folder.Entry{Name: "grid/1.png", Stamp: folder.Stamp{Size: 470_000, Seconds: 1552521600, Nanos: 1}}},
		{Entry: folder.Entry{Name: "å.txt", Stamp: folder.Stamp{Seconds: -1, Nanos: 999_999_999}}},
	},
	2: {
		{Entry: folder.Entry{Name: "grid/1.tif", Stamp: folder.Stamp{Size: 5, Seconds: 1552521600, Nanos: 1, Identity: folder.Identity{Inode: 42, Changed: 1552521601e9}}},
			SHA256: sha256.Sum256([]byte("80 kV")), Exact: true},
		{Entry: folder.Entry{Name: "å.txt", Stamp: folder.Stamp{Seconds: 13569465600}}, SHA256: sha256.Sum256(nil)},
	},
	3: {
		{Entry: folder.Entry{Name: "nul.tif"}, SHA256: sha256.Sum256([]byte("new")), Exact: true, Stored: "_nul.tif"},
		{Entry: folder.Entry{Name: "nul.tif"}, SHA256: sha256.Sum256([]byte("old")), Operator: "floodfill.Operator", Earlier: true},
	},
}

func TestOpensEachVersion(t *testing.T) {
	for version, deliveries := range samples {
		file := sample(t, version, bytes.Clone)
		for range 2 { // As it was, and as it was left.
			l, err := Open(file, sampleRoute)
			check(t, err)
			if got, err := l.All(); !slices.Equal(got, deliveries) || err != nil || l.Stream != "monday" {
				t.Errorf("version %d: got %+v, %v in stream %q", version, got, err, l.Stream)
			}
			check(t, errors.Join(l.Flush(), l.Close()))
		}
	}
}

func TestVersion1RecognizesAWrappedTime(t *testing.T) {
	far := time.Date(2400, 1, 1, 0, 0, 0, 0, time.UTC)
	d, err := decode("s", "a", binary.BigEndian.AppendUint64(make([]byte, 8), uint64(far.UnixNano())))
	if err != nil || !d.MayBe(folder.Stamp{Seconds: far.Unix()}) || d.MayBe(folder.Stamp{Seconds: far.Unix() + 1}) {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestEachConcurrentRecordIsCommittedOnReturn(t *testing.T) {
	l, err := Open(filepath.Join(t.TempDir(), "agent.db"), sampleRoute)
	check(t, err)
	var writers sync.WaitGroup
	for _, name := range strings.Split("abcdefgh", "") {
		writers.Go(func() {
			for size := range int64(10) {
				d := Delivery{Entry: folder.Entry{Name: name, Stamp: folder.Stamp{Size: size}}}
				l.Record(d)
				err := l.each(name, func(written Delivery) bool {
					if written != d {
						t.Errorf("%v is not on disk", d)
					}
					return false
				})
				if last, found, _ := l.Last(name); err != nil || !found || last != d {
					t.Errorf("%v is not recorded: %v", d, err)
				}
			}
		})
	}
	writers.Wait()
	check(t, l.Close())
	if l.Record(samples[2][0]); l.Err() == nil {
		t.Error("a failed commit was not reported")
	}
}

func wantRefusal(t *testing.T, file, want string) {
	t.Helper()
	before, err := os.ReadFile(file)
	check(t, err)
	if _, err := Open(file, sampleRoute); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v, want %q", err, want)
	}
	if after, _ := os.ReadFile(file); !bytes.Equal(before, after) {
		t.Error("the refused file was changed")
	}
}

func TestRefusesOtherDatabases(t *testing.T) {
	for want, edit := range map[string]func(*bolt.Tx) error{
		"has version 4":   func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(versionKey, []byte("4")) },
		"no version":      func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Delete(versionKey) },
		"another program": func(tx *bolt.Tx) error { return tx.DeleteBucket(metaBucket) },
		"bad record": func(tx *bolt.Tx) error {
			return tx.Bucket(streamsBucket).Bucket([]byte("monday")).Bucket(deliveredBucket).Put([]byte("a"), []byte("b"))
		},
	} {
		file := sample(t, 1, bytes.Clone)
		db, err := bolt.Open(file, 0o600, nil)
		check(t, err)
		check(t, errors.Join(db.Update(edit), db.Close()))
		wantRefusal(t, file, want)
	}
}

func TestRefusesDamagedFiles(t *testing.T) {
	const page = 4096
	for name, edit := range map[string]func([]byte) []byte{
		"text":        func([]byte) []byte { return []byte("hello") },
		"cut short":   func(b []byte) []byte { return b[:2*page] },
		"zeroed":      func(b []byte) []byte { clear(b[2*page:]); return b },
		"overwritten": func(b []byte) []byte { return append(b[:2*page], bytes.Repeat([]byte{0xa5}, len(b)-2*page)...) },
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, sample(t, 1, edit), "damaged") })
	}
}

// tree returns a state with branches, overflow pages and free pages, and what is in it.
func tree(t *testing.T) ([]byte, []Delivery) {
	file := filepath.Join(t.TempDir(), "agent.db")
	l, err := Open(file, Route{Stream: "monday", Folder: sampleRoute.Folder, Destination: sampleRoute.Destination})
	check(t, err)
	l.db.Load().NoSync = true
	var all []Delivery
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(120) {
		d := samples[2][0]
		d.Name = fmt.Sprint("grid/", i, strings.Repeat("x", i/118*5000))
		l.Record(d)
		all = append(all, d)
	}
	check(t, l.Close())
	content, err := os.ReadFile(file)
	check(t, err)
	return content, all
}

// A flipped bit gets a refusal that leaves the file alone and unlocked, or else does no
// more harm than to forget deliveries. EDGESCHED_LONG=1 tries every bit near the start of a page.
func TestFlippedBits(t *testing.T) {
	const page = 4096
	content, all := tree(t)
	var bits []int
	for at, b := range content {
		if at%page < 256 && (b != 0 || at%page < 64) && content[at/page*page+8] != 0 {
			for bit := range 8 {
				bits = append(bits, at*8+bit)
			}
		}
	}
	rand.New(rand.NewPCG(2, 2)).Shuffle(len(bits), func(i, j int) { bits[i], bits[j] = bits[j], bits[i] })
	if os.Getenv("EDGESCHED_LONG") != "1" {
		bits = bits[:300]
	}
	file, refused := filepath.Join(t.TempDir(), "agent.db"), 0
	for _, bit := range bits {
		flipped := bytes.Clone(content)
		flipped[bit/8] ^= 1 << (bit % 8)
		check(t, os.WriteFile(file, flipped, 0o600))
		l, err := Open(file, sampleRoute)
		if err != nil {
			refused++
			if after, _ := os.ReadFile(file); !bytes.Equal(after, flipped) || strings.Contains(err.Error(), "another agent") {
				t.Fatalf("bit %d: the file is changed or locked: %v", bit, err)
			}
			continue
		}
		l.db.Load().NoSync = true
		for i, want := range all {
			if got, found, err := l.Last(want.Name); err != nil || found && got != want {
				t.Fatalf("bit %d: got %+v, %v", bit, got, err)
			}
			if i%20 == 0 {
				l.Record(want)
				check(t, l.Err())
			}
		}
		check(t, l.Close())
		check(t, checkFile(file))
	}
	if t.Logf("%d of %d were refused", refused, len(bits)); refused == 0 || refused == len(bits) {
		t.Error("want some damage in pages that are used, and some in those that are not")
	}
}

func TestDamageWhileOpenIsAnError(t *testing.T) {
	content, all := tree(t)
	file := filepath.Join(t.TempDir(), "agent.db")
	check(t, os.WriteFile(file, content, 0o600))
	l, err := Open(file, sampleRoute)
	check(t, err)
	raw, err := os.OpenFile(file, os.O_WRONLY, 0)
	check(t, err)
	metas := 2 * os.Getpagesize()
	_, err = raw.WriteAt(make([]byte, len(content)-metas), int64(metas))
	check(t, errors.Join(err, raw.Close()))

	l.Record(all[0])
	errWrite := l.Err()
	_, _, errRead := l.Last(all[1].Name)
	for _, err := range []error{errWrite, errRead} {
		if err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v", err)
		}
	}
	check(t, l.Close())
}

// bbolt would follow such a page until the stack overflows, which no recover catches.
func TestRefusesAPageThatPointsToItself(t *testing.T) {
	content, _ := tree(t)
	for at := 0; at < len(content); at += os.Getpagesize() {
		if kind, _ := header(content[at:]); kind == branchPage {
			copy(content[at+headerSize+8:], content[at:at+8])
		}
	}
	file := filepath.Join(t.TempDir(), "agent.db")
	check(t, os.WriteFile(file, content, 0o600))
	wantRefusal(t, file, "damaged")
}
