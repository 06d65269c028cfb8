package ledger

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
)

const (
	version = 3
	// lockWait gives a killed agent time to let go of the file.
	lockWait = 500 * time.Millisecond
)

// Route says which files go where.
type Route struct {
	// Stream is the stream's id. Empty means the one used last, or else a new one.
	Stream              string
	Folder, Destination string
	// Moved accepts a folder or destination other than the stream's recorded one.
	Moved bool
	// Used refuses a stream that has no deliveries.
	Used bool
}

// Ledger is the record of one stream. What it cannot write, as on a full disk, it keeps
// in memory until it can. It is safe for concurrent use.
type Ledger struct {
	Route
	file   string
	db     atomic.Pointer[bolt.DB] // Nil while there is no room to create it.
	broken atomic.Pointer[error]

	writing sync.Mutex // Held by Flush.
	bound   bool       // The route is on disk.

	mu      sync.Mutex
	pending map[string]Delivery // By key.
	err     error               // Of the last Flush.
}

// Open opens the ledger in a file, and locks it until Close. It changes no existing file.
func Open(file string, route Route) (*Ledger, error) {
	l := &Ledger{Route: route, file: file, pending: map[string]Delivery{}}
	err := errUnused
	if _, absent := os.Stat(file); absent == nil || !route.Used {
		err = l.open()
	}
	if err != nil && !durable.IsFull(err) {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	l.Stream = cmp.Or(l.Stream, time.Now().UTC().Format("20060102-150405-")+strings.ToLower(rand.Text()[:6]))
	return l, nil
}

func (l *Ledger) open() error {
	info, err := os.Stat(l.file)
	isNew := err != nil || info.Size() == 0
	if isNew {
		err = durable.MkdirAll(filepath.Dir(l.file), 0o700)
	} else {
		err = checkFile(l.file)
	}
	if err != nil {
		return err
	}
	db, err := openBolt(l.file, false)
	if isNew && durable.IsFull(err) {
		_ = os.Remove(l.file) // Its first pages are cut short.
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(l.transact(db, false, l.check), durable.Flush(filepath.Dir(l.file))); err != nil {
		return errors.Join(err, db.Close())
	}
	l.db.Store(db)
	return nil
}

func openBolt(file string, readOnly bool) (*bolt.DB, error) {
	db, err := bolt.Open(file, 0o600, &bolt.Options{Timeout: lockWait, ReadOnly: readOnly})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, errors.New("another agent is using this state")
	case err != nil && !errors.As(err, new(syscall.Errno)):
		return nil, damaged(err)
	}
	return db, err
}

// transact turns into an error the panic or fault with which bbolt meets a page
// that was damaged after it was checked.
func (l *Ledger) transact(db *bolt.DB, writes bool, work func(*bolt.Tx) error) (err error) {
	if broken := l.broken.Load(); broken != nil {
		return *broken
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			broken := damaged(fmt.Errorf("%v", p))
			l.broken.Store(&broken)
			err = broken
		}
	}()
	// Not Update, whose rollback reads pages, and could panic before it unlocks.
	tx, err := db.Begin(writes)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil || !writes {
		return err
	}
	return tx.Commit()
}

func damaged(cause error) error {
	return fmt.Errorf("damaged, or not an agent's state (%w); without this file, everything is sent again", cause)
}

// each calls visit for the deliveries whose keys start with prefix, in order, until that
// returns false. It leaves out those that are not yet written.
func (l *Ledger) each(prefix string, visit func(Delivery) bool) error {
	db := l.db.Load()
	if db == nil {
		return nil
	}
	return l.transact(db, false, func(tx *bolt.Tx) error { return walk(tx, l.Stream, prefix, visit) })
}

// Last returns the last delivery under a name.
func (l *Ledger) Last(name string) (last Delivery, found bool, err error) {
	l.mu.Lock()
	last, found = l.pending[name]
	l.mu.Unlock()
	if found {
		return last, true, nil
	}
	err = l.each(name, func(d Delivery) bool {
		if found = d.key() == name; found {
			last = d
		}
		return false
	})
	return last, found, err
}

// All returns a delivery for each version of each file: by name, and the last one first.
func (l *Ledger) All() (all []Delivery, err error) {
	l.mu.Lock()
	byKey := maps.Clone(l.pending)
	l.mu.Unlock()
	err = l.each("", func(d Delivery) bool {
		byKey[d.key()] = cmp.Or(byKey[d.key()], d)
		return true
	})
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if d := byKey[key]; !d.Earlier || d.SHA256 != byKey[d.Name].SHA256 { // A version may have come back.
			all = append(all, d)
		}
	}
	return all, err
}

// HasBelow reports whether a file was ever delivered from a subfolder.
func (l *Ledger) HasBelow(dir string) (found bool, err error) {
	err = l.each(dir+"/", func(Delivery) bool {
		found = true
		return false
	})
	return found, err
}

// Record returns once the delivery is on disk, unless [Ledger.Err] then says otherwise. The
// one that it follows is kept as an earlier version.
func (l *Ledger) Record(d Delivery) {
	last, _, _ := l.Last(d.Name) // A ledger that cannot be read cannot be written either.
	l.mu.Lock()
	if last.Earlier = true; !d.Earlier && !last.SHA256.IsZero() && last.SHA256 != d.SHA256 {
		l.pending[last.key()] = last
	}
	l.pending[d.key()] = d
	l.mu.Unlock()
	if l.Err() == nil { // Trying again is left to the caller, since a backlog makes each try longer.
		_ = l.Flush()
	}
}

// Flush writes the route, and all deliveries that are not yet on disk. The calls
// that come during one commit share the next.
func (l *Ledger) Flush() (err error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	batch := maps.Clone(l.pending)
	l.mu.Unlock()
	if l.db.Load() == nil {
		err = l.open()
	}
	if err == nil && (len(batch) > 0 || !l.bound) {
		err = l.transact(l.db.Load(), true, func(tx *bolt.Tx) error { return l.write(tx, batch) })
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err = err; err == nil {
		l.bound = true
		maps.DeleteFunc(l.pending, func(key string, d Delivery) bool { return batch[key] == d })
	}
	return err
}

// Err returns the error of the last Flush.
func (l *Ledger) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Close releases the file.
func (l *Ledger) Close() error {
	if db := l.db.Load(); db != nil {
		return db.Close()
	}
	return nil
}
