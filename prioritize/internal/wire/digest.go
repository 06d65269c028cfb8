package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

const digestPrefix = "sha-256=:"

// Digest is a SHA-256 sum. The zero value means that there is none.
type Digest [sha256.Size]byte

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Sum reads r to its end, and returns its digest and its length.
func Sum(r io.Reader) (Digest, int64, error) {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	hash := sha256.New()
	n, err := io.CopyBuffer(hash, r, buffer[:])
	if err != nil {
		return Digest{}, n, err
	}
	return Digest(hash.Sum(nil)), n, nil
}

// Hex returns d as sha256sum prints it.
func (d Digest) Hex() string { return hex.EncodeToString(d[:]) }

// IsZero reports whether d is absent.
func (d Digest) IsZero() bool { return d == Digest{} }

// String returns d in the form of RFC 9530: sha-256=:BASE64:.
func (d Digest) String() string {
	return digestPrefix + base64.StdEncoding.EncodeToString(d[:]) + ":"
}

// FindDigest picks SHA-256 from the lines of a header, which may list other
// algorithms too. A header without it is an error: the sender expects a check.
func FindDigest(lines []string) (Digest, error) {
	if len(lines) == 0 {
		return Digest{}, nil
	}
	list := strings.Join(lines, ",")
	for member := range strings.SplitSeq(list, ",") {
		rest, isSHA256 := strings.CutPrefix(strings.TrimSpace(member), digestPrefix)
		encoded, _, closed := strings.Cut(rest, ":")
		sum, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")) // Padding is optional.
		if isSHA256 && closed && err == nil && len(sum) == sha256.Size && !Digest(sum).IsZero() {
			return Digest(sum), nil
		}
	}
	return Digest{}, fmt.Errorf("want %sBASE64:, not %.80q", digestPrefix, list)
}

// MarshalText gives d in base64, as JSON has any bytes.
func (d Digest) MarshalText() ([]byte, error) { return base64.StdEncoding.AppendEncode(nil, d[:]), nil }

// UnmarshalText is the inverse of MarshalText. Text of another length gives a digest that nothing has.
func (d *Digest) UnmarshalText(text []byte) error {
	sum, err := base64.StdEncoding.AppendDecode(nil, text)
	copy(d[:], sum)
	return err
}

// SumFile is [Sum] for a plain file. Unless size is negative, a file of another size is not read, and has no digest.
func SumFile(root *os.Root, name string, size int64) (Digest, int64, error) {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return Digest{}, 0, cmp.Or(err, errors.New("it is no plain file"))
	} else if size >= 0 && size != info.Size() {
		return Digest{}, info.Size(), nil
	}
	file, err := root.Open(name)
	if err != nil {
		return Digest{}, 0, err
	}
	defer func() { _ = file.Close() }()
	return Sum(file)
}
