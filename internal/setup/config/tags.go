package config

import (
	"fmt"
	"reflect"
	"strings"
)

// Shown returns a setting's "show" tag.
func Shown(key string) string {
	f, _ := lookup(key)
	return f.Tag.Get("show")
}

// Approach returns the values to hash for one part of a run's approach, "agent" or "gates".
func (s Settings) Approach(part string) []any { return approach(reflect.ValueOf(s), fields, part) }

func approach(settings reflect.Value, fields []field, part string) []any {
	var fixed, switches, added []any
	for _, f := range fields {
		of, option, _ := strings.Cut(f.Tag.Get("approach"), ",")
		switch value := settings.FieldByIndex(f.Index); {
		case of != part:
		case option == "fixed" && value.Kind() == reflect.Bool:
			switches = append(switches, value.Interface())
		case option == "fixed":
			fixed = append(fixed, value.Interface())
		case !value.IsZero():
			added = append(added, fmt.Sprintf("%s=%#v", f.key, value))
		}
	}
	if switches != nil {
		fixed = append(fixed, fmt.Sprint(switches...))
	}
	return append(fixed, added...)
}
