package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
)

const maxYAMLSize = 8 << 20 // Its parser takes up to a hundred times that in memory.

// The library reads YAML 1.2, but refuses a file that says so.
var versionDirective = regexp.MustCompile(`\A((?:\s|#.*)*%YAML[ \t]+1\.)2`)

// ParseYAML returns the value of one YAML document, with its aliases and merges written out.
func ParseYAML(text []byte) (*Node, error) {
	if len(text) > maxYAMLSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB for YAML; JSON, which begins with {, may be larger", maxYAMLSize>>20)
	}
	var roots []Node
	c := converter{open: map[*yaml.Node]bool{}}
	for documents := yaml.NewDecoder(bytes.NewReader(versionDirective.ReplaceAll(text, []byte("${1}1")))); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxError(err, text)
		}
		if content := document.Content[0]; content.ShortTag() != "!!null" || content.Value != "" { // as after a last "---"
			roots = append(roots, c.convert(content, ""))
		}
	}
	if len(roots) == 0 {
		return nil, errors.New("the file is empty")
	} else if len(roots) > 1 {
		c.Add(&roots[1], "a second YAML document begins; the file may hold only one")
	}
	return &roots[0], c.Err()
}

// syntaxError quotes the line, since a cause such as a tab or a no-break space shows only so.
func syntaxError(err error, text []byte) error {
	var e *yaml.LoadError
	if !errors.As(err, &e) {
		return fmt.Errorf("not valid YAML: %w", err)
	}
	line, column, message := max(e.Mark.Line, 1), e.Mark.Column, e.Message
	if e.Stage == yaml.ReaderStage { // It knows only the offset.
		before := text[:min(e.Mark.Index, len(text))]
		line, column, message = bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n'), message+"; save the file as UTF-8"
	}
	if from := e.ContextMark.Line; from > 0 && from != line {
		message += fmt.Sprintf(", %s from line %d", e.ContextMsg, from)
	}
	lines := bytes.Split(text, []byte("\n"))
	near := bytes.Join(lines[min(max(line-2, 0), len(lines)):min(line, len(lines))], []byte("\n"))
	return fmt.Errorf("line %d, column %d: not valid YAML: %s, near %q", line, column, message, near[max(0, len(near)-120):])
}

type converter struct {
	Mistakes
	size int
	open map[*yaml.Node]bool // the anchors around the node in hand
}

func (c *converter) convert(y *yaml.Node, name string) Node {
	n := Node{Name: name, at: place{int32(y.Line), int32(y.Column)}}
	if y.Anchor != "" {
		c.open[y] = true
		defer delete(c.open, y)
	}
	c.size += sizeOf(name, y.Value)
	switch tag := y.ShortTag(); {
	case c.count > 0:
	case c.size > maxExpanded:
		c.Add(&n, "with every alias written out, the file would pass the limit of %d MiB", maxExpanded>>20)
	case c.open[y.Alias]:
		c.Add(&n, "the alias *%.40s is inside its own anchor", y.Value)
	case y.Kind == yaml.AliasNode:
		return c.convert(y.Alias, name)
	case y.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!map", "!!seq"}, tag):
		c.Add(&n, "the tag %.40s is not supported; put text that begins with ! in quotes", tag)
	case y.Kind == yaml.MappingNode:
		n.Kind, n.Items = Object, c.fields(y)
	case y.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, c.convert(item, name))
		}
	case tag == "!!int", tag == "!!float", tag == "!!bool":
		n.Kind, n.Text = Literal, y.Value
	case tag != "!!null":
		n.Kind, n.Text = Text, y.Value
	}
	return n
}

// fields returns a mapping's own fields, and then those that it merges in and lacks.
func (c *converter) fields(mapping *yaml.Node) (fields []Node) {
	var merged []Node
	has := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := cmp.Or(pair[0].Alias, pair[0])
		value := c.convert(pair[1], key.Value)
		switch value.namedAt = (place{int32(key.Line), int32(key.Column)}); {
		case key.Kind != yaml.ScalarNode:
			c.Add(&Node{at: value.namedAt}, "the name of a field must be text")
		case key.ShortTag() != "!!merge":
			fields, has[value.Name] = append(fields, value), true
		case value.Kind == List:
			merged = append(merged, value.Items...)
		default:
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		if other.Kind != Object && c.count == 0 {
			c.Want(&other, "an object, as in <<: *name, or a list of them")
		}
		for _, field := range other.Items {
			if !has[field.Name] {
				fields, has[field.Name] = append(fields, field), true
			}
		}
	}
	return fields
}
