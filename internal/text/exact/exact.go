// Package exact is JSON for our own records. It keeps strings that are not
// UTF-8, such as some file names, which encoding/json would make all alike.
package exact

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// marker, a Unicode noncharacter, begins a string that is written in Go's quotes.
const marker = "\uFDD0"

// Marshal is json.Marshal.
func Marshal(v any) ([]byte, error) {
	content, err := json.Marshal(v)
	// That escape is what became of an invalid byte.
	if err != nil || !bytes.Contains(content, []byte(`\ufffd`)) && !bytes.Contains(content, []byte(marker)) {
		return content, err
	}
	return json.Marshal(convert(reflect.ValueOf(v), func(s string) string {
		if utf8.ValidString(s) && !strings.HasPrefix(s, marker) {
			return s
		}
		return marker + strconv.Quote(s)
	}).Interface())
}

// Unmarshal reads what Marshal wrote.
func Unmarshal[T any](content []byte, v *T) error {
	err := json.Unmarshal(content, v)
	Restore(content, v)
	return err
}

// Restore completes a v that another decoder has read from content.
func Restore[T any](content []byte, v *T) {
	if !bytes.Contains(content, []byte(marker)) {
		return
	}
	*v = convert(reflect.ValueOf(*v), func(s string) string {
		if quoted, ok := strings.CutPrefix(s, marker); ok {
			if original, err := strconv.Unquote(quoted); err == nil {
				return original
			}
		}
		return s
	}).Interface().(T)
}

// convert returns a copy of v with f applied to every string in it.
func convert(v reflect.Value, f func(string) string) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	switch kind := v.Kind(); {
	case v.IsZero():
	case kind == reflect.String:
		out.SetString(f(v.String()))
	case kind == reflect.Pointer:
		out.Set(convert(v.Elem(), f).Addr())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := out.Field(i); field.CanSet() {
				field.Set(convert(field, f))
			}
		}
	case kind == reflect.Slice:
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(convert(v.Index(i), f))
		}
	case kind == reflect.Map:
		out.Set(reflect.MakeMap(v.Type()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(convert(key, f), convert(value, f))
		}
	}
	return out
}
