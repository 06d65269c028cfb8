package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

var (
	metaBucket, versionKey, lastStreamKey = []byte("edgesched-agent"), []byte("version"), []byte("stream")
	streamsBucket, deliveredBucket        = []byte("streams"), []byte("delivered")
	folderKey, destinationKey             = []byte("folder"), []byte("destination")
)

var errUnused = errors.New("it has no deliveries on record; check the state's folder and the stream's name")

// check reads every record, finds the stream if none is named, and holds it to its route:
// the record says nothing about the files of another folder, nor about another destination.
func (l *Ledger) check(tx *bolt.Tx) error {
	if first, _ := tx.Cursor().First(); first != nil {
		if err := checkRecords(tx); err != nil {
			return err
		}
		if l.Stream == "" {
			l.Stream = string(tx.Bucket(metaBucket).Get(lastStreamKey))
		}
	}
	used := false
	_ = walk(tx, l.Stream, "", func(Delivery) bool { used = true; return false })
	if !used && l.Used {
		return fmt.Errorf("stream %q: %w", l.Stream, errUnused)
	} else if !used || l.Moved {
		return nil
	}
	stream := tx.Bucket(streamsBucket).Bucket([]byte(l.Stream))
	if from, to := string(stream.Get(folderKey)), string(stream.Get(destinationKey)); to != l.Destination || !samePlace(from, l.Folder) {
		return fmt.Errorf("stream %q was sent from %s to %s, not from %s to %s: name a new stream (-stream) to send everything, "+
			"or declare it moved (-moved) if only the address has changed", l.Stream, from, to, l.Folder, l.Destination)
	}
	return nil
}

func checkRecords(tx *bolt.Tx) error {
	meta, streams := tx.Bucket(metaBucket), tx.Bucket(streamsBucket)
	if meta == nil {
		return errors.New("this is another program's database, or a damaged one")
	}
	switch found, _ := strconv.Atoi(string(meta.Get(versionKey))); {
	case found > version:
		return fmt.Errorf("the state has version %d, and this agent reads up to version %d; use a newer agent", found, version)
	case found < 1:
		return damaged(errors.New("no version"))
	case streams == nil || streams.Bucket(meta.Get(lastStreamKey)) == nil:
		return damaged(errors.New("the last stream is missing"))
	}
	return streams.ForEach(func(id, _ []byte) error {
		if stream := streams.Bucket(id); stream == nil || stream.Bucket(deliveredBucket) == nil {
			return damaged(fmt.Errorf("stream %.200q has no record", id))
		}
		return walk(tx, string(id), "", func(Delivery) bool { return true })
	})
}

// walk is [Ledger.each] within a transaction, for any stream.
func walk(tx *bolt.Tx, stream, prefix string, visit func(Delivery) bool) error {
	streams := tx.Bucket(streamsBucket)
	if streams == nil || streams.Bucket([]byte(stream)) == nil {
		return nil
	}
	records := streams.Bucket([]byte(stream)).Bucket(deliveredBucket).Cursor()
	for key, value := records.Seek([]byte(prefix)); key != nil && bytes.HasPrefix(key, []byte(prefix)); key, value = records.Next() {
		if d, err := decode(stream, string(key), value); err != nil || !visit(d) {
			return err
		}
	}
	return nil
}

// write stores the version, the route and some deliveries.
func (l *Ledger) write(tx *bolt.Tx, deliveries map[string]Delivery) error {
	meta, errMeta := tx.CreateBucketIfNotExists(metaBucket)
	streams, errStreams := tx.CreateBucketIfNotExists(streamsBucket)
	if err := cmp.Or(errMeta, errStreams); err != nil {
		return err
	}
	stream, err := streams.CreateBucketIfNotExists([]byte(l.Stream))
	if err != nil {
		return err
	}
	delivered, err := stream.CreateBucketIfNotExists(deliveredBucket)
	for _, key := range slices.Sorted(maps.Keys(deliveries)) { // bbolt is slow to take many in any other order.
		if err == nil {
			err = delivered.Put([]byte(key), deliveries[key].encode(l.Stream))
		}
	}
	return cmp.Or(err, meta.Put(versionKey, []byte(strconv.Itoa(version))), meta.Put(lastStreamKey, []byte(l.Stream)),
		stream.Put(folderKey, []byte(l.Folder)), stream.Put(destinationKey, []byte(l.Destination)))
}

func samePlace(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return a == b || errX == nil && errY == nil && os.SameFile(x, y)
}
