package folder

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Compare orders names as people do: numbers by value, letters without regard
// to case, and a subfolder's files together. Only equal names tie.
func Compare(a, b string) int {
	if order := compareLoosely(a, b); order != 0 {
		return order
	}
	return strings.Compare(a, b)
}

func compareLoosely(a, b string) int {
	for a != "" && b != "" {
		var order int
		if isDigit(a[0]) && isDigit(b[0]) {
			var x, y string
			x, a = cutNumber(a)
			y, b = cutNumber(b)
			order = cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
		} else {
			var x, y rune
			x, a = cutLetter(a)
			y, b = cutLetter(b)
			order = cmp.Compare(x, y)
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func cutNumber(s string) (digits, rest string) {
	end := 0
	for end < len(s) && isDigit(s[end]) {
		end++
	}
	return strings.TrimLeft(s[:end], "0"), s[end:]
}

func cutLetter(s string) (letter rune, rest string) {
	if s[0] == '/' {
		return -1, s[1:]
	}
	letter, size := utf8.DecodeRuneInString(s)
	return unicode.ToLower(letter), s[size:]
}
