package folder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/modtime"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// duplicate makes the file durable in another folder, and replaces nothing there.
func (f *File) duplicate(ctx context.Context, dir string) (moved string, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(path.Dir(f.Name), 0o777); err != nil {
		return "", err
	}
	// The name is the same each time, so that what a crash leaves is cleared.
	draft, err := f.draft(ctx, root, path.Join(path.Dir(f.Name), fmt.Sprintf(".edgesched-draft-%.8x", sha256.Sum256([]byte(f.Name)))))
	defer draft.Discard()
	if err != nil {
		return "", err
	}
	durable.AfterStep("drafted")
	defer durable.AfterStep("duplicated")
	err = draft.Commit(f.Name, func(root *os.Root, from, to string) (err error) {
		moved, err = renameBeside(root, from, to, func(name string) bool { return f.isCopiedTo(ctx, root, name) })
		return err
	})
	return filepath.Join(dir, moved), err
}

// draft gives the file a second name, or else copies it.
func (f *File) draft(ctx context.Context, root *os.Root, name string) (*durable.Draft, error) {
	_ = root.Remove(name)
	if second := filepath.Join(root.Name(), name); os.Link(f.folder.locate(f.Name), second) == nil && isAt(f.opened, second) {
		return &durable.Draft{Root: root, Path: name}, nil
	}
	return f.copy(ctx, root, name)
}

func (f *File) copy(ctx context.Context, root *os.Root, name string) (*durable.Draft, error) {
	draft, err := durable.NewDraft(root, name, f.opened.Mode().Perm())
	if err != nil {
		return draft, err
	}
	_, err = io.Copy(draft, Section(ctx, f, f.Size))
	return draft, cmp.Or(err, modtime.Set(root, name, f.Modified()))
}

// isCopiedTo recognizes the work of a run that crashed before it deleted the original.
func (f *File) isCopiedTo(ctx context.Context, root *os.Root, name string) bool {
	theirs, _, _ := wire.SumFile(root, name, f.Size)
	if theirs.IsZero() {
		return false
	}
	ours, _ := Digest(ctx, f, f.Size)
	return ours == theirs
}
