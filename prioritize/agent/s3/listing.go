package s3

import (
	"context"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
)

// A restore finds only what a listing of the stream shows. A store that keeps its objects
// as files may leave some out: SeaweedFS hides the object run1 once there is a run1/a.tif,
// and all that is in a folder model.versions. Such a file gets a flat key, with no folders.

func (s *Uploader) list(ctx context.Context, prefix string) (objects []minio.ObjectInfo, err error) {
	for o := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if o.Err != nil {
			return nil, o.Err
		}
		objects = append(objects, o)
	}
	return objects, ctx.Err() // The listing just ends if ctx does.
}

// lists reports whether a listing of a prefix shows an object or a folder, or for "" anything.
func (s *Uploader) lists(ctx context.Context, prefix, key string) (bool, error) {
	for o := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if o.Err != nil || o.Key == key || key == "" {
			return o.Err == nil, o.Err
		}
	}
	return false, ctx.Err()
}

// isListed reports whether a restore would come to the folder of an object that is stored.
func (s *Uploader) isListed(ctx context.Context, o *object) (listed bool, err error) {
	for _, dir := range o.folders() {
		if known, ok := s.listed.Load(dir); ok {
			listed = known.(bool)
		} else if dir+"/" == o.prefix {
			listed, err = s.lists(ctx, o.prefix, "")
		} else {
			listed, err = s.lists(ctx, dir, dir+"/")
		}
		if err != nil {
			return false, err
		}
		if s.listed.Store(dir, listed); !listed {
			return false, nil
		}
	}
	return true, nil
}

// needsFlatKey reports whether one of an object's folders is hidden, or would hide another object.
func (s *Uploader) needsFlatKey(ctx context.Context, o *object) (bool, error) {
	for _, dir := range o.folders() {
		if listed, known := s.listed.Load(dir); known && !listed.(bool) {
			return true, nil
		} else if !known && dir+"/" != o.prefix && len(o.plainKey) <= maxKeyBytes {
			if _, exists, err := s.stat(ctx, dir); exists || err != nil {
				return exists, err
			}
		}
	}
	return o.unfinished.key != "" && path.Dir(o.unfinished.key) != path.Dir(o.plainKey), nil
}

// folders returns the keys of an object's folders, out to the stream's.
func (o *object) folders() (dirs []string) {
	for dir := path.Dir(o.plainKey); dir != "." && strings.HasPrefix(dir+"/", o.prefix); dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
