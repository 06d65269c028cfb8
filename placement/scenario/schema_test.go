package scenario

import (
	"flag"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/edgesched/edgesched/internal/units"
	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
	"github.com/edgesched/edgesched/topology"
)

// The schema is made here, so that a program that reads scenarios does not compile its library.

var update = flag.Bool("update", false, "write scenario.schema.json anew from the structs in format.go")

type schema = jsonschema.Schema

func TestTheSchemaFollowsTheStructs(t *testing.T) {
	root, err := jsonschema.For[fileScenario](&jsonschema.ForOptions{TypeSchemas: valueSchemas()})
	if err != nil {
		t.Fatal(err)
	}
	addRules(root, reflect.TypeFor[fileScenario](), document.Field{Required: true})
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "edgesched scenario"
	root.Description = "A network and the applications to place on it. docs/formats.md defines the fields."
	root.Comment = "Made from format.go by: go test ./placement/scenario -run Schema -update"
	root.Properties["version"].Maximum = jsonschema.Ptr[float64](newestVersion)
	root.PatternProperties = map[string]*schema{`^(x-|\$schema$)`: {}}
	name := &schema{Types: []string{"string", "number", "boolean"}}
	names := &schema{Types: []string{"string", "array"}, Pattern: `\.\.`, Items: name}
	root.Defs = map[string]*schema{"each": {
		Description: "Repeats this item for each name, as [north, south] or 1..12, in place of $each; or for lists by name, as {store: 1..12} for $store.",
		AnyOf:       []*schema{names, {Type: "object", AdditionalProperties: names.CloneSchemas()}},
	}}
	tree, err := document.Marshal(root)
	if err != nil {
		t.Fatal(err)
	}
	want := tree.JSON(func(n *document.Node) bool { return n == tree || n.Name == "properties" })
	if *update {
		if err := os.WriteFile("scenario.schema.json", want, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile("scenario.schema.json"); err != nil || strings.ReplaceAll(string(got), "\r", "") != string(want) {
		t.Errorf("scenario.schema.json is out of date (%v); run this test with -update", err)
	}
}

func valueSchemas() map[reflect.Type]*schema {
	measured := quantity(units.Work)
	measured.Pattern, measured.Examples = measured.Pattern+"| on ", append(measured.Examples, "12ms on box")
	return map[reflect.Type]*schema{
		reflect.TypeFor[string]():             {Types: []string{"string", "number", "boolean"}}, // YAML needs no quotes around 007.
		reflect.TypeFor[replicas]():           {Types: []string{"integer", "string"}, Pattern: "^auto$", Minimum: jsonschema.Ptr(1.0), Maximum: jsonschema.Ptr[float64](placement.MaxReplicas)},
		reflect.TypeFor[work]():               measured,
		reflect.TypeFor[duration]():           quantity(units.Milliseconds),
		reflect.TypeFor[watts]():              quantity(units.Power),
		reflect.TypeFor[rate]():               quantity(units.Rate),
		reflect.TypeFor[percent]():            quantity(units.Percent),
		reflect.TypeFor[topology.Bytes]():     quantity(units.Bytes),
		reflect.TypeFor[topology.BitRate]():   quantity(units.BitRate),
		reflect.TypeFor[topology.MIPS]():      quantity(units.MIPS),
		reflect.TypeFor[topology.BitEnergy](): quantity(units.Energy),
		reflect.TypeFor[topology.Price]():     quantity(units.Price),
		reflect.TypeFor[topology.Fee]():       quantity(units.Fee),
		reflect.TypeFor[topology.Tariff]():    quantity(units.Tariff),
	}
}

func quantity(kind units.Kind) *schema {
	eitherCase := func(letter string) string { return "[" + letter + strings.ToUpper(letter) + "]" }
	names := regexp.MustCompile("[a-z]").ReplaceAllStringFunc(strings.Join(slices.Sorted(maps.Keys(kind.Scales)), "|"), eitherCase)
	return &schema{Type: "string", Pattern: `[0-9.]\s*(` + strings.ReplaceAll(names, "/", `/ ?`) + `)\s*$|\$`, Examples: []any{kind.Example}}
}

// addRules adds what the tags other than json and jsonschema say.
func addRules(s *schema, t reflect.Type, f document.Field) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if s.Type != "" {
		s.Type, s.Types = "", []string{s.Type}
	}
	if s.Types = slices.DeleteFunc(slices.Clone(s.Types), func(name string) bool { return name == "null" }); !f.Required {
		s.Types = append(s.Types, "null")
	}
	inner := document.Field{Required: true, Rules: f.Rules}
	switch isNumber := s.Types[0] == "number" || s.Types[0] == "integer"; {
	case len(f.Enum) > 0:
		for _, word := range f.Enum {
			s.Enum = append(s.Enum, word)
		}
		s.Enum = append(s.Enum, nil)
	case isNumber && slices.Contains(f.Rules, "positive"):
		s.ExclusiveMinimum = new(float64)
	case isNumber && !slices.Contains(f.Rules, "signed"):
		s.Minimum = new(float64)
	case t.Kind() == reflect.Map:
		addRules(s.AdditionalProperties, t.Elem(), inner)
	case t.Kind() == reflect.Slice:
		if addRules(s.Items, t.Elem(), inner); s.Items.Properties != nil {
			s.Items.Properties["each"] = &schema{Ref: "#/$defs/each"}
		} else if slices.Contains(f.Rules, "single") {
			*s = schema{Description: s.Description, AnyOf: []*schema{s.Items.CloneSchemas(), {Types: s.Types, Items: s.Items}}}
		}
	case t.Kind() == reflect.Struct:
		addFieldRules(s, t)
	}
}

func addFieldRules(s *schema, t reflect.Type) {
	s.DependentSchemas = map[string]*schema{}
	for _, f := range document.Fields(t) {
		addRules(s.Properties[f.Name], t.Field(f.Index).Type, f)
		var needs []*schema
		for _, need := range f.Needs {
			needs = append(needs, &schema{})
			for name := range strings.SplitSeq(need, "|") {
				needs[len(needs)-1].AnyOf = append(needs[len(needs)-1].AnyOf, &schema{Required: []string{name}})
			}
		}
		if needs != nil {
			s.DependentSchemas[f.Name] = &schema{AllOf: needs}
		}
	}
	if t == reflect.TypeFor[fileMargin]() { // One percentage may stand for both.
		s.Types, s.Pattern = append(s.Types, "string"), quantity(units.Percent).Pattern
	}
}
