package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/modtime"
	"github.com/edgesched/edgesched/prioritize/internal/names"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

const downloadSlots = 8

// Restore fetches a stream into a folder, with its files' names, contents and
// modification times, and returns how many of them are then there. Of several versions
// of a file, the newest gets the name and the others lie beside it.
//
// It replaces nothing, and does not fetch again what is there already. The error names
// each file that is damaged in the bucket, or whose place is taken; the rest are fetched.
func (s *Uploader) Restore(ctx context.Context, stream, dir string) (files int, err error) {
	if files, err = s.restore(ctx, stream, dir); err != nil {
		err = fmt.Errorf("s3: restore: %w", err)
	}
	return files, err
}

func (s *Uploader) restore(ctx context.Context, stream, dir string) (int, error) {
	versions, err := s.survey(ctx, stream)
	if err != nil {
		return 0, s.classify(ctx, stream, err)
	}
	if len(versions) == 0 {
		return 0, fmt.Errorf("%s has no stream %q", s.destination, stream)
	}
	assignNames(versions, s.streamPrefix(stream))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer func() { _ = root.Close() }()

	var restored, unreachable atomic.Int64
	faults := make([]error, len(versions))
	err = forEach(ctx, versions, func(ctx context.Context, i int) error {
		err := s.restoreOne(ctx, root, versions[i])
		if err == nil {
			restored.Add(1)
			unreachable.Store(0)
		} else if ctx.Err() == nil {
			faults[i] = fmt.Errorf("%q: %w", versions[i].name, err)
		}
		if errors.As(err, new(*url.Error)) && unreachable.Add(1) == downloadSlots {
			return errors.New("the store cannot be reached; run it again to fetch the rest")
		}
		return nil
	})
	return int(restored.Load()), errors.Join(append([]error{err}, faults...)...)
}

func forEach(ctx context.Context, versions []version, work func(context.Context, int) error) error {
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(downloadSlots)
	for i := 0; i < len(versions) && stopped.Err() == nil; i++ {
		group.Go(func() error { return work(stopped, i) })
	}
	err := group.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

// A version is an object, and the file that it is to become.
type version struct {
	info   minio.ObjectInfo
	err    error  // Why there is no more than the key in info.
	digest string // Empty for another tool's object.
	name   string
	time   time.Time
}

// survey lists a stream's objects, and asks for the metadata of each.
func (s *Uploader) survey(ctx context.Context, stream string) (versions []version, err error) {
	prefix := s.streamPrefix(stream)
	var objects []minio.ObjectInfo
	if err := repeat(ctx, func() (err error) {
		objects, err = s.list(ctx, prefix)
		return err
	}); err != nil {
		return nil, err
	}
	for _, o := range objects {
		if !isScratch(strings.TrimPrefix(o.Key, prefix)) && !strings.HasSuffix(o.Key, "/") {
			versions = append(versions, version{info: o})
		}
	}
	return versions, forEach(ctx, versions, func(ctx context.Context, i int) error {
		v := &versions[i]
		if v.err = repeat(ctx, func() error { return s.describe(ctx, v) }); v.err != nil && isPassing(v.err) {
			return v.err
		}
		return nil
	})
}

func (s *Uploader) describe(ctx context.Context, v *version) error {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	info, err := s.client.StatObject(ctx, s.bucket, v.info.Key, minio.StatObjectOptions{})
	if err != nil {
		return err
	}
	info.Metadata = nil // All the headers, which would add up over a large stream.
	written, _ := wire.ParseTime(info.UserMetadata[metaTime])
	v.info, v.time = info, cmp.Or(written, info.LastModified)
	if digest := info.UserMetadata[metaDigest]; len(digest) == 64 && strings.Trim(digest, "0123456789abcdef") == "" {
		v.digest = digest
	}
	return nil
}

// assignNames undoes what the uploader did to each name, and sorts the versions.
func assignNames(versions []version, prefix string) {
	keys := map[string]bool{}
	for _, v := range versions {
		keys[strings.TrimPrefix(v.info.Key, prefix)] = true
	}
	for i := range versions {
		v := &versions[i]
		v.name = strings.TrimPrefix(v.info.Key, prefix)
		if isCompressed(v.info) {
			v.name = strings.TrimSuffix(v.name, zstdSuffix)
		}
		if plain := unmarked(v.name, v.mark()); keys[plain] || keys[plain+zstdSuffix] {
			v.name = plain
		}
		if v.info.UserMetadata[metaEscaped] != "" {
			v.name = unescape(v.name)
		}
	}
	slices.SortStableFunc(versions, func(a, b version) int {
		oursFirst := len(b.digest) - len(a.digest)
		return cmp.Or(strings.Compare(a.name, b.name), oursFirst, b.time.Compare(a.time), b.info.LastModified.Compare(a.info.LastModified))
	})
	taken := map[string]bool{}
	for i := range versions {
		v, plain := &versions[i], versions[i].name
		for n := 1; taken[v.name]; n++ {
			v.name = alternative(plain, v.mark(), n)
		}
		taken[v.name] = true
	}
}

func (v version) mark() string { return cmp.Or(v.digest, "original")[:names.MarkDigits] }

func (s *Uploader) restoreOne(ctx context.Context, root *os.Root, v version) error {
	switch {
	case v.err != nil:
		return v.err
	case !filepath.IsLocal(v.name):
		return errors.New("no file in the folder can have this name")
	case !slices.Contains([]string{"", "1"}, v.info.UserMetadata[metaVersion]):
		return fmt.Errorf("it has version %.20q; use a newer agent", v.info.UserMetadata[metaVersion])
	}
	if _, err := root.Lstat(v.name); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, s.checkPresent(ctx, root, v))
	}
	if err := root.MkdirAll(path.Dir(v.name), 0o777); err != nil {
		return err
	}
	draft, err := durable.NewDraft(root, path.Join(path.Dir(v.name), ".edgesched-draft-"+rand.Text()), 0o666)
	if err != nil {
		return err
	}
	defer draft.Discard()
	digest, err := s.fetch(ctx, draft, v.info, func() {})
	if err == nil && v.digest != "" && digest != v.digest {
		return fmt.Errorf("%w: %q does not have its recorded digest", agent.ErrDamaged, v.info.Key)
	}
	if err := cmp.Or(err, modtime.Set(root, draft.Path, v.time)); err != nil {
		return err
	}
	return draft.Commit(v.name, durable.RenameIfFree) // Where letter case does not count, another file may have the name by now.
}

// checkPresent returns nil if the file that has a version's name is that version.
func (s *Uploader) checkPresent(ctx context.Context, root *os.Root, v version) error {
	errOther := errors.New("something else has this name in the folder")
	if info, err := root.Lstat(v.name); err != nil || !info.Mode().IsRegular() {
		return errOther
	}
	file, err := root.Open(v.name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	digest, size, err := wire.Sum(file)
	if err == nil && v.digest == "" && size == v.info.Size {
		if matchesETag(file, v.info) {
			return nil
		}
		v.digest, err = s.fetch(ctx, io.Discard, v.info, func() {})
	}
	if err == nil && hex.EncodeToString(digest[:]) != v.digest {
		return errOther
	}
	return err
}
