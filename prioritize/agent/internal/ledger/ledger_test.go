package ledger

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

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

// sample returns a copy of the committed state of version 1, after an edit.
func sample(t *testing.T, edit func([]byte) []byte) string {
	content, err := os.ReadFile("testdata/version1.db")
	check(t, err)
	file := filepath.Join(t.TempDir(), "agent.db")
	check(t, os.WriteFile(file, edit(content), 0o600))
	return file
}

func TestOpensVersion1(t *testing.T) {
	l, err := Open(sample(t, bytes.Clone), sampleRoute)
	check(t, err)
	defer func() { check(t, l.Close()) }()
	if l.Stream != "monday" {
		t.Errorf("got stream %q", l.Stream)
	}
	for _, c := range []struct {
		name           string
		size, modified int64
		want           bool
	}{
		{"grid/1.png", 470_000, 1552521600_000000001, true},
		{"å.txt", 0, -1, true},
		{"grid/1.png", 470_001, 1552521600_000000001, false},
		{"grid/1.png", 470_000, 1552521600_000000002, false},
		{"1.png", 470_000, 1552521600_000000001, false},
	} {
		got, err := l.Has(folder.Entry{Name: c.name, Stamp: folder.Stamp{Size: c.size, Modified: c.modified}})
		if got != c.want || err != nil {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestEachConcurrentRecordIsCommittedOnReturn(t *testing.T) {
	l, err := Open(filepath.Join(t.TempDir(), "agent.db"), sampleRoute)
	check(t, err)
	var writers sync.WaitGroup
	for _, name := range strings.Split("abcdefgh", "") {
		writers.Go(func() {
			for size := range int64(10) {
				e := folder.Entry{Name: name, Stamp: folder.Stamp{Size: size}}
				err := l.Record(e)
				if found, _ := l.Has(e); err != nil || !found {
					t.Errorf("%v is not recorded: %v", e, err)
				}
			}
		})
	}
	writers.Wait()
	check(t, l.Close())
	if l.Record(folder.Entry{Name: "a"}) == nil {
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
		"has version 2":   func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(versionKey, []byte("2")) },
		"no version":      func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Delete(versionKey) },
		"another program": func(tx *bolt.Tx) error { return tx.DeleteBucket(metaBucket) },
		"bad record": func(tx *bolt.Tx) error {
			return (&Ledger{Stream: "monday"}).delivered(tx).Put([]byte("a"), []byte("b"))
		},
	} {
		file := sample(t, bytes.Clone)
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
		t.Run(name, func(t *testing.T) { wantRefusal(t, sample(t, edit), "damaged") })
	}
}
