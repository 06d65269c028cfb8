package s3

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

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
)

// An object is an upload on its way to the bucket.
type object struct {
	agent.Upload
	plainKey   string // Without zstdSuffix.
	compressed bool
	digest     string // As in metaDigest.
	original   string // The original's digest.
	readBack   bool   // Only the bytes themselves count as proof.
	unfinished multipart
}

func (s *Uploader) newObject(u agent.Upload) *object {
	o := &object{
		Upload: u, compressed: u.Lossless && u.Suffix == zstdSuffix, readBack: u.Repair, unfinished: parseBookmark(u.Bookmark),
		digest: hex.EncodeToString(u.SHA256[:]), original: hex.EncodeToString(u.OriginalSHA256[:]),
	}
	if o.compressed {
		o.Name, o.digest = strings.TrimSuffix(u.Name, zstdSuffix), o.original
	}
	if !o.compressed && o.digest == o.original {
		o.Original, o.OriginalSize = u.Content, u.Size
	}
	o.plainKey = s.streamPrefix(u.Stream) + escape(o.Name)
	return o
}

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
		start := time.Now()
		if err := checkRestores(u); err != nil {
			return err
		}
		u.Restored(time.Since(start))
	}
	stored, err := s.store(ctx, o)
	if err == nil {
		s.dropUnfinished(ctx, o) // The file may have been there by then.
	}
	if err == nil && stored == o.original {
		u.ConfirmOriginal()
	}
	return s.classify(ctx, u.Stream, err)
}

// checkRestores does what a gateway would, since the original may be deleted on our word.
func checkRestores(u agent.Upload) error {
	hash := sha256.New()
	if err := decompress(hash, io.NewSectionReader(u.Content, 0, u.Size)); err != nil || [sha256.Size]byte(hash.Sum(nil)) != u.OriginalSHA256 {
		return errors.Join(fmt.Errorf("%w: the compressed copy does not give the original back", agent.ErrRefused), err)
	}
	return nil
}

// store puts the object under the first key that is free, unless it finds the
// file there already. It returns the digest of what the bucket holds.
func (s *Uploader) store(ctx context.Context, o *object) (string, error) {
	for taken := range maxTaken {
		key := alternative(o.plainKey, o.mark(), taken)
		if len(key+zstdSuffix) > maxKeyBytes {
			return "", fmt.Errorf("%w: the key is too long; the limit is %d bytes", agent.ErrRefused, maxKeyBytes-len(zstdSuffix))
		}
		found, err := s.look(ctx, o, key)
		if err == nil && found.held == "" && o.Repair {
			found, err = s.makeWay(ctx, o, key, found)
		}
		if err != nil || found.held != "" {
			return found.held, err
		}
		if o.compressed {
			key += zstdSuffix
		}
		if found.taken || taken == 0 && o.unfinished.key != "" && o.unfinished.key != key {
			continue // In the second case, an earlier attempt had to pass this key by.
		}
		// If another sender comes first, this fails, and the agent's next try sees why.
		if err := s.put(ctx, o, key); !errors.Is(err, errClaimed) {
			return o.digest, err
		}
	}
	return "", fmt.Errorf("%w: %d keys for it are taken", agent.ErrRefused, maxTaken)
}

func (o *object) metadata() map[string]string {
	m := map[string]string{metaVersion: "1", metaDigest: o.digest, metaTime: wire.Upload{Time: o.Time}.Header().Get(wire.HeaderTime)}
	if o.compressed {
		m[metaCompressed] = "zstd"
	}
	if escape(o.Name) != o.Name {
		m[metaEscaped] = "percent"
	}
	return m
}
