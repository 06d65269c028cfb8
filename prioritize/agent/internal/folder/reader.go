package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// ErrChanged reports that a file is gone, or is no longer the listed version.
var ErrChanged = errors.New("the file has changed")

// readWithoutBlocking keeps a pipe that has taken a file's place from hanging Open.
const readWithoutBlocking = os.O_RDONLY | syscall.O_NONBLOCK

// File is an open version of a file.
type File struct {
	Entry
	folder *Folder
	file   *os.File
	opened fs.FileInfo
}

// Open opens the listed version of a file, or returns [ErrChanged].
func (f *Folder) Open(e Entry) (*File, error) {
	file, err := f.open(e.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrChanged
	} else if err != nil {
		return nil, err
	}
	noticeMappedWrites(file)
	version := &File{Entry: e, folder: f, file: file}
	if version.opened, err = version.stat(); err != nil {
		version.Close()
		return nil, err
	}
	return version, nil
}

// open goes through a root, which follows no link out of the folder and, on
// Windows, leaves the instrument free to rename or delete the file.
func (f *Folder) open(name string) (*os.File, error) {
	root, err := os.OpenRoot(f.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return root.OpenFile(filepath.FromSlash(name), readWithoutBlocking, 0)
}

// Check returns [ErrChanged] if the file has been written to.
func (f *File) Check() error {
	_, err := f.stat()
	return err
}

func (f *File) stat() (fs.FileInfo, error) {
	info, err := f.file.Stat()
	if err == nil && !f.matches(info) {
		return nil, ErrChanged
	}
	return info, err
}

// ReadAt holds back the last bytes if the file has changed, so that nobody
// receives a complete mixture of two versions.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) && offset+int64(n) < f.Size {
		return 0, ErrChanged
	}
	if offset+int64(n) >= f.Size {
		if err := f.Check(); err != nil {
			return 0, err
		}
	}
	return n, err
}

// Close releases the file.
func (f *File) Close() { _ = f.file.Close() }

// ChunkSize is how much is read at a time.
const ChunkSize = 32 << 10

// ReaderAt makes an [io.ReaderAt] of a function.
type ReaderAt func(p []byte, offset int64) (int, error)

// ReadAt calls r.
func (r ReaderAt) ReadAt(p []byte, offset int64) (int, error) { return r(p, offset) }

// Section reads the first bytes of a file, until ctx ends.
func Section(ctx context.Context, file io.ReaderAt, size int64) *io.SectionReader {
	return io.NewSectionReader(ReaderAt(func(p []byte, offset int64) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return file.ReadAt(p, offset)
	}), 0, size)
}

// Digest returns the SHA-256 of a [Section].
func Digest(ctx context.Context, file io.ReaderAt, size int64) (wire.Digest, error) {
	digest, _, err := wire.Sum(Section(ctx, file, size))
	return digest, err
}
