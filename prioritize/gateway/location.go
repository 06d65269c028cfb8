package gateway

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// ErrStoreLost is wrapped by [Gateway.Check] if the store has gone and cannot be made anew.
var ErrStoreLost = errors.New("the store is lost")

// A location is the store's path. It makes the store anew if that is moved or deleted.
type location struct {
	dir    string      // absolute
	volume fs.FileInfo // of the first store

	mu    sync.Mutex
	store *store // closed while it cannot be made anew
}

func newLocation(dir string) (l *location, err error) {
	l = &location{}
	if l.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if l.store, err = openStore(l.dir); err != nil {
		return nil, err
	}
	l.volume = l.store.own
	return l, nil
}

// current returns the store that is at the path, and whether that was just made.
func (l *location) current() (s *store, isNew bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.store.isInPlace() {
		return l.store, false, nil
	}
	_ = l.store.close() // The uploads under way fail, and their senders repeat them.
	if err = l.checkVolume(); err == nil {
		s, err = openStore(l.dir)
	}
	if err != nil {
		return nil, false, fmt.Errorf("%w: %q was moved or deleted: %w", ErrStoreLost, l.dir, err)
	}
	l.store = s
	return s, true, nil
}

// latest returns the store that was last at the path. It may be closed.
func (l *location) latest() *store {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.store
}

// checkVolume keeps files from going under an empty mount point, where the volume
// would hide them when it came back.
func (l *location) checkVolume() error {
	for dir := l.dir; ; dir = filepath.Dir(dir) {
		switch info, err := os.Stat(dir); {
		case err == nil && !sameVolume(info, l.volume):
			return errors.New("its path now leads to another file system")
		case !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir):
			return err
		}
	}
}

func (l *location) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.store.close()
}
