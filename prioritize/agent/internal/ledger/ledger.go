// Package ledger records durably which files have been delivered.
package ledger

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
)

const (
	version   = 1
	stampSize = 16
	// lockWait gives a killed agent time to let go of the file.
	lockWait = 500 * time.Millisecond
)

var (
	metaBucket, versionKey, lastStreamKey = []byte("edgesched-agent"), []byte("version"), []byte("stream")
	streamsBucket, deliveredBucket        = []byte("streams"), []byte("delivered")
	folderKey, destinationKey             = []byte("folder"), []byte("destination")
)

// Route says which files go where.
type Route struct {
	// Stream is the stream's id. Empty means the one used last, or else a new one.
	Stream              string
	Folder, Destination string
	// Moved accepts a folder or destination other than the stream's recorded one.
	Moved bool
}

// Ledger is the record of one stream. It is safe for concurrent use.
type Ledger struct {
	Stream string
	db     *bolt.DB

	committing sync.Mutex
	gathering  sync.Mutex // Guards next.
	next       *batch
}

// Open opens or creates the ledger in a file, and locks it until Close.
func Open(file string, route Route) (*Ledger, error) {
	l := &Ledger{next: &batch{}}
	if err := l.open(file, route); err != nil {
		if l.db != nil {
			_ = l.db.Close()
		}
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return l, nil
}

func (l *Ledger) open(file string, route Route) (err error) {
	// bbolt trusts its pages, and panics or faults on damaged ones.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = damaged(fmt.Errorf("%v", p))
		}
	}()
	l.db, err = bolt.Open(file, 0o600, &bolt.Options{Timeout: lockWait})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return errors.New("another agent is using this state")
	case errors.As(err, new(syscall.Errno)):
		return err
	case err != nil:
		return damaged(err)
	}
	return l.db.Update(func(tx *bolt.Tx) error {
		meta, err := openMeta(tx)
		if err != nil {
			return err
		}
		l.Stream = cmp.Or(route.Stream, string(meta.Get(lastStreamKey)), newStream())
		if err := meta.Put(lastStreamKey, []byte(l.Stream)); err != nil {
			return err
		}
		return l.bind(tx, route)
	})
}

func damaged(cause error) error {
	return fmt.Errorf("damaged, or not an agent's state (%w); without this file, everything is sent again", cause)
}

func newStream() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

func openMeta(tx *bolt.Tx) (*bolt.Bucket, error) {
	if first, _ := tx.Cursor().First(); first == nil {
		meta, err := tx.CreateBucket(metaBucket)
		if err != nil {
			return nil, err
		}
		return meta, meta.Put(versionKey, []byte(strconv.Itoa(version)))
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return nil, errors.New("this is another program's database")
	}
	switch found, _ := strconv.Atoi(string(meta.Get(versionKey))); {
	case found > version:
		return nil, fmt.Errorf("the state has version %d, and this agent reads up to version %d; use a newer agent", found, version)
	case found < 1:
		return nil, damaged(errors.New("no version"))
	}
	return meta, nil
}

// bind ties the stream to its route, since the record says nothing about the
// files of another folder, nor about what another gateway holds.
func (l *Ledger) bind(tx *bolt.Tx, route Route) error {
	streams, err := tx.CreateBucketIfNotExists(streamsBucket)
	if err != nil {
		return err
	}
	stream, err := streams.CreateBucketIfNotExists([]byte(l.Stream))
	if err != nil {
		return err
	}
	delivered, err := stream.CreateBucketIfNotExists(deliveredBucket)
	if err != nil {
		return err
	}
	records := 0
	if err := delivered.ForEach(func(name, stamp []byte) error {
		if records++; len(stamp) != stampSize {
			return damaged(fmt.Errorf("bad record for %q", name))
		}
		return nil
	}); err != nil {
		return err
	}
	from, to := string(stream.Get(folderKey)), string(stream.Get(destinationKey))
	if records > 0 && !route.Moved && (to != route.Destination || !samePlace(from, route.Folder)) {
		return fmt.Errorf("stream %q was sent from %s to %s, not from %s to %s: name a new stream (-stream) to send everything, "+
			"or declare it moved (-moved) if only the address has changed", l.Stream, from, to, route.Folder, route.Destination)
	}
	return errors.Join(stream.Put(folderKey, []byte(route.Folder)), stream.Put(destinationKey, []byte(route.Destination)))
}

func samePlace(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return a == b || errX == nil && errY == nil && os.SameFile(x, y)
}

// Has reports whether this version of a file was the last to be delivered.
func (l *Ledger) Has(e folder.Entry) (found bool, err error) {
	err = l.db.View(func(tx *bolt.Tx) error {
		stamp := l.delivered(tx).Get([]byte(e.Name))
		found = len(stamp) == stampSize && [stampSize]byte(stamp) == encode(e.Stamp)
		return nil
	})
	return found, err
}

// A batch is the records that share one commit.
type batch struct {
	entries []folder.Entry
	commit  sync.Once
	err     error
}

// Record returns once the delivery is on disk. All calls that come during one
// commit share the next. bbolt's Batch, which gathers by a timer, would queue
// them behind a slow disk one by one.
func (l *Ledger) Record(e folder.Entry) error {
	l.gathering.Lock()
	b := l.next
	b.entries = append(b.entries, e)
	l.gathering.Unlock()
	b.commit.Do(func() { b.err = l.commitNext() })
	return b.err
}

func (l *Ledger) commitNext() error {
	l.committing.Lock()
	defer l.committing.Unlock()
	l.gathering.Lock()
	entries := l.next.entries
	l.next = &batch{}
	l.gathering.Unlock()
	return l.db.Update(func(tx *bolt.Tx) error {
		delivered := l.delivered(tx)
		for _, e := range entries {
			stamp := encode(e.Stamp)
			if err := delivered.Put([]byte(e.Name), stamp[:]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close releases the file.
func (l *Ledger) Close() error { return l.db.Close() }

func (l *Ledger) delivered(tx *bolt.Tx) *bolt.Bucket {
	return tx.Bucket(streamsBucket).Bucket([]byte(l.Stream)).Bucket(deliveredBucket)
}

func encode(s folder.Stamp) (b [stampSize]byte) {
	binary.BigEndian.PutUint64(b[:8], uint64(s.Size))
	binary.BigEndian.PutUint64(b[8:], uint64(s.Modified))
	return b
}
