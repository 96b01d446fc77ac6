// Package recordtest helps to test that a conversion between two types forgets no field.
package recordtest

import "reflect"

// Unset names the exported fields of v that are zero, at any depth, as in "Checks.Timeout".
func Unset(v any) []string { return unset(reflect.ValueOf(v), "") }

func unset(v reflect.Value, prefix string) (names []string) {
	if v.Kind() == reflect.Slice {
		v = v.Index(0)
	}
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return nil
	}
	for field, value := range v.Fields() {
		switch {
		case !field.IsExported() && !field.Anonymous:
		case value.IsZero():
			names = append(names, prefix+field.Name)
		default:
			names = append(names, unset(value, prefix+field.Name+".")...)
		}
	}
	return names
}
