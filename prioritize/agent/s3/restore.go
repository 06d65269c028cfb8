package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/modtime"
	"github.com/edgesched/edgesched/prioritize/internal/names"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const downloadSlots = 8

// Restore fetches a stream into a folder, with its files' names, contents and
// modification times, and returns how many of them are then there. Of several versions
// of a file, the last one sent gets the name and the others lie beside it.
//
// It loses no content in the folder, and does not fetch again what is there already. The
// error names each file that is damaged in the bucket, whose place is taken, or that a
// manifest expects and the bucket lacks; the rest are fetched.
func (s *Uploader) Restore(ctx context.Context, stream, dir string, expected ...agent.Manifest) (files int, err error) {
	if files, err = s.restore(ctx, stream, dir, expected); err != nil {
		err = fmt.Errorf("s3: restore: %w", err)
	}
	return files, err
}

func (s *Uploader) restore(ctx context.Context, stream, dir string, expected []agent.Manifest) (int, error) {
	var versions []version
	err := repeat(ctx, func() error {
		objects, err := s.list(ctx, s.streamPrefix(stream))
		if err == nil {
			versions, err = s.survey(ctx, s.streamPrefix(stream), objects)
		}
		return err
	})
	if err != nil {
		return 0, s.classify(ctx, stream, err)
	}
	if len(versions) == 0 {
		return 0, fmt.Errorf("%s has no stream %q", s.destination, stream)
	}
	if err := durable.MkdirAll(dir, 0o777); err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer func() { _ = root.Close() }()

	versions = assignPaths(versions)
	s.moveEarlierAside(ctx, root, versions)
	var restored, unreachable atomic.Int64
	faults := make([]error, len(versions))
	err = forEach(ctx, versions, func(ctx context.Context, i int) error {
		err := s.restoreOne(ctx, root, &versions[i])
		if err == nil {
			restored.Add(1)
			unreachable.Store(0)
		} else if ctx.Err() == nil {
			faults[i] = fmt.Errorf("%q: %w", versions[i].path, err)
		}
		if errors.As(err, new(*url.Error)) && unreachable.Add(1) == downloadSlots {
			return errors.New("the store cannot be reached; run it again to fetch the rest")
		}
		return nil
	})
	return int(restored.Load()), errors.Join(slices.Concat([]error{err}, missing(versions, expected), faults)...)
}

// missing names the expected files that are not among the versions, under any path that one can have.
func missing(versions []version, expected []agent.Manifest) (faults []error) {
	known := map[names.Version]bool{}
	for _, v := range versions {
		for _, name := range []string{v.Name, v.path, names.Beside(v.Name, v.mark(), 1)} {
			known[names.Version{Name: name, SHA256: v.SHA256}] = true
		}
	}
	for _, manifest := range expected {
		for _, name := range slices.Sorted(maps.Keys(manifest)) {
			if v := (names.Version{Name: name, SHA256: manifest[name]}); !known[v] {
				faults, known[v] = append(faults, fmt.Errorf("%q: %w", name, agent.ErrMissing)), true
			}
		}
	}
	return faults
}

// moveEarlierAside frees each name that an earlier restore gave to what is no longer the last version.
func (s *Uploader) moveEarlierAside(ctx context.Context, root *os.Root, versions []version) {
	for _, v := range versions {
		if v.path == v.Name || v.err != nil || s.checkPresent(ctx, root, v.Name, &v) != nil {
			continue
		}
		// If this fails, the last version finds its name taken, and says so.
		if err := durable.RenameIfFree(root, v.Name, v.path); err != nil && s.checkPresent(ctx, root, v.path, &v) == nil {
			_ = root.Remove(v.Name)
		}
	}
}

func (s *Uploader) restoreOne(ctx context.Context, root *os.Root, v *version) error {
	switch {
	case v.err != nil:
		return v.err
	case !filepath.IsLocal(v.path):
		return errors.New("no file in the folder can have this name")
	case !slices.Contains([]string{"", "1", "2"}, v.info.UserMetadata[metaVersion]):
		return fmt.Errorf("it has version %.20q; use a newer agent", v.info.UserMetadata[metaVersion])
	}
	if err := s.checkPresent(ctx, root, v.path, v); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.MkdirAll(path.Dir(v.path), 0o777); err != nil {
		return err
	}
	draft, err := durable.NewDraft(root, path.Join(path.Dir(v.path), ".edgesched-draft-"+rand.Text()), 0o666)
	if err != nil {
		return err
	}
	defer draft.Discard()
	digest, err := s.fetch(ctx, draft, v.info, agent.Upload{}.Progress)
	if err := cmp.Or(err, modtime.Set(root, draft.Path, v.modified)); err != nil {
		return err
	}
	if v.SHA256 = cmp.Or(v.SHA256, digest); digest != v.SHA256 {
		return fmt.Errorf("%w: %q does not have its recorded digest", agent.ErrDamaged, v.info.Key)
	}
	return draft.Commit(v.path, durable.RenameIfFree) // Where letter case does not count, another file may have the name by now.
}

// checkPresent returns nil if a file in the folder is this version, whose digest is then known.
func (s *Uploader) checkPresent(ctx context.Context, root *os.Root, name string, v *version) error {
	digest, size, err := wire.SumFile(root, name, -1)
	if err == nil && v.SHA256 == "" && size == v.info.Size {
		file, _ := root.Open(name) // If this fails, no ETag matches.
		defer func() { _ = file.Close() }()
		if v.SHA256 = digest.Hex(); !matchesETag(file, v.info) {
			v.SHA256, err = s.fetch(ctx, io.Discard, v.info, agent.Upload{}.Progress)
		}
	}
	if err == nil && digest.Hex() != v.SHA256 {
		return errors.New("something else has this name in the folder")
	}
	return err
}
