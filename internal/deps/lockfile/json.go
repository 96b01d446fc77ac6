package lockfile

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// mergeJSON merges objects key by key, in the layout of ours. It reports false
// when the sides disagree about a value.
func mergeJSON(base, ours, theirs []byte) ([]byte, bool) {
	if base == nil {
		base = []byte("{}")
	}
	b, okBase := parse(base)
	o, okOurs := parse(ours)
	t, okTheirs := parse(theirs)
	if !okBase || !okOurs || !okTheirs {
		return nil, false
	}
	merged, ok := mergeValue(b.Value, o.Value, t.Value)
	if !ok {
		return nil, false
	}
	o.Value = merged
	return o.Pack(), true
}

func wellFormed(content []byte) bool {
	_, ok := parse(content)
	return ok
}

// parse takes only standard JSON that has each key once.
func parse(content []byte) (hujson.Value, bool) {
	if !json.Valid(content) {
		return hujson.Value{}, false
	}
	root, err := hujson.Parse(content)
	if err != nil {
		return root, false
	}
	for v := range root.All() {
		if object, ok := v.Value.(*hujson.Object); ok {
			if keys := keysOf(object); len(slices.Compact(slices.Sorted(slices.Values(keys)))) < len(keys) {
				return root, false
			}
		}
	}
	return root, true
}

// mergeValue takes and returns nil for an absent value.
func mergeValue(base, ours, theirs hujson.ValueTrimmed) (hujson.ValueTrimmed, bool) {
	switch {
	case same(base, theirs), same(ours, theirs):
		return ours, true
	case same(base, ours):
		return theirs, true
	case base == nil:
		base = &hujson.Object{}
	}
	b, okBase := base.(*hujson.Object)
	o, okOurs := ours.(*hujson.Object)
	t, okTheirs := theirs.(*hujson.Object)
	if !okBase || !okOurs || !okTheirs {
		return nil, false
	}
	return mergeObject(b, o, t)
}

func mergeObject(base, ours, theirs *hujson.Object) (hujson.ValueTrimmed, bool) {
	merged := &hujson.Object{AfterExtra: ours.AfterExtra}
	if len(ours.Members) == 0 {
		merged.AfterExtra = theirs.AfterExtra
	}
	for _, key := range order(keysOf(ours), keysOf(theirs)) {
		o, t := find(ours, key), find(theirs, key)
		value, ok := mergeValue(find(base, key).Value.Value, o.Value.Value, t.Value.Value)
		if !ok {
			return nil, false
		}
		if value == nil {
			continue
		}
		if o.Value.Value == nil {
			o = t
		}
		// Space after the last value would be packed with a trailing comma.
		o.Value.Value, o.Value.AfterExtra = value, nil
		// On one line, the first key has other space before it than the rest.
		if first := len(merged.Members) == 0; first || !bytes.ContainsRune(o.Name.BeforeExtra, '\n') {
			o.Name.BeforeExtra = space(first, ours, theirs)
		}
		merged.Members = append(merged.Members, o)
	}
	if len(merged.Members) == 0 {
		merged.AfterExtra = nil
	}
	return merged, true
}

// space returns what the objects have before their first key, or before a later one.
func space(first bool, objects ...*hujson.Object) hujson.Extra {
	for _, o := range objects {
		if first && len(o.Members) > 0 {
			return o.Members[0].Name.BeforeExtra
		} else if len(o.Members) > 1 {
			return o.Members[1].Name.BeforeExtra
		}
	}
	return space(true, objects...) // the key at hand comes from one of them
}

// order keeps sorted keys sorted, as package managers do. Otherwise a new key
// of theirs goes before the one that follows it there.
func order(ours, theirs []string) []string {
	keys := slices.Clone(ours)
	next := len(keys)
	for _, key := range slices.Backward(theirs) {
		if i := slices.Index(keys, key); i >= 0 {
			next = i
		} else {
			keys = slices.Insert(keys, next, key)
		}
	}
	if slices.IsSorted(ours) && slices.IsSorted(theirs) {
		slices.Sort(keys)
	}
	return keys
}

func keyOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

func keysOf(o *hujson.Object) []string {
	keys := make([]string, len(o.Members))
	for i, m := range o.Members {
		keys[i] = keyOf(m)
	}
	return keys
}

func find(o *hujson.Object, key string) hujson.ObjectMember {
	if i := slices.IndexFunc(o.Members, func(m hujson.ObjectMember) bool { return keyOf(m) == key }); i >= 0 {
		return o.Members[i]
	}
	return hujson.ObjectMember{}
}

func same(a, b hujson.ValueTrimmed) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	x, y := hujson.Value{Value: a}.Clone(), hujson.Value{Value: b}.Clone()
	x.Minimize()
	y.Minimize()
	return bytes.Equal(x.Pack(), y.Pack())
}
