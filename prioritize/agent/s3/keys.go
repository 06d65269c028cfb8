package s3

import (
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/edgesched/edgesched/prioritize/internal/names"
)

const (
	zstdSuffix  = ".zst"
	maxKeyBytes = 1024
	maxTaken    = 100
)

// The uploader's own objects lie among a stream's, where it has the right to write.
const (
	probeName   = ".edgesched-probe"
	claimPrefix = ".edgesched-claim-"
)

func isScratch(name string) bool { return name == probeName || strings.HasPrefix(name, claimPrefix) }

// alternative returns the key to try after so many were found taken, as a gateway
// would: a.tif, a~mark.tif, a~mark-2.tif and so on.
func alternative(key, mark string, taken int) string {
	if taken == 0 {
		return key
	} else if taken > 1 {
		mark = fmt.Sprintf("%s-%d", mark, taken)
	}
	extension := path.Ext(key)
	if extension == path.Base(key) {
		extension = ""
	}
	return strings.TrimSuffix(key, extension) + "~" + mark + extension
}

// unmarked returns the key to which this one is an alternative, or else the key itself.
func unmarked(key, mark string) string {
	at := strings.LastIndex(key, "~"+mark)
	if at < 0 {
		return key
	}
	plain, taken := key[:at]+path.Ext(key[at:]), 1
	_, _ = fmt.Sscanf(key[at+1+len(mark):], "-%d", &taken)
	if alternative(plain, mark, taken) == key {
		return plain
	}
	return key
}

// escapes matches whatever escape can write: a control character, %, \, or a byte above 127.
var escapes = regexp.MustCompile(`%([0189A-F][0-9A-F]|25|5C|7F)`)

// escape percent-encodes what a key or a listing cannot hold, and the backslash, which
// some stores take for a slash. No two names get one key, since a % that would read
// as such an escape is encoded too. Any other % stays, as other tools leave it.
func escape(name string) string {
	return names.Escape(escapes.ReplaceAllString(name, "%25$1"), func(_ int, r rune) bool { return unicode.IsControl(r) || r == '\\' })
}

func unescape(key string) string {
	return escapes.ReplaceAllStringFunc(key, func(code string) string {
		b, _ := hex.DecodeString(code[1:])
		return string(b)
	})
}
