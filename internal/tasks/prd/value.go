package prd

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A field is a member of a JSON object.
type field struct {
	name   string // as the file spells it
	folded string
	value  *hujson.Value
}

// fieldsOf returns nil for anything but an object.
func fieldsOf(v *hujson.Value) []field {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	fields := make([]field, len(object.Members))
	for i := range object.Members {
		name, _ := scalar(&object.Members[i].Name)
		fields[i] = field{name, fold(name), &object.Members[i].Value}
	}
	return fields
}

// elementsOf returns nil for anything but an array.
func elementsOf(v *hujson.Value) []hujson.Value {
	if array, ok := v.Value.(*hujson.Array); ok {
		return array.Elements
	}
	return nil
}

func isObject(v hujson.Value) bool { return v.Value.Kind() == '{' }

// scalar returns a literal as trimmed text, with null as "" and 1.0 as "1".
func scalar(v *hujson.Value) (s string, ok bool) {
	literal, ok := v.Value.(hujson.Literal)
	switch {
	case !ok || literal.Kind() == 'n':
		return "", ok
	case literal.Kind() != '"':
		return strings.TrimSuffix(string(literal), ".0"), true
	case bytes.IndexByte(literal, '\\') < 0:
		s = string(literal[1 : len(literal)-1])
	default:
		s = strings.ReplaceAll(literal.String(), "\r\n", "\n")
	}
	return strings.TrimSpace(s), true
}

// fail records the document's first error, at v.
func (d *document) fail(v *hujson.Value, format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%s: %s", d.position(v.StartOffset), fmt.Sprintf(format, args...))
	}
}

// refuse records that v, in the field called name, cannot be understood.
func (d *document) refuse(name string, v *hujson.Value, want string) {
	if d.err == nil {
		d.fail(v, "cannot tell what %s means in %q; write %s", text.Head(text.Line(string(d.text[v.StartOffset:v.EndOffset])), 60), name, want)
	}
}

// all returns the fields with one of keys, in the order of keys.
func (d *document) all(fields []field, keys ...string) []field {
	var found []field
	for _, key := range keys {
		for _, f := range fields {
			if f.folded != key {
				continue
			}
			if len(found) > 0 && found[len(found)-1].folded == key {
				d.fail(f.value, "%q is given twice in one object; remove one", f.name)
				break
			}
			found = append(found, f)
		}
	}
	return found
}

// firstText returns the first text among the fields with one of keys.
func (d *document) firstText(fields []field, keys ...string) string {
	for _, f := range d.all(fields, keys...) {
		if s, _ := scalar(f.value); s != "" {
			return s
		}
	}
	return ""
}

// leaves returns the literals in v that are not empty. An object that has one
// of keys stands for that value alone.
func (d *document) leaves(v *hujson.Value, keys ...string) []*hujson.Value {
	if s, ok := scalar(v); ok {
		if s == "" {
			return nil
		}
		return []*hujson.Value{v}
	}
	fields := fieldsOf(v)
	if named := d.all(fields, keys...); len(named) > 0 {
		fields = named[:1]
	}
	var found []*hujson.Value
	for _, f := range fields {
		found = append(found, d.leaves(f.value, keys...)...)
	}
	elements := elementsOf(v)
	for i := range elements {
		found = append(found, d.leaves(&elements[i], keys...)...)
	}
	return found
}

// texts returns the strings among the leaves of fields.
func (d *document) texts(fields []field, keys ...string) []string {
	var found []string
	for _, f := range fields {
		for _, leaf := range d.leaves(f.value, keys...) {
			if s, _ := scalar(leaf); leaf.Value.Kind() == '"' {
				found = append(found, s)
			}
		}
	}
	return found
}

// items returns the elements of an array, and any other value as the only one.
func items(v *hujson.Value) []hujson.Value {
	if v.Value.Kind() == '[' {
		return elementsOf(v)
	}
	return []hujson.Value{*v}
}
