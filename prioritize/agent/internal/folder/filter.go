package folder

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	// A program renames such a file once it has written it.
	unfinishedEndings = []string{".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload"}
	systemNames       = []string{"thumbs.db", "desktop.ini", "lost+found", "$recycle.bin", "system volume information"}
	// Without these, a Zarr or NCZarr array cannot be read.
	dataNames = []string{".zarray", ".zattrs", ".zgroup", ".zmetadata", ".nczarr", ".nczarray", ".nczattr", ".nczattrs", ".nczgroup"}
)

// IsUnfinished reports whether a name, such as scan.part, is that of a file still being written.
func IsUnfinished(name string) bool {
	return slices.Contains(unfinishedEndings, strings.ToLower(path.Ext(name)))
}

// ordinary returns a name in lower case, with an x added at each end that makes it
// hidden, temporary or the system's own: .a.tmp becomes x.a.tmpx.
func ordinary(base string) string {
	base = strings.ToLower(base)
	if strings.IndexAny(base, ".~") == 0 && !slices.Contains(dataNames, base) || slices.Contains(systemNames, base) {
		base = "x" + base
	}
	if IsUnfinished(base) || strings.HasSuffix(base, "~") || strings.HasSuffix(base, ".swp") {
		base += "x"
	}
	return base
}

// isTransient reports whether a file or subfolder is hidden, temporary or the system's own.
func isTransient(base string) bool { return ordinary(base) != strings.ToLower(base) }

// Patterns select files by name. Each is in lower case, and is matched by package
// doublestar against the whole path within the folder.
type Patterns []string

// NewPatterns checks patterns. One without a slash matches in every subfolder, and one
// that ends in a slash matches all that is in a folder.
func NewPatterns(list []string) (p Patterns, err error) {
	for _, pattern := range list {
		switch {
		case pattern == "" || !doublestar.ValidatePattern(pattern):
			return nil, fmt.Errorf("%q is not a pattern such as *.png", pattern)
		case strings.HasPrefix(pattern, "!"):
			return nil, fmt.Errorf(`pattern %q: ! does not negate a pattern; list what to leave out with -exclude, or write \! for the character`, pattern)
		case strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "./"):
			return nil, fmt.Errorf("pattern %q: write the path from within the watched folder, as in run1/*.tif", pattern)
		case strings.Contains(pattern, "[[:"):
			return nil, fmt.Errorf("pattern %q: named classes are not supported; write a range such as [0-9]", pattern)
		case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
			pattern = "**/" + pattern
		}
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		p = append(p, strings.ToLower(pattern))
	}
	return p, nil
}

// Match reports whether one of the patterns matches a file.
func (p Patterns) Match(name string) bool { return p.match(name, false) }

func (p Patterns) match(name string, isDir bool) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		if !isDir && strings.HasSuffix(pattern, "/**") {
			pattern += "/*" // Or a.zarr/** would match a file a.zarr.
		}
		return doublestar.MatchUnvalidated(pattern, strings.ToLower(name))
	})
}

// askFor reports whether a pattern asks for a path that has transient parts, or for
// something below it. The pattern must single out each such part: *.tmp does so for
// a.tmp, but * does not, since it would match an ordinary name too.
func (p Patterns) askFor(name string, isDir bool) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(p, func(pattern string) bool {
		segments := Patterns(strings.Split(pattern, "/"))
		for i, part := range parts {
			own := segments[:len(segments)-1]
			if i == len(parts)-1 && !isDir {
				own = segments[len(segments)-1:]
			}
			singlesOut := func(segment string) bool {
				return Patterns{segment}.Match(part) && !Patterns{segment}.Match(ordinary(part))
			}
			if isTransient(part) && !slices.ContainsFunc(own, singlesOut) {
				return false
			}
		}
		return isDir || Patterns{pattern}.Match(name)
	})
}
