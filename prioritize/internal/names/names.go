// Package names says where a file goes if its name is taken or unsafe. A gateway's
// store, a restored folder and a manifest all follow it.
package names

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"
)

const (
	// MaxBytes is what common file systems allow for one part of a path.
	MaxBytes = 255
	// MarkDigits is how many hex digits of its digest set a version of a file apart.
	MarkDigits   = 8
	maxExtension = 16
)

// Beside returns the path to try after so many were found taken: a.png, a~mark.png,
// a~mark-2.png and so on. It cuts a long name to make room for the mark.
func Beside(name, mark string, taken int) string {
	if taken == 0 {
		return name
	} else if taken > 1 {
		mark = fmt.Sprintf("%s-%d", mark, taken)
	}
	dir, base := path.Split(name)
	extension := path.Ext(base)
	if len(extension) > maxExtension || extension == base {
		extension = ""
	}
	stem, suffix := strings.TrimSuffix(base, extension), "~"+mark+extension
	if room := MaxBytes - len(suffix); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return dir + stem + suffix
}

// Escape percent-encodes the bytes that are not UTF-8, and each character that is
// unsafe at its position.
func Escape(text string, unsafe func(at int, r rune) bool) string {
	var safe strings.Builder
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 || unsafe(at, r) {
			for _, b := range []byte(text[at : at+size]) {
				fmt.Fprintf(&safe, "%%%02X", b)
			}
		} else {
			safe.WriteRune(r)
		}
		at += size
	}
	return safe.String()
}

// A Version is a file's path, and the hex digest of one content that it has had.
type Version struct{ Name, SHA256 string }

// Assign returns a path of its own for each version. Of those with one name, the first
// gets it, unless a folder has it. The others lie beside it.
func Assign(versions []Version) []string {
	taken, paths := map[string]bool{}, make([]string, len(versions))
	for _, v := range versions {
		for dir := path.Dir(v.Name); !taken[dir]; dir = path.Dir(dir) {
			taken[dir] = true
		}
	}
	for i, v := range versions {
		if !taken[v.Name] {
			paths[i], taken[v.Name] = v.Name, true
		}
	}
	for i, v := range versions {
		for n := 1; paths[i] == ""; n++ {
			if name := Beside(v.Name, v.SHA256[:MarkDigits], n); !taken[name] {
				paths[i], taken[name] = name, true
			}
		}
	}
	return paths
}
