package experiment

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"
)

// An object is a JSON object whose fields keep their order. A struct cannot hold a user's metrics.
type object []field

// A field is a name and how to write its value. The zero field is left out.
type field struct {
	name   string
	encode func() ([]byte, error)
}

func set[T any](name string, value T) field {
	return field{name, func() ([]byte, error) { return json.Marshal(value) }}
}

// optional is set, unless the value is zero or an empty list.
func optional[T any](name string, value T) field {
	if v := reflect.ValueOf(value); v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 {
		return field{}
	}
	return set(name, value)
}

func (o object) MarshalJSON() ([]byte, error) {
	text, separator := []byte("{"), ""
	for _, f := range o {
		if f.encode == nil {
			continue
		}
		value, err := f.encode()
		if err != nil {
			return nil, err
		}
		text, separator = fmt.Appendf(text, "%s%q:%s", separator, f.name, value), ","
	}
	return append(text, '}'), nil
}

// number is set for a value that may be infinite, which JSON can only write as null.
func number(name string, v float64) field {
	if !finite(v) {
		return set[*float64](name, nil)
	}
	return set(name, v)
}

func duration(name string, d time.Duration) field { return number(name, milliseconds(d)) }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
