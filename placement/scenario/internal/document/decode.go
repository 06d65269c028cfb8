package document

import (
	"encoding"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Field is what the tags of a struct's field say. As in JSON Schema, one whose json
// tag has neither omitzero nor omitempty is required. The tag "is" lists its rules.
// These are the decoder's own, and it leaves any other to [Decoder.Rule]:
//
//	positive  The number is above zero. Others may be zero.
//	signed    It may be negative.
//	single    One value may stand for a list of one.
//
// The tag "enum" lists the words that it may be, in any letter case. The tag "needs"
// lists the fields that must stand beside it, with | between those of which one will do.
type Field struct {
	Name               string
	Required           bool
	Rules, Enum, Needs []string
	Index              int
}

var fieldsByType sync.Map

// Fields returns those of a struct that a file may have.
func Fields(t reflect.Type) (fields []Field) {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]Field)
	}
	for i := range t.NumField() {
		tag := t.Field(i).Tag
		if name, _, optional := strings.Cut(tag.Get("json"), ","); name != "" {
			fields = append(fields, Field{name, !optional, strings.Fields(tag.Get("is")), strings.Fields(tag.Get("enum")), strings.Fields(tag.Get("needs")), i})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// An Origin gets the object that the struct which embeds it was read from.
type Origin struct{ node *Node }

// Node returns the object.
func (o *Origin) Node() *Node { return o.node }

func (o *Origin) setNode(n *Node) { o.node = n }

// A Decoder fills structs, and collects the mistakes. A value that has one stays zero.
type Decoder struct {
	Mistakes
	// Rule, if not nil, is called for each rule of each field that was read without a mistake.
	Rule func(rule string, field, object *Node)
	// Parsed, if not nil, is called for each value that has read its own text.
	Parsed func(value encoding.TextUnmarshaler, n *Node)
}

// Decode reads a node, unless that is nil, as a field with those rules.
func Decode[T any](d *Decoder, n *Node, rules ...string) (value T) {
	if n != nil {
		d.decode(n, reflect.ValueOf(&value).Elem(), &Field{Rules: rules})
	}
	return value
}

func (d *Decoder) decode(n *Node, v reflect.Value, f *Field) {
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := v.Kind(); {
	case len(d.all) == maxMistakes:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), f)
	case kind == reflect.Slice && (n.Kind == List || slices.Contains(f.Rules, "single")):
		items := n.Items
		if n.Kind != List {
			items = []Node{*n}
		} else if items == nil && slices.Contains(f.Rules, "single") {
			d.Add(n, "the list is empty")
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i := range items {
			d.decode(&items[i], v.Index(i), f)
		}
	case kind == reflect.Slice:
		d.Want(n, "a list in [ ]")
	case kind == reflect.Map && n.Kind == Object:
		d.decodeMap(n, v, f)
	case kind == reflect.Struct && n.Kind == Object:
		d.decodeStruct(n, v)
	case kind == reflect.Map, kind == reflect.Struct && !isText:
		d.Want(n, "an object in { }")
	case n.Kind != Text && n.Kind != Literal:
		d.Want(n, "one value")
	default:
		d.decodeScalar(n, v, f)
	}
}

func (d *Decoder) decodeScalar(n *Node, v reflect.Value, f *Field) {
	if parser, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := parser.UnmarshalText([]byte(n.Text)); err != nil {
			d.Add(n, "%.200s", err)
			return
		} else if d.Parsed != nil {
			d.Parsed(parser, n)
		}
	} else if want := set(v, n, f.Enum); want != "" {
		d.Want(n, want)
		return
	}
	switch negative := v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0; {
	case (negative || v.IsZero()) && slices.Contains(f.Rules, "positive"):
		d.Add(n, "it cannot be zero or negative; give a positive value, or leave the field out for the default")
	case negative && !slices.Contains(f.Rules, "signed"):
		d.Add(n, "it cannot be negative")
	}
}

// set reads a text, a truth value or a number, or else returns what it wants.
func set(v reflect.Value, n *Node, enum []string) (want string) {
	word := strings.ToLower(n.Text)
	switch kind := v.Kind(); {
	case !utf8.ValidString(n.Text):
		return "a file that is saved as UTF-8"
	case kind == reflect.String && len(enum) == 0:
		v.SetString(strings.Clone(n.Text)) // A part would keep the whole file in memory.
	case kind == reflect.String && slices.Contains(enum, word):
		v.SetString(word)
	case kind == reflect.String:
		return `"` + strings.Join(enum, `" or "`) + `"`
	case kind == reflect.Bool && (word == "true" || word == "false"):
		v.SetBool(word == "true")
	case kind == reflect.Bool:
		return "true or false"
	default:
		number, err := strconv.ParseFloat(n.Text, 64)
		switch {
		case err != nil || math.IsInf(number, 0) || math.IsNaN(number):
			return "a finite number"
		case n.Kind != Literal:
			return "a number without quotes"
		case v.CanInt() && (number != math.Trunc(number) || math.Abs(number) > 1e9):
			return "a whole number of at most 10^9"
		}
		v.Set(reflect.ValueOf(number).Convert(v.Type()))
	}
	return ""
}

// decodeMap reads an object whose field names are data, and so keep their letter case.
func (d *Decoder) decodeMap(n *Node, v reflect.Value, f *Field) {
	v.Set(reflect.MakeMap(v.Type()))
	for i := range n.Items {
		name, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		key := &Node{Kind: Text, Name: n.Name, Text: n.Items[i].Name, at: n.Items[i].namedAt}
		if d.decode(key, name, &Field{}); v.MapIndex(name).IsValid() {
			d.Add(key, "%v is given twice", key)
		}
		d.decode(&n.Items[i], value, f)
		v.SetMapIndex(name, value)
	}
}

func (d *Decoder) decodeStruct(n *Node, v reflect.Value) {
	if origin, ok := v.Addr().Interface().(interface{ setNode(*Node) }); ok {
		origin.setNode(n)
	}
	fields := Fields(v.Type())
	d.checkNames(n, fields)
	for i := range fields {
		f, before := &fields[i], d.count
		field := n.Field(f.Name)
		if field == nil {
			if f.Required {
				d.Require(n, f.Name)
			}
			continue
		}
		d.decode(field, v.Field(f.Index), f)
		for i := 0; i < len(f.Rules) && d.Rule != nil && d.count == before; i++ {
			d.Rule(f.Rules[i], field, n)
		}
		for _, need := range f.Needs {
			if !slices.ContainsFunc(strings.Split(need, "|"), func(name string) bool { return n.Field(name) != nil }) {
				d.Add(n, `with %q, the field "%s" is needed`, f.Name, strings.ReplaceAll(need, "|", `" or "`))
			}
		}
	}
}

// checkNames finds the fields that are unknown or given twice.
func (d *Decoder) checkNames(n *Node, fields []Field) {
	seen := make([]bool, len(fields))
	for _, item := range n.Items {
		switch i := slices.IndexFunc(fields, func(f Field) bool { return len(f.Name) == len(item.Name) && strings.EqualFold(f.Name, item.Name) }); {
		case i >= 0 && seen[i]:
			d.Add(&Node{Name: fields[i].Name, at: item.namedAt}, "the field is given twice")
		case i >= 0:
			seen[i] = true
		default:
			var names []string
			for _, f := range fields {
				names = append(names, f.Name)
			}
			d.Add(&Node{Name: n.Name, at: item.namedAt}, "unknown field %.40q; the fields here are %s", item.Name, strings.Join(names, ", "))
		}
	}
}
