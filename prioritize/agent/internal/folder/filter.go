package folder

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

var (
	temporaryEndings = []string{".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".swp"}
	systemNames      = []string{"thumbs.db", "desktop.ini", "lost+found", "$recycle.bin", "system volume information"}
)

// isTransient reports whether a file or subfolder is hidden, temporary or the
// system's own.
func isTransient(base string) bool {
	base = strings.ToLower(base)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~") || strings.HasSuffix(base, "~") ||
		slices.Contains(temporaryEndings, path.Ext(base)) || slices.Contains(systemNames, base)
}

// Patterns select files by name. They are kept in lower case; none selects all.
type Patterns []string

// NewPatterns checks and prepares patterns for [path.Match].
func NewPatterns(include []string) (Patterns, error) {
	var p Patterns
	for _, pattern := range include {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fmt.Errorf("%q is not a pattern such as *.png", pattern)
		}
		if strings.Contains(pattern, "**") {
			return nil, fmt.Errorf("pattern %q: ** is not supported; a pattern without a slash matches in every subfolder", pattern)
		}
		p = append(p, strings.ToLower(pattern))
	}
	return p, nil
}

func (p Patterns) match(name string) bool {
	return len(p) == 0 || slices.ContainsFunc(p, func(pattern string) bool {
		subject := strings.ToLower(name)
		if !strings.Contains(pattern, "/") {
			subject = path.Base(subject)
		}
		ok, _ := path.Match(pattern, subject)
		return ok
	})
}
