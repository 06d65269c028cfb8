package s3

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/edgesched/edgesched/prioritize/internal/names"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// A version is an object, and the file that it stands for.
type version struct {
	names.Version  // The digest is empty for another tool's object, until that is read.
	info           minio.ObjectInfo
	err            error // Why there is no more than the key in info.
	modified, sent time.Time
	path           string // In a restored folder.
}

func (v version) mark() string { return cmp.Or(v.SHA256, "original")[:names.MarkDigits] }

func forEach(ctx context.Context, versions []version, work func(context.Context, int) error) error {
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(downloadSlots)
	for i := 0; i < len(versions) && stopped.Err() == nil; i++ {
		group.Go(func() error { return work(stopped, i) })
	}
	err := group.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

// survey asks for the metadata of a stream's objects, and undoes what the uploader did to each
// name. It sorts the versions by name, with ours before another tool's, and the last one first.
func (s *Uploader) survey(ctx context.Context, prefix string, objects []minio.ObjectInfo) (versions []version, err error) {
	keys := map[string]bool{}
	for _, o := range objects {
		if name := strings.TrimPrefix(o.Key, prefix); !isScratch(name) && !strings.HasSuffix(o.Key, "/") {
			versions, keys[name] = append(versions, version{Version: names.Version{Name: name}, info: o}), true
		}
	}
	err = forEach(ctx, versions, func(ctx context.Context, i int) error {
		v := &versions[i]
		if v.err = repeat(ctx, func() error { return s.describe(ctx, v, keys) }); v.err != nil && isPassing(v.err) {
			return v.err
		}
		return nil
	})
	slices.SortStableFunc(versions, func(a, b version) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), len(b.SHA256)-len(a.SHA256), b.sent.Compare(a.sent),
			b.modified.Compare(a.modified), b.info.LastModified.Compare(a.info.LastModified))
	})
	return versions, err
}

func (s *Uploader) describe(ctx context.Context, v *version, keys map[string]bool) error {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	info, err := s.client.StatObject(ctx, s.bucket, v.info.Key, minio.StatObjectOptions{})
	if err != nil {
		return err
	}
	info.Metadata = nil // All the headers, which would add up over a large stream.
	meta := info.UserMetadata
	v.sent, _ = wire.ParseTime(meta[metaSent])
	v.modified, _ = wire.ParseTime(meta[metaTime])
	v.info, v.modified = info, cmp.Or(v.modified, info.LastModified)
	if digest := meta[metaDigest]; len(digest) == 64 && strings.Trim(digest, "0123456789abcdef") == "" {
		v.SHA256 = digest
	}
	if isCompressed(info) {
		v.Name = strings.TrimSuffix(v.Name, zstdSuffix)
	}
	if plain := unmarked(v.Name, v.mark()); meta[metaBeside] != "" || meta[metaSent] == "" && (keys[plain] || keys[plain+zstdSuffix]) {
		v.Name = plain
	}
	if name, err := url.PathUnescape(v.Name); meta[metaEscaped] == "url" && err == nil {
		v.Name = name
	} else if meta[metaEscaped] != "" {
		v.Name = unescape(v.Name)
	}
	return nil
}

// assignPaths gives each version its path, and drops those whose content was sent again later.
func assignPaths(all []version) (versions []version) {
	var marked []names.Version
	seen := map[names.Version]bool{}
	for _, v := range all {
		if !seen[v.Version] || v.SHA256 == "" {
			versions, marked = append(versions, v), append(marked, names.Version{Name: v.Name, SHA256: v.mark()})
		}
		seen[v.Version] = true
	}
	for i, path := range names.Assign(marked) {
		versions[i].path = path
	}
	return versions
}
