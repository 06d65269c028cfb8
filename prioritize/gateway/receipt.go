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

// receiptPath is the same for the raw and the processed upload of one file.
func receiptPath(u upload) string {
	key := sha256.Sum256([]byte(u.origin().Hex() + u.Name))
	return path.Join(receiptsDir, u.parts[0], hex.EncodeToString(key[:16])+".json")
}

// find returns the receipt of an earlier upload of the same file. A receipt is
// believed only if its file is still there and intact; in any doubt the upload
// is stored again.
func (s *store) find(u upload) (r receipt, found bool) {
	r, found = s.readReceipt(receiptPath(u))
	return r, found && s.holds(r.Stored, r.Bytes, r.SHA256)
}

func (s *store) readReceipt(name string) (r receipt, ok bool) {
	text, err := s.root.ReadFile(name)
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

// writeReceipt does not wait for the disk: settle does, outside the lock.
func (s *store) writeReceipt(name string, r receipt) error {
	f, err := s.stage(asJSON(r))
	if err != nil {
		return err
	}
	defer f.discard()
	return s.move(f, name)
}

// settle makes a published file and its receipt durable. Its content is so already.
func (s *store) settle(name, stored string) error {
	f, err := s.root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(durable.Sync(f), f.Close()); err != nil {
		return err
	}
	return durable.FlushNames(s.root, stored, name)
}
