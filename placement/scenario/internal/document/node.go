// Package document reads JSON or YAML into structs with tags, and gives each mistake its
// line and column.
//
// gjson and the YAML library parse, and both end in a tree of [Node]. [Expand]
// repeats the items that have an "each", and a [Decoder] fills the structs. The decoders
// of encoding/json and YAML cannot: one knows no lines, the other only one letter case.
package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Kind is the shape of a node.
type Kind uint8

// The kinds of node. A Literal is a number, true or false, as it is spelled.
const (
	Null Kind = iota
	Literal
	Text
	List
	Object
)

// A Node is a value in a file.
type Node struct {
	Kind        Kind
	Name        string // of its field; the items of a list have the list's
	Text        string
	Items       []Node // of a list or an object
	at, namedAt place
}

type place struct{ line, column int32 }

func (p place) String() string { return fmt.Sprintf("line %d, column %d", p.line, p.column) }

func (p place) compare(q place) int { return int(cmp.Or(p.line-q.line, p.column-q.column)) }

// Field returns an object's field, in any letter case, or nil if it is left out or null.
func (n *Node) Field(name string) *Node {
	for i := 0; n != nil && n.Kind == Object && i < len(n.Items); i++ {
		if field := &n.Items[i]; field.Kind != Null && len(field.Name) == len(name) && strings.EqualFold(field.Name, name) {
			return field
		}
	}
	return nil
}

// String describes the value for a message.
func (n *Node) String() string {
	return [...]string{"null", fmt.Sprintf("%.40s", n.Text), fmt.Sprintf("%.40q", n.Text), "a list", "an object"}[n.Kind]
}

const maxMistakes = 20

// Mistakes are those found in one file.
type Mistakes struct {
	all   []mistake
	count int // with those that were not kept
}

type mistake struct {
	at              place
	format, message string
}

// Add records a mistake at a node, unless that is nil. The copies that "each" or an alias
// makes of a node share its place, so what is wrong with all of them is told once.
func (m *Mistakes) Add(n *Node, format string, args ...any) {
	if n == nil {
		return
	}
	m.count++
	added := mistake{n.at, format, strings.TrimPrefix(n.Name+": ", ": ") + fmt.Sprintf(format, args...)}
	isTold := func(k mistake) bool { return k == added || n.Kind != Object && k.at == n.at && k.format == format }
	if len(m.all) < maxMistakes && !slices.ContainsFunc(m.all, isTold) {
		m.all = append(m.all, added)
	}
}

// Want records that a value is not what it should be.
func (m *Mistakes) Want(n *Node, what string) { m.Add(n, "want %s, found %v", what, n) }

// Require returns a field, and records a mistake if the object is there but lacks it.
func (m *Mistakes) Require(object *Node, name string) *Node {
	field := object.Field(name)
	if field == nil {
		m.Add(object, "the field %q is missing", name)
	}
	return field
}

// Err returns the mistakes in the order of the file, or nil. Those that say the same are one.
func (m *Mistakes) Err() error {
	slices.SortStableFunc(m.all, func(a, b mistake) int { return a.at.compare(b.at) })
	var errs []error
	lines := map[string][]string{}
	for _, k := range m.all {
		lines[k.message] = slices.Compact(append(lines[k.message], strconv.Itoa(int(k.at.line))))
	}
	for _, k := range m.all {
		if on := lines[k.message]; len(on) == 1 {
			errs = append(errs, fmt.Errorf("%v: %s", k.at, k.message))
		} else if on != nil {
			errs = append(errs, fmt.Errorf("%v: %s (again on line %s)", k.at, k.message, strings.Join(on[1:], ", ")))
		}
		delete(lines, k.message)
	}
	if len(m.all) == maxMistakes {
		errs = append(errs, fmt.Errorf("stopped after %d mistakes", maxMistakes))
	}
	return errors.Join(errs...)
}

// ErrWithin returns the first mistake by the items around it, for text that nobody has seen.
func (m *Mistakes) ErrWithin(n *Node) error {
	if m.all == nil {
		return nil
	}
	path := ""
	for n.at != m.all[0].at && n.Items != nil {
		i, found := slices.BinarySearchFunc(n.Items, m.all[0].at, func(item Node, at place) int { return item.at.compare(at) })
		if !found {
			i--
		}
		inList := n.Kind == List
		if n = &n.Items[i]; inList && n.Kind == Object {
			path += fmt.Sprintf("%s %v: ", n.Name, &n.Items[0])
		}
	}
	return errors.New(path + m.all[0].message)
}
