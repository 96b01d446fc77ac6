package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A field is one setting.
type field struct {
	key string
	reflect.StructField
}

var fields = func() []field {
	var all []field
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if key := f.Tag.Get("name"); key != "" {
			all = append(all, field{key, f})
		}
	}
	return all
}()

// Keys lists the settings by their flags' names.
func Keys() []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

// lookup takes a key with dashes or underscores, or its alias.
func lookup(key string) (field, bool) {
	key = strings.ReplaceAll(key, "_", "-")
	i := slices.IndexFunc(fields, func(f field) bool { return f.key == key || key != "" && f.Tag.Get("aliases") == key })
	if i < 0 {
		return field{}, false
	}
	return fields[i], true
}

func (f field) variable() string {
	return "RALPH_FANOUT_" + strings.ToUpper(strings.ReplaceAll(f.key, "-", "_"))
}

func (f field) repeatable() bool { return f.Type.Kind() == reflect.Slice }

// set parses values into the field of s.
func (f field) set(s *Settings, values []string) (err error) {
	target := reflect.ValueOf(s).Elem().FieldByIndex(f.Index).Addr().Interface()
	if list, ok := target.(*[]string); ok {
		if slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" }) {
			return errors.New("must not be empty")
		}
		*list = values
		return nil
	}
	if len(values) != 1 {
		return errors.New("takes one value, not a list")
	}
	switch value := values[0]; to := target.(type) {
	case *string:
		if choices := f.Tag.Get("oneof"); choices != "" && !slices.Contains(strings.Split(choices, ","), value) {
			return fmt.Errorf("must be %s, not %q%s", strings.ReplaceAll(choices, ",", " or "), value, text.Suggest(value, strings.Split(choices, ",")))
		}
		*to = value
	case *Price:
		*to = Price(value)
		return to.check()
	case *Rate:
		*to = Rate(value)
		return to.check()
	case *bool:
		if *to, err = strconv.ParseBool(value); err != nil {
			return fmt.Errorf("must be true or false, not %q", value)
		}
	case *time.Duration:
		if *to, err = time.ParseDuration(value); err != nil || *to <= 0 {
			return fmt.Errorf("must be a positive time with a unit, such as \"90s\" or \"20m\", not %q", value)
		}
	case *int:
		if *to, err = strconv.Atoi(value); err != nil {
			return fmt.Errorf("must be a whole number, not %q", value)
		}
		return f.inRange(float64(*to))
	case *float64:
		if *to, err = strconv.ParseFloat(value, 64); err != nil || math.IsNaN(*to) || math.IsInf(*to, 0) {
			return fmt.Errorf("must be a number such as 2.50, not %q", value)
		}
		return f.inRange(*to)
	}
	return nil
}

func (f field) inRange(n float64) error {
	least, _ := strconv.ParseFloat(f.Tag.Get("min"), 64) // the default is 0
	most, err := strconv.ParseFloat(f.Tag.Get("max"), 64)
	switch {
	case err != nil && n < least:
		return fmt.Errorf("must be %v or more, not %v", least, n)
	case err == nil && (n < least || n > most):
		return fmt.Errorf("must be from %v to %v, not %v", least, most, n)
	}
	return nil
}
