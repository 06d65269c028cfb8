package folder

import (
	"io/fs"
	"os"
	"slices"
	"time"
)

// Stamp tells one version of a file from the next. It may also change while the
// content does not.
type Stamp struct {
	Size int64
	// The modification time. Nanoseconds since 1970 would end in 2262.
	Seconds, Nanos int64
	Identity
}

// Identity is what a program cannot set, and so shows a file that was replaced
// or edited although it keeps its size and time. What a system lacks is zero.
type Identity struct {
	Inode uint64
	// Changed is when the inode last changed or, on Windows, when the file was
	// created, in nanoseconds since 1970.
	Changed int64
}

func stampOf(info fs.FileInfo) Stamp {
	return Stamp{info.Size(), info.ModTime().Unix(), int64(info.ModTime().Nanosecond()), identityOf(info)}
}

// Modified returns the modification time.
func (s Stamp) Modified() time.Time { return time.Unix(s.Seconds, s.Nanos) }

// matches leaves out the identity, which a new name or a deletion changes too.
func (s Stamp) matches(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() == s.Size && info.ModTime().Equal(s.Modified())
}

// Restamp returns a file's stamp after a failed removal, whose links and renames change its inode.
func (f *Folder) Restamp(e Entry) Stamp {
	if info, err := os.Lstat(f.locate(e.Name)); err == nil && e.matches(info) && identityOf(info).Inode == e.Inode {
		return stampOf(info)
	}
	return e.Stamp
}

// LastChange returns when the file last changed, by its own times, but no later than now.
func (s Stamp) LastChange(now time.Time) time.Time {
	last := time.Unix(0, s.Changed)
	if m := s.Modified(); m.After(last) && m.Before(now.Add(24*time.Hour)) { // Any later one was set, and is no other machine's clock.
		last = m
	}
	return slices.MinFunc([]time.Time{last, now}, time.Time.Compare)
}

// Renamed returns the part of the stamp that a new name does not change.
func (s Stamp) Renamed() Stamp {
	s.Changed = 0
	return s
}
