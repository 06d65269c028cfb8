package s3

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/edgesched/edgesched/prioritize/agent"
)

// A finding is what lies under a key and its compressed twin. The two count as one,
// since decompressing the one would replace the other.
type finding struct {
	held     string // The digest of an object that was shown to hold the file.
	taken    bool
	archived bool // An object that may be the file cannot be read.
	// Damaged objects have the file's digest in their metadata, and other bytes. Foreign
	// ones have no metadata of ours: another tool made them, or wrote over the file.
	damaged, foreign []minio.ObjectInfo
}

func (s *Uploader) stat(ctx context.Context, key string) (info minio.ObjectInfo, exists bool, err error) {
	info, err = s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
	switch answer := answerIn(err); {
	case answer.StatusCode == http.StatusNotFound && answer.Code != minio.NoSuchBucket:
		return info, false, nil
	case answer.StatusCode == http.StatusForbidden: // Ceph says so of a missing key, if the right to list is for a prefix.
		if listed, unlisted := s.lists(ctx, key, key); !listed && unlisted == nil {
			return info, false, nil
		}
	case answer.StatusCode == http.StatusBadRequest: // The answer to HEAD has no body to give the cause.
		return info, false, errors.New("status 400; check the region, and that the session token has not expired")
	}
	return info, err == nil, err
}

func isCompressed(info minio.ObjectInfo) bool { return info.UserMetadata[metaCompressed] != "" }

func (s *Uploader) look(ctx context.Context, o *object, plain string) (found finding, err error) {
	for _, key := range []string{plain, plain + zstdSuffix} {
		info, exists, err := s.stat(ctx, key)
		if err != nil {
			return finding{}, err
		} else if !exists {
			continue
		}
		isTwin, claimed := key != plain, info.UserMetadata[metaDigest]
		found.taken = found.taken || !isTwin || isCompressed(info) || o.compressed
		// A twin that we did not compress, or a compressed object that is no twin, has another name.
		couldBeIt := isCompressed(info) == isTwin && (claimed == "" || claimed == o.digest || claimed == o.original)
		if couldBeIt {
			if found.held, err = s.holds(ctx, o, info); errors.Is(err, agent.ErrArchived) {
				found.archived, couldBeIt = true, false
			} else if err != nil || found.held != "" {
				return found, err
			}
		}
		if claimed == "" {
			found.foreign = append(found.foreign, info)
		} else if couldBeIt {
			found.damaged = append(found.damaged, info)
		}
	}
	return found, nil
}

// holds returns the digest of an object that is shown to hold the original or the
// operator's output, and otherwise "". The store's checksum spares reading it back.
func (s *Uploader) holds(ctx context.Context, o *object, info minio.ObjectInfo) (string, error) {
	var local io.ReaderAt
	var digest string
	switch {
	case isCompressed(info) == o.compressed && info.Size == o.Size:
		local, digest = o.Content, o.digest
	case !isCompressed(info) && info.Size == o.OriginalSize:
		local, digest = o.Original, o.original
	case !isCompressed(info):
		return "", nil
	}
	if local != nil && !o.readBack && matchesETag(local, info) {
		return digest, nil
	}
	switch digest, err := s.fetch(ctx, io.Discard, info, o.Progress); {
	case errors.Is(err, agent.ErrDamaged):
		return "", nil
	case err != nil || digest != o.digest && digest != o.original:
		return "", err
	default:
		return digest, nil
	}
}

// matchesETag reports whether an object's ETag is the one that S3 makes from these
// bytes: their MD5 or, in parts, the MD5 of the parts' MD5s and their number. It
// knows our part size, which is rclone's too, and those of two other tools. Any other
// ETag, such as one of an encrypted object, proves nothing either way.
func matchesETag(content io.ReaderAt, info minio.ObjectInfo) bool {
	if !strings.Contains(info.ETag, "-") {
		sum, err := md5Of(io.NewSectionReader(content, 0, info.Size))
		return err == nil && info.ETag == hex.EncodeToString(sum)
	}
	for _, size := range []int64{partSize(info.Size), 8 << 20, 16 << 20} {
		if !strings.HasSuffix(info.ETag, fmt.Sprint("-", (info.Size+size-1)/size)) {
			continue
		}
		var sums []byte
		for offset := int64(0); offset < info.Size; offset += size {
			sum, err := md5Of(io.NewSectionReader(content, offset, min(size, info.Size-offset)))
			if err != nil {
				return false
			}
			sums = append(sums, sum...)
		}
		if info.ETag == multipartETag(sums) {
			return true
		}
	}
	return false
}

