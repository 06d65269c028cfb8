package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// bbolt trusts its pages. On a damaged one it panics, loops or runs out of
// memory, perhaps not before a later write. Its own check does the same, on a
// goroutine where nobody can recover. Nor does a recover of ours suffice: a page
// that points to itself overflows the stack, which is fatal. So we walk the pages first.

// The layout of a bbolt file, which is in the machine's byte order.
const (
	headerSize, elementSize, bucketSize = 16, 16, 16
	branchPage, leafPage, freelistPage  = 0x01, 0x02, 0x10
	rootInMeta, freelistInMeta          = 32, 48
	longFreelist                        = 0xffff // As a count, it says that the true one follows.
)

var native = binary.NativeEndian

// checkFile returns an error unless the file's pages are sound.
func checkFile(name string) error {
	db, err := openBolt(name, true) // This locks the file, and reads only its meta pages.
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return db.View(func(tx *bolt.Tx) error {
		if info, err := file.Stat(); err != nil {
			return err
		} else if tx.Size() > info.Size() {
			return damaged(errors.New("it is cut short"))
		}
		size := db.Info().PageSize
		p := pages{file: file, size: uint64(size), claimed: make([]bool, tx.Size()/int64(size))}
		if err := p.check(uint64(tx.ID() % 2)); err != nil {
			return damaged(err)
		}
		return nil
	})
}

// pages has methods that panic on damage, most often by indexing out of range.
type pages struct {
	file    io.ReaderAt
	size    uint64
	claimed []bool
	last    uint64 // The page being read.
}

// check requires that each page is either free or has one place in the tree.
func (p *pages) check(metaID uint64) (err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("page %d is unsound or unreadable", p.last)
		}
	}()
	meta := p.load(metaID, 1)
	p.claim(0)
	p.claim(1)
	p.freelist(p.read(native.Uint64(meta[freelistInMeta:])))
	p.node(p.read(native.Uint64(meta[rootInMeta:])), nil, nil)
	if lost := slices.Index(p.claimed, false); lost >= 0 {
		return fmt.Errorf("page %d is lost", lost)
	}
	return nil
}

func require(sound bool) {
	if !sound {
		panic("unsound")
	}
}

func (p *pages) claim(id uint64) {
	require(!p.claimed[id])
	p.claimed[id] = true
}

// read returns a page with those into which it overflows.
func (p *pages) read(id uint64) []byte {
	p.last = id
	p.claim(id)
	page := p.load(id, 1)
	require(native.Uint64(page) == id)
	overflow := uint64(native.Uint32(page[12:]))
	for i := range overflow {
		p.claim(id + 1 + i)
	}
	if overflow > 0 {
		return p.load(id, 1+overflow)
	}
	return page
}

func (p *pages) load(id, count uint64) []byte {
	content := make([]byte, count*p.size)
	_, err := p.file.ReadAt(content, int64(id*p.size))
	require(err == nil)
	return content
}

func span(b []byte, start, length uint64) []byte { return b[start : start+length : start+length] }

func header(page []byte) (kind uint16, count uint64) {
	return native.Uint16(page[8:]), uint64(native.Uint16(page[10:]))
}

func (p *pages) freelist(page []byte) {
	kind, count := header(page)
	require(kind == freelistPage)
	ids := page[headerSize:]
	if count == longFreelist {
		count, ids = native.Uint64(ids), ids[8:]
	}
	for i := range count {
		p.claim(native.Uint64(ids[8*i:]))
	}
}

// node checks a subtree, whose keys must start at first and stay below limit. Nil is no bound.
func (p *pages) node(page, first, limit []byte) {
	kind, count := header(page)
	require(kind == leafPage || kind == branchPage && count > 0)
	keys := make([][]byte, count, count+1)
	next := headerSize + count*elementSize // Keys and values follow without gaps.
	for i := range count {
		at := headerSize + i*elementSize
		field := func(n uint64) uint64 { return uint64(native.Uint32(page[at+4*n:])) }
		flags, offset, keySize, valueSize := field(0), field(1), field(2), field(3)
		if kind == branchPage {
			flags, offset, keySize, valueSize = 0, field(0), field(1), 0
		}
		require(flags <= 1 && at+offset == next && keySize > 0)
		keys[i] = span(page, next, keySize)
		require(i == 0 || bytes.Compare(keys[i-1], keys[i]) < 0)
		if value := span(page, next+keySize, valueSize); flags == 1 {
			p.bucket(value)
		}
		next += keySize + valueSize
	}
	require(first == nil || bytes.Equal(keys[0], first))
	require(limit == nil || bytes.Compare(keys[count-1], limit) < 0)
	if kind == branchPage {
		keys = append(keys, limit)
		for i := range count {
			p.node(p.read(native.Uint64(page[headerSize+i*elementSize+8:])), keys[i], keys[i+1])
		}
	}
}

func (p *pages) bucket(value []byte) {
	if root := native.Uint64(value); root != 0 {
		p.node(p.read(root), nil, nil)
		return
	}
	inline := value[bucketSize:]
	require(native.Uint64(inline) == 0 && native.Uint16(inline[8:]) == leafPage)
	p.node(inline, nil, nil)
}
