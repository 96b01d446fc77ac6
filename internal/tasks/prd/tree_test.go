package prd

import (
	"testing"

	"github.com/tailscale/hujson"
)

// sameTree reports whether got, opened wherever it can be, has the values of want at the same offsets.
func (s *source) sameTree(got, want *hujson.Value) bool {
	got = s.open(got)
	a, _ := scalar(got)
	b, _ := scalar(want)
	fields, wantFields, elements, wantElements := fieldsOf(got), fieldsOf(want), elementsOf(got), elementsOf(want)
	same := a == b && got.Value.Kind() == want.Value.Kind() && got.StartOffset == want.StartOffset && got.EndOffset == want.EndOffset &&
		len(fields) == len(wantFields) && len(elements) == len(wantElements)
	for i := 0; same && i < len(fields); i++ {
		same = fields[i].name == wantFields[i].name && s.sameTree(fields[i].value, wantFields[i].value)
	}
	for i := 0; same && i < len(elements); i++ {
		same = s.sameTree(&elements[i], &wantElements[i])
	}
	return same
}

// FuzzTree compares parsing a story at a time with parsing the whole text.
func FuzzTree(f *testing.F) {
	for _, c := range dialects {
		f.Add([]byte(c.json))
	}
	for _, c := range marks {
		f.Add([]byte(c[0]))
	}
	for _, odd := range []string{`[{"a":1,,}]`, `[{"a":1} {"b":}]`, `[{"a":[{]}]`, "[{ // }\r\"a\": \"}\" /* { */ }, {/**/}]", `{"a":{"b":[{"c":[{}]}],"d":[[{"e":1}]]}}`} {
		f.Add([]byte(odd))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, input := &source{text: data}, parsable(data)
		if _, err := s.checkLimits(data); err != nil {
			return
		}
		err := s.readTree()
		if want, wantErr := hujson.Parse(input); wantErr != nil {
			if err == nil || err.Error() != s.syntaxError(input, wantErr).Error() {
				t.Errorf("got %v, want %v", err, wantErr)
			}
		} else if err != nil || !s.sameTree(&s.root, &want) {
			t.Errorf("another tree, or %v", err)
		}
	})
}
