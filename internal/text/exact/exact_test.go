package exact

import (
	"reflect"
	"testing"
	"time"
)

func FuzzRoundTrip(f *testing.F) {
	type record struct {
		Time  time.Time
		Name  string
		Files map[string][]string
		Next  *record
		Cost  *float64
	}
	for _, seed := range []string{"plain", "caf\xe9", "\uFFFD", `\ufffd`, marker + `"x"`, "\xff" + marker} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		build := func() record {
			return record{Time: time.Unix(1, 0).UTC(), Name: s, Next: &record{Files: map[string][]string{s: {s, "b"}}, Cost: new(0.0)}}
		}
		var got record
		given := build()
		content, err := Marshal(given)
		if err == nil {
			err = Unmarshal(content, &got)
		}
		if err != nil || !reflect.DeepEqual(got, build()) || !reflect.DeepEqual(given, build()) {
			t.Errorf("%q went through %s and came back as %+v: %v", s, content, got, err)
		}
	})
}