func md5Of(r io.Reader) ([]byte, error) {
	hash := md5.New()
	_, err := io.Copy(hash, r)
	return hash.Sum(nil), err
}

func multipartETag(sums []byte) string {
	return fmt.Sprintf("%x-%d", md5.Sum(sums), len(sums)/md5.Size)
}

// Verify implements [agent.Verifier]. It downloads the object.
func (s *Uploader) Verify(ctx context.Context, u agent.Upload) error {
	u.Size, u.SHA256 = u.OriginalSize, u.OriginalSHA256
	o := s.newObject(u)
	o.readBack = true
	verdict := agent.ErrMissing
	for taken := 0; taken < maxTaken; taken++ {
		found, err := s.look(ctx, o, alternative(o.plainKey, o.mark(), taken))
		isSound := false
		if found.held != "" {
			isSound, err = s.isListed(ctx, o)
		}
		switch bad := slices.Concat(found.damaged, found.foreign); {
		case err != nil || isSound:
			return s.classify(ctx, u.Stream, err)
		case found.archived:
			verdict = agent.ErrArchived
		case len(bad) > 0 && !errors.Is(verdict, agent.ErrArchived): // A sound copy may yet lie beside it.
			verdict = fmt.Errorf("%w, as %q", agent.ErrDamaged, bad[0].Key)
		case found.taken || taken == 0:
		case o.flat || !strings.Contains(o.Name, "/"):
			return verdict
		default:
			o.flatten()
			taken = -1
		}
	}
	return verdict
}

// makeWay moves aside what has taken the place of a damaged file, and looks again.
// Without the rights to do so, the sound copy goes beside it instead.
func (s *Uploader) makeWay(ctx context.Context, o *object, plain string, found finding) (finding, error) {
	inTheWay := found.damaged
	if len(inTheWay) == 0 && len(found.foreign) > 0 {
		// If the file went beside a foreign object, that one was there first, and is no damage.
		beside, err := s.look(ctx, o, alternative(o.plainKey, o.mark(), 1))
		if err != nil || plain == o.plainKey && (beside.taken || len(beside.foreign) > 0) {
			return found, err
		}
		inTheWay = found.foreign
	}
	if len(inTheWay) == 0 || found.archived {
		return found, nil
	}
	o.Allow(storeWork)
	if err := s.moveAside(ctx, plain, inTheWay[0]); err != nil && isPassing(err) {
		return found, err
	}
	return s.look(ctx, o, plain)
}

// moveAside renames a.tif to a~damaged.tif, and drops the metadata that it belies.
func (s *Uploader) moveAside(ctx context.Context, plain string, info minio.ObjectInfo) error {
	for taken := 1; taken < maxTaken; taken++ {
		aside := alternative(plain, "damaged", taken) + strings.TrimPrefix(info.Key, plain)
		if _, exists, err := s.stat(ctx, aside); err != nil {
			return err
		} else if exists {
			continue
		}
		to := minio.CopyDestOptions{Bucket: s.bucket, Object: aside, ReplaceMetadata: true, UserMetadata: map[string]string{metaVersion: "1"}}
		from := minio.CopySrcOptions{Bucket: s.bucket, Object: info.Key, MatchETag: info.ETag}
		var err error
		if info.Size <= largestCopy {
			_, err = s.client.Client.CopyObject(ctx, to, from)
		} else {
			_, err = s.client.ComposeObject(ctx, to, from)
		}
		if err != nil {
			return err
		}
		// A copy can fail with status 200, which the client takes for success.
		if made, exists, err := s.stat(ctx, aside); !exists || made.Size != info.Size {
			return cmp.Or(err, errNoCopy)
		}
		return s.remove(ctx, info.Key)
	}
	return nil
}

var errNoCopy = errors.New("the store made no copy")

// largestCopy is what S3 copies in one request.
const largestCopy = 5 << 30

func (s *Uploader) remove(ctx context.Context, key string) error {
	return s.client.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{})
}
