package gateway

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// A staged file is complete, but still out of sight in incomingDir.
type staged struct {
	*durable.Draft
	digest wire.Digest
	size   int64
	isPart bool // It outlasts a failure to store it, so that it need not be sent again.
}

func (s *store) stage(write func(io.Writer) error) (_ *staged, err error) {
	f := &staged{}
	err = s.inFolder(incomingDir, func() (err error) {
		f.Draft, err = durable.NewDraft(s.root, path.Join(incomingDir, rand.Text()), 0o666)
		return err
	})
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	if err = write(io.MultiWriter(f.File, hash)); err == nil {
		f.size, err = f.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		f.discard()
		return nil, err
	}
	f.digest = wire.Digest(hash.Sum(nil))
	return f, nil
}

func (f *staged) reader() io.Reader { return io.NewSectionReader(f.File, 0, f.size) }

func asJSON[T format | receipt | part](value T) func(io.Writer) error {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }
}

// move shows the file, all at once, under the name.
func (s *store) move(f *staged, name string) error {
	if err := f.Close(); err != nil {
		return err
	}
	if err := s.inFolder(path.Dir(name), func() error { return s.root.Rename(f.Path, name) }); err != nil {
		return err
	}
	f.Path = ""
	return nil
}

// inFolder calls put, and makes the folder if put misses it. Whoever tidies the
// store may delete an empty folder at any moment, even one that was just made.
func (s *store) inFolder(dir string, put func() error) error {
	const tries = 10
	err := put()
	for try := 1; try < tries && errors.Is(err, fs.ErrNotExist); try++ {
		if err = s.root.MkdirAll(dir, 0o777); err == nil {
			err = put()
		}
	}
	return err
}

// discard removes a file that was not moved. If it fails, the next start will.
func (f *staged) discard() {
	if !f.isPart {
		f.Discard()
	}
}
