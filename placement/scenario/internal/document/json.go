package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A tree takes a hundred bytes for each value, and each level is one more pass over the text.
const maxJSONValues, maxJSONDepth = 40_000_000, 50

// pythonWords puts a number of the same length in place of what Python writes and JSON lacks.
var pythonWords = strings.NewReplacer("Infinity", "1e000000", "NaN", "1e0")

// ParseJSON returns the value of a text. It admits the bare Infinity and NaN that Python writes.
func ParseJSON(text string) (*Node, error) {
	if strings.Count(text, ",")+strings.Count(text, "[")+strings.Count(text, "{") > maxJSONValues {
		return nil, fmt.Errorf("the file has more than the limit of %d million values", maxJSONValues/1_000_000)
	}
	p := jsonParser{text: text, at: place{1, 1}}
	standard := pythonWords.Replace(text)
	if !json.Valid([]byte(standard)) {
		var syntax *json.SyntaxError
		err := json.Unmarshal([]byte(standard), new(struct{}))
		if errors.As(err, &syntax) {
			p.advance(max(int(syntax.Offset)-1, 0))
		}
		if r, _ := utf8.DecodeRuneInString(text[p.offset:]); r >= utf8.RuneSelf && r != utf8.RuneError {
			err = fmt.Errorf("invalid character %q", r) // encoding/json would name its first byte.
		}
		return nil, fmt.Errorf("%v: not valid JSON: %w", p.at, err)
	}
	root := p.node(gjson.Parse(standard), "", 0)
	return &root, p.Err()
}

type jsonParser struct {
	Mistakes
	text   string
	offset int
	at     place  // of offset
	open   []Node // the items of the lists and objects in hand
}

func (p *jsonParser) advance(offset int) place {
	passed := p.text[p.offset:offset]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		p.at, passed = place{p.at.line + int32(strings.Count(passed, "\n")), 1}, passed[last+1:]
	}
	p.offset, p.at.column = offset, p.at.column+int32(utf8.RuneCountInString(passed))
	return p.at
}

// written returns a text or a literal with Python's words back in it.
func (p *jsonParser) written(value gjson.Result) string {
	raw := p.text[value.Index:][:len(value.Raw)]
	if value.Type == gjson.String {
		return gjson.Parse(raw).Str
	}
	return raw
}

func (p *jsonParser) node(value gjson.Result, name string, depth int) Node {
	n, first := Node{Name: name, at: p.advance(value.Index)}, len(p.open)
	switch {
	case value.Type == gjson.Null:
	case value.Type == gjson.String:
		n.Kind, n.Text = Text, p.written(value)
	case value.Type != gjson.JSON:
		n.Kind, n.Text = Literal, p.written(value)
	case depth == maxJSONDepth:
		p.Add(&n, "lists and objects lie more than %d deep", maxJSONDepth)
	default:
		if n.Kind = List; value.IsObject() {
			n.Kind = Object
		}
		for key, item := range value.ForEach {
			namedAt := n.at
			if n.Kind == Object {
				name, namedAt = p.written(key), p.advance(key.Index)
			}
			node := p.node(item, name, depth+1)
			node.namedAt = namedAt
			p.open = append(p.open, node)
		}
		n.Items, p.open = append(n.Items, p.open[first:]...), p.open[:first]
	}
	return n
}

// Marshal returns the tree of what encoding/json makes of a value.
func Marshal[T any](value *T) (*Node, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	// It writes this escape for nothing but a byte that it has lost.
	if before, _, lost := bytes.Cut(bytes.ReplaceAll(text, []byte(`\\`), nil), []byte(`\ufffd`)); lost {
		return nil, fmt.Errorf("the text after %s is not UTF-8", before[max(0, len(before)-40):])
	}
	return ParseJSON(string(text))
}

// JSON returns the tree as text. The items of a list or an object for which tall
// says so take a line each, and all else stays on one.
func (n *Node) JSON(tall func(*Node) bool) []byte {
	var out bytes.Buffer
	quoter := json.NewEncoder(&out)
	quoter.SetEscapeHTML(false)
	quote := func(text string) {
		_ = quoter.Encode(text) // A string always encodes.
		out.Truncate(out.Len() - len("\n"))
	}
	var write func(n *Node, newline string)
	write = func(n *Node, newline string) {
		brackets, first, between, last := "[]", "", ", ", ""
		switch n.Kind {
		case Text:
			quote(n.Text)
			return
		case Literal, Null:
			out.WriteString(cmp.Or(n.Text, "null"))
			return
		case Object:
			brackets = "{}"
		}
		if n.Items != nil && tall(n) {
			first, between, last, newline = newline+"  ", ","+newline+"  ", newline, newline+"  "
		}
		out.WriteString(brackets[:1] + first)
		for i := range n.Items {
			if i > 0 {
				out.WriteString(between)
			}
			if n.Kind == Object {
				quote(n.Items[i].Name)
				out.WriteString(": ")
			}
			write(&n.Items[i], newline)
		}
		out.WriteString(last + brackets[1:])
	}
	write(n, "\n")
	return append(out.Bytes(), '\n')
}
