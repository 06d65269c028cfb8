package ledger

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/edgesched/edgesched/prioritize/agent/internal/folder"
	"github.com/edgesched/edgesched/prioritize/internal/wire"
)

// Delivery is a version of a file that has arrived.
type Delivery struct {
	folder.Entry
	// SHA256 is the original's digest. Version 1 recorded none, and no identity.
	SHA256 wire.Digest
	// Exact reports that the destination confirmed that it holds the original.
	Exact bool
	// Operator is the Go type of the operator whose output went instead, if one's did.
	Operator string
	// Stored is the path at the destination, if that is not Name.
	Stored string
	// Earlier reports that another version has followed.
	Earlier bool
}

func (d Delivery) key() string {
	if d.Earlier {
		return d.Name + "\x00" + string(d.SHA256[:])
	}
	return d.Name
}

func (d Delivery) fromVersion1() bool { return d.SHA256.IsZero() }

// MayBe reports whether a file with this stamp is worth reading, to see if it is the one delivered.
func (d Delivery) MayBe(s folder.Stamp) bool {
	// Version 1 kept nanoseconds, which wrap after 2262 as these do.
	return d.Size == s.Size && (!d.fromVersion1() || d.Modified().UnixNano() == s.Modified().UnixNano())
}

// Is reports whether a file with this stamp and digest is the one delivered.
func (d Delivery) Is(s folder.Stamp, digest wire.Digest) bool {
	return d.MayBe(s) && (d.fromVersion1() || d.SHA256 == digest)
}

// IsUntouched reports whether the stamp alone shows a file to be the one delivered.
func (d Delivery) IsUntouched(s folder.Stamp) bool { return d.Stamp == s && !d.fromVersion1() }

// A record is the part of a stored Delivery that has a fixed size.
type record struct {
	folder.Stamp
	SHA256 wire.Digest
	Exact  bool
}

// checksum covers the keys too, since bbolt has none for them.
func checksum(stream, key string, fields []byte) uint32 {
	return crc32.ChecksumIEEE(append([]byte(stream+"/"+key), fields...))
}

func (d Delivery) encode(stream string) []byte {
	fields, _ := binary.Append(nil, binary.BigEndian, record{d.Stamp, d.SHA256, d.Exact}) // Its size is fixed.
	if d.Operator+d.Stored != "" {
		fields = append(fields, d.Operator+"\x00"+d.Stored...)
	}
	return binary.BigEndian.AppendUint32(fields, checksum(stream, d.key(), fields))
}

func decode(stream, key string, value []byte) (d Delivery, err error) {
	d.Name, _, d.Earlier = strings.Cut(key, "\x00")
	if len(value) == 16 { // Version 1.
		t := time.Unix(0, int64(binary.BigEndian.Uint64(value[8:])))
		d.Stamp = folder.Stamp{Size: int64(binary.BigEndian.Uint64(value)), Seconds: t.Unix(), Nanos: int64(t.Nanosecond())}
		return d, nil
	}
	var r record
	end := max(len(value)-crc32.Size, 0)
	n, err := binary.Decode(value[:end], binary.BigEndian, &r)
	if err != nil || binary.BigEndian.Uint32(value[end:]) != checksum(stream, key, value[:end]) {
		return Delivery{}, damaged(fmt.Errorf("bad record for %.200q", d.Name))
	}
	d.Stamp, d.SHA256, d.Exact = r.Stamp, r.SHA256, r.Exact
	d.Operator, d.Stored, _ = strings.Cut(string(value[n:end]), "\x00")
	return d, nil
}
