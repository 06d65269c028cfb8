package gateway

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/edgesched/edgesched/prioritize/internal/names"
)

const (
	maxNameBytes = 4096
	maxDepth     = 100
)

var windowsDevice = regexp.MustCompile(`(?i)^(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[0-9¹²³]) *(\.|$)`)

// safePath returns the parts of the path for a stream's file. The rules are the
// same on every system, so that a store can move between them. Two names may
// get one path: the store keeps their contents apart.
func safePath(stream, name string) ([]string, error) {
	if max(len(stream), len(name)) > maxNameBytes {
		return nil, fmt.Errorf("the stream id or the name is above the limit of %d bytes", maxNameBytes)
	}
	if rest, hidden := strings.CutPrefix(stream, "."); hidden {
		stream = "%2E" + rest // The store's own folder starts with a dot.
	}
	parts := []string{safePart(stream)}
	for part := range strings.SplitSeq(strings.ReplaceAll(name, `\`, "/"), "/") {
		if part != "" && part != "." {
			parts = append(parts, safePart(part))
		}
	}
	switch depth := len(parts) - 1; {
	case depth == 0:
		return nil, fmt.Errorf("the name %.80q names no file", name)
	case depth > maxDepth:
		return nil, fmt.Errorf("the name has %d parts; the limit is %d", depth, maxDepth)
	}
	return parts, nil
}

// safePart makes text the name of one file or folder.
func safePart(text string) string {
	tail := len(strings.TrimRight(text, ". ")) // Windows drops these; ".." is all tail.
	safe := names.Escape(text, func(at int, r rune) bool { return at >= tail || forbidden(r) })
	if windowsDevice.MatchString(text) {
		safe = "_" + safe
	}
	if len(safe) > names.MaxBytes {
		return names.Beside(safe, fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))), 1)
	}
	return safe
}

// forbidden is true of what some file system refuses or a terminal acts on.
func forbidden(r rune) bool {
	return strings.ContainsRune(`<>:"/\|?*`, r) || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}
