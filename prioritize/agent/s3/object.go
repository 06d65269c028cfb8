package s3

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/edgesched/edgesched/prioritize/agent"
	"github.com/edgesched/edgesched/prioritize/internal/names"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// An object's metadata.
const (
	metaVersion    = "Edgesched-Version"
	metaDigest     = "Sha256"     // Of the content, after decompression if Compressed.
	metaCompressed = "Compressed" // Present if we compressed it, rather than the instrument.
	metaEscaped    = "Escaped"    // Present if the key is not the name as it stands.
	metaTime       = "Mtime"      // The original's, in the form that rclone reads.
	metaBeside     = "Beside"     // Present if the key is an alternative to the plain one.
	metaSent       = "Sent"
)

// An object is an upload on its way to the bucket.
type object struct {
	agent.Upload
	prefix     string // The stream's.
	beside     bool   // The key is an alternative to plainKey.
	flat       bool   // The key has the name's slashes encoded.
	plainKey   string // Without zstdSuffix.
	compressed bool
	digest     string // As in metaDigest.
	original   string // The original's digest.
	readBack   bool   // Only the bytes themselves count as proof.
	unfinished multipart
}

func (s *Uploader) newObject(u agent.Upload) *object {
	o := &object{
		Upload: u, prefix: s.streamPrefix(u.Stream), compressed: u.Lossless && u.Suffix == zstdSuffix, readBack: u.Repair, unfinished: parseBookmark(u.Bookmark),
		digest: hex.EncodeToString(u.SHA256[:]), original: hex.EncodeToString(u.OriginalSHA256[:]),
	}
	if o.compressed {
		o.Name, o.digest = strings.TrimSuffix(u.Name, zstdSuffix), o.original
	}
	if !o.compressed && o.digest == o.original {
		o.Original, o.OriginalSize = u.Content, u.Size
	}
	o.plainKey = o.prefix + escape(o.Name)
	return o
}

func (o *object) flatten() { o.flat, o.plainKey = true, o.prefix+url.PathEscape(o.Name) }

func (o *object) mark() string { return o.digest[:names.MarkDigits] }

// Upload implements [agent.Uploader]. It reads [agent.Upload.Content].
func (s *Uploader) Upload(ctx context.Context, u agent.Upload) error {
	if u.Content == nil {
		return fmt.Errorf("%w: the upload has no Content", agent.ErrRefused)
	}
	o := s.newObject(u)
	if isScratch(o.Name) {
		return fmt.Errorf("%w: the uploader writes and deletes objects of this name", agent.ErrRefused)
	}
	if o.compressed {
		// This does what a gateway would, since the original may be deleted on our word.
		start := time.Now()
		if digest, err := decode(io.Discard, io.NewSectionReader(u.Content, 0, u.Size), true); digest != o.original {
			return errors.Join(fmt.Errorf("%w: the compressed copy does not give the original back", agent.ErrRefused), err)
		}
		u.Restored(time.Since(start))
	}
	stored, err := s.storeListed(ctx, o)
	if err == nil {
		s.dropUnfinished(ctx, o) // The file may have been there by then.
	}
	if err == nil && stored == o.original {
		u.ConfirmOriginal()
	}
	return s.classify(ctx, u.Stream, err)
}

// storeListed is store, under a key that a restore would find. If there is none, it returns no digest.
func (s *Uploader) storeListed(ctx context.Context, o *object) (string, error) {
	if flat, err := s.needsFlatKey(ctx, o); err != nil {
		return "", err
	} else if flat {
		o.flatten()
	}
	stored, err := s.store(ctx, o)
	if err != nil {
		return "", err
	}
	switch listed, err := s.isListed(ctx, o); {
	case listed:
		return stored, nil
	case err != nil || o.flat:
		return "", err
	}
	return s.storeListed(ctx, o) // By now, the folder is known to be hidden.
}

// store puts the object under the first key that is free, unless it finds that the file
// is the last version there. It returns the digest of what the bucket is shown to hold.
func (s *Uploader) store(ctx context.Context, o *object) (string, error) {
	versions := 0 // How many objects have the file's name, if the last is of other content.
	for taken := 0; taken < versions+maxTaken; taken = max(taken+1, versions) {
		key := alternative(o.plainKey, o.mark(), taken)
		if len(key+zstdSuffix) > maxKeyBytes {
			return "", fmt.Errorf("%w: the key is too long; the limit is %d bytes", agent.ErrRefused, maxKeyBytes-len(zstdSuffix))
		}
		found, err := s.look(ctx, o, key)
		if err == nil && found.held == "" && o.Repair {
			found, err = s.makeWay(ctx, o, key, found)
		}
		isThere := found.held != "" || found.archived && len(found.foreign) == 0
		if err == nil && isThere && versions == 0 {
			versions, err = s.countIfSuperseded(ctx, o)
		}
		if err != nil || isThere && versions == 0 {
			return found.held, err
		}
		if o.beside = taken > 0; o.compressed {
			key += zstdSuffix
		}
		if found.taken || taken == 0 && o.unfinished.key != "" && o.unfinished.key != key {
			continue // In the second case, an earlier attempt had to pass this key by.
		}
		// If another sender comes first, this fails, and the agent's next try sees why.
		err = s.put(ctx, o, key)
		if answerIn(err).StatusCode != 0 { // SeaweedFS refuses a key that a folder has.
			found.taken, _ = s.lists(ctx, key, key+"/")
		}
		if !found.taken && !errors.Is(err, errClaimed) {
			return o.digest, err
		}
	}
	return "", fmt.Errorf("%w: %d keys for it are taken", agent.ErrRefused, maxTaken)
}

// countIfSuperseded returns 0 unless other content has followed the file in the bucket. A file
// that went from A to B and back must then be stored again, for a restore to know it as the last.
func (s *Uploader) countIfSuperseded(ctx context.Context, o *object) (int, error) {
	marked := alternative(o.plainKey, "", 1)
	objects, err := s.list(ctx, marked[:strings.LastIndex(marked, "~")+1])
	if err != nil || len(objects) == 0 {
		return 0, err
	}
	versions, err := s.survey(ctx, o.prefix, append(objects, minio.ObjectInfo{Key: o.plainKey}, minio.ObjectInfo{Key: o.plainKey + zstdSuffix}))
	versions = slices.DeleteFunc(versions, func(v version) bool { return v.Name != o.Name || v.err != nil })
	if len(versions) == 0 || slices.Contains([]string{"", o.digest, o.original}, versions[0].SHA256) {
		return 0, err
	}
	return len(versions), err
}

func (o *object) metadata() map[string]string {
	m := map[string]string{metaVersion: "1", metaDigest: o.digest, metaTime: wire.FormatTime(o.Time), metaSent: wire.FormatTime(time.Now())}
	if o.compressed {
		m[metaCompressed] = "zstd"
	}
	if o.beside {
		m[metaBeside] = "1"
	}
	if o.flat {
		m[metaVersion], m[metaEscaped] = "2", "url"
	} else if escape(o.Name) != o.Name {
		m[metaEscaped] = "percent"
	}
	return m
}
