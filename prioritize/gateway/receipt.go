package gateway

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path"
	"time"

	"github.com/edgesched/edgesched/prioritize/internal/durable"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// A receipt says where an upload went and what was known about it.
type receipt struct {
	Stream   string    `json:"stream"`
	Name     string    `json:"name"`
	Tag      string    `json:"tag,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	Stored   string    `json:"stored"`
	Bytes    int64     `json:"bytes"`
	SHA256   string    `json:"sha256"`
	Original string    `json:"original_sha256,omitempty"` // only of a processed file
}

// receiptPath goes by the file's name and the hex digest of what is stored.
func receiptPath(u upload, stored string) string {
	key := sha256.Sum256([]byte(stored + u.Name))
	return path.Join(receiptsDir, u.parts[0], hex.EncodeToString(key[:16])+".json")
}

// find returns the receipt of a file with u's name and this very content, if the file is
// still there and intact. In any doubt, the upload is stored again.
func (s *store) find(u upload, content wire.Digest) (r receipt, found bool) {
	r, found = s.readReceipt(u, content.Hex())
	return r, found && r.SHA256 == content.Hex() && s.holds(r.Stored, r.Bytes, r.SHA256)
}

func (s *store) readReceipt(u upload, stored string) (r receipt, ok bool) {
	text, err := s.root.ReadFile(receiptPath(u, stored))
	ok = err == nil && json.Unmarshal(text, &r) == nil
	return r, ok
}

func newReceipt(u upload, stored string, content *staged) receipt {
	r := receipt{Stream: u.stream, Name: u.Name, Tag: u.Tag, Time: u.Time, Stored: stored, Bytes: content.size, SHA256: content.digest.Hex()}
	if u.origin() != content.digest {
		r.Original = u.origin().Hex()
	}
	return r
}

// writeReceipt does not wait for the disk: flush does, outside the lock.
func (s *store) writeReceipt(u upload, r receipt) error {
	f, err := s.stage(asJSON(r))
	if err != nil {
		return err
	}
	defer f.discard()
	return s.move(f, receiptPath(u, r.SHA256))
}

// flush makes a published file and its receipt durable. Its content is so already.
func (s *store) flush(u upload, r receipt) error {
	name := receiptPath(u, r.SHA256)
	f, err := s.root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(durable.Sync(f), f.Close()); err != nil {
		return err
	}
	return durable.FlushNames(s.root, r.Stored, name)
}
