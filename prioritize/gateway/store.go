package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const (
	storeVersion = 1

	ownDir      = wire.StoreDir
	formatFile  = ownDir + "/store.json"
	lockFile    = ownDir + "/lock"
	incomingDir = ownDir + "/incoming"
	receiptsDir = ownDir + "/receipts"
	partsDir    = ownDir + "/unfinished"
	finishedDir = ownDir + "/finished"
)

var errLocked = errors.New("another gateway is using it")

// A store is a folder of plain files. All access goes through root, which no
// name and no symbolic link can leave.
type store struct {
	root *os.Root
	lock *os.File
	own  fs.FileInfo // of ownDir

	naming sync.Mutex // held from finding a path free until the file is there
}

type format struct {
	Version int `json:"version"`
}

func openStore(dir string) (*store, error) {
	if err := durable.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	s := &store{root: root}
	if err := s.prepare(); err != nil {
		_ = s.close()
		return nil, err
	}
	return s, nil
}

// prepare takes the store over, in whatever state a crash has left it.
func (s *store) prepare() error {
	isNew, err := s.checkFormat()
	if err != nil {
		return err
	}
	if err := s.root.MkdirAll(receiptsDir, 0o777); err != nil {
		return err
	}
	if s.own, err = s.root.Stat(ownDir); err != nil {
		return err
	}
	if s.lock, err = s.root.OpenFile(lockFile, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	}
	if err := lockExclusively(s.lock); err != nil {
		return err
	}
	if err := s.root.RemoveAll(incomingDir); err != nil {
		return err
	}
	if err := s.root.Mkdir(incomingDir, 0o777); err != nil || !isNew {
		return err
	}
	return s.writeFormat()
}

func (s *store) checkFormat() (isNew bool, err error) {
	text, err := s.root.ReadFile(formatFile)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	var f format
	switch err := json.Unmarshal(text, &f); {
	case err != nil:
		return false, fmt.Errorf("%s is damaged: %w", formatFile, err)
	case f.Version < 1:
		return false, fmt.Errorf("%s gives no version", formatFile)
	case f.Version > storeVersion:
		return false, fmt.Errorf("it has version %d, and this program reads up to %d; use a newer edgesched", f.Version, storeVersion)
	}
	return false, nil
}

func (s *store) writeFormat() error {
	f, err := s.stage(asJSON(format{storeVersion}))
	if err != nil {
		return err
	}
	defer f.discard()
	return f.Commit(formatFile, (*os.Root).Rename)
}

// isInPlace reports whether the store is open, and its path still leads to it. The
// lock is what tells: while it is held, no other file can have its identity.
func (s *store) isInPlace() bool {
	held, errHeld := s.lock.Stat()
	found, errFound := os.Stat(filepath.Join(s.root.Name(), lockFile))
	return errHeld == nil && errFound == nil && os.SameFile(held, found)
}

// close may be called twice. No file gets a name after it.
func (s *store) close() error {
	s.naming.Lock()
	defer s.naming.Unlock()
	err := s.root.Close()
	if errLock := s.lock.Close(); s.lock != nil && !errors.Is(errLock, os.ErrClosed) {
		err = errors.Join(err, errLock)
	}
	return err
}
