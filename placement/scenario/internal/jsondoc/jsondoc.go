// Package jsondoc reads JSON value by value, so that every fault can be given
// its line and column, which encoding/json keeps to itself. It also admits the
// bare Infinity and NaN that Python writes.
//
// Faults do not interrupt reading: a faulty value reads as zero, and [Value.Err]
// reports them all at the end.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

const maxFaults = 20

type document struct {
	text   []byte
	faults []fault
}

type fault struct {
	offset  int
	message string
}

// Parse checks the syntax of text and returns its value.
func Parse(text []byte) (Value, error) {
	d := &document{text: text}
	start := d.skipSpace(0)
	if start == len(text) {
		return Value{}, errors.New("the file is empty")
	}
	if standard := d.withoutPythonWords(); !json.Valid(standard) {
		var syntax *json.SyntaxError
		err := json.Unmarshal(standard, new(struct{}))
		if errors.As(err, &syntax) {
			at := max(int(syntax.Offset)-1, 0)
			if r, _ := utf8.DecodeRune(text[at:]); r >= utf8.RuneSelf && r != utf8.RuneError {
				err = fmt.Errorf("invalid character %q", r) // encoding/json would name its first byte.
			}
			err = fmt.Errorf("%s: not valid JSON: %w", d.position(at), err)
		}
		return Value{}, err
	}
	return Value{doc: d, start: start}, nil
}

// withoutPythonWords returns the text with a value of the same length in place
// of each Infinity and NaN. Those inside strings are harmless to replace too,
// since the copy serves only to check the syntax.
func (d *document) withoutPythonWords() []byte {
	text := d.text
	for _, word := range []string{"-Infinity", "Infinity", "NaN"} {
		if bytes.Contains(text, []byte(word)) {
			text = bytes.ReplaceAll(text, []byte(word), fmt.Appendf(nil, "%-*s", len(word), "[]"))
		}
	}
	return text
}

func (d *document) position(offset int) string {
	before := d.text[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}

// Err returns the faults found so far in the whole document, in its order.
func (v Value) Err() error {
	d := v.doc
	slices.SortStableFunc(d.faults, func(a, b fault) int { return a.offset - b.offset })
	var all []error
	for _, f := range d.faults {
		all = append(all, fmt.Errorf("%s: %s", d.position(f.offset), f.message))
	}
	if d.givenUp() {
		all = append(all, fmt.Errorf("stopped after %d mistakes", maxFaults))
	}
	return errors.Join(all...)
}

func (d *document) givenUp() bool { return len(d.faults) >= maxFaults }

// The scanning below relies on the syntax having been checked.

func (d *document) skipSpace(i int) int {
	for i < len(d.text) && d.text[i] <= ' ' {
		i++
	}
	return i
}

// next returns the start of what follows the value at i and its comma or colon.
func (d *document) next(i int) int {
	i = d.skipSpace(d.end(i))
	if d.text[i] == ',' || d.text[i] == ':' {
		return d.skipSpace(i + 1)
	}
	return i
}

// end returns the offset just past the value at i.
func (d *document) end(i int) int {
	text := d.text
	switch text[i] {
	case '"':
		for i++; text[i] != '"'; i++ {
			if text[i] == '\\' {
				i++
			}
		}
		return i + 1
	case '{', '[':
		for depth := 0; ; i++ {
			switch text[i] {
			case '"':
				i = d.end(i) - 1
			case '{', '[':
				depth++
			case '}', ']':
				if depth--; depth == 0 {
					return i + 1
				}
			}
		}
	}
	for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != '}' && text[i] != ']' {
		i++
	}
	return i
}
