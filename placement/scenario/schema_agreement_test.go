package scenario_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/edgesched/edgesched/placement/scenario"
)

// An object is JSON of any shape, as the validator takes it.
type object = map[string]any

func parsed(t *testing.T, text string) (root object) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(text), &root))
	return root
}

func storedSchema(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	must(t, json.Unmarshal([]byte(contents(t, "scenario.schema.json")), &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	return resolved
}

// objectsIn returns every object within a value.
func objectsIn(value any) (all []object) {
	switch v := value.(type) {
	case object:
		all = append(all, v)
		for _, child := range v {
			all = append(all, objectsIn(child)...)
		}
	case []any:
		for _, child := range v {
			all = append(all, objectsIn(child)...)
		}
	}
	return all
}

func TestTheSchemaTakesShortFiles(t *testing.T) {
	schema := storedSchema(t)
	texts := []string{contents(t, shortSample), contents(t, "../../examples/plan/cameras.yaml"), stores}
	for _, text := range texts {
		if err := schema.Validate(parsed(t, text)); err != nil {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}

// beyondTheSchema matches the reader's refusals that compare one field with another.
var beyondTheSchema = regexp.MustCompile(`unknown (host|switch|application) |no link joins|is a chain|is of the kind|` +
	`names no column|want either "idle"|power table|belongs in work_on`)

// Every field of the samples is left out and spoiled in turn, and every object gets one too many.
func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	schema := storedSchema(t)
	path := filepath.Join(folderWith(t, "requests.csv", contents(t, "testdata/requests.csv"), "minutes.csv", contents(t, "testdata/minutes.csv")), "s.json")
	for _, sample := range []string{ownSample, secondSample, thirdSample, fourthSample} {
		root := parsed(t, contents(t, sample))
		judge := func(change string) {
			text, err := json.Marshal(root)
			must(t, err)
			must(t, os.WriteFile(path, text, 0o600))
			_, refusal := scenario.ReadFile(path)
			if refusal != nil && (beyondTheSchema.MatchString(refusal.Error()) || inALog.MatchString(refusal.Error())) {
				return
			}
			if invalid := schema.Validate(root); (invalid == nil) != (refusal == nil) {
				t.Errorf("%s %s: the reader says %v, and the schema %v", sample, change, refusal, invalid)
			}
		}
		judge("as it is")
		for _, o := range objectsIn(root) {
			for name, value := range maps.Clone(o) {
				delete(o, name)
				judge("without " + name)
				o[name] = []any{[]any{}}
				judge("with a spoiled " + name)
				o[name] = value
			}
			o["surprise"] = object{}
			judge("with a surprise")
			delete(o, "surprise")
		}
	}
}

var inALog = regexp.MustCompile(`\.csv: `)
