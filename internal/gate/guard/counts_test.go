package guard

import (
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestFallenCounts(t *testing.T) {
	jest := Count{"jest", 10, 4}
	for name, c := range map[string]struct{ counts, want []Count }{
		"as many":                 {[]Count{{"jest", 4, 4}}, nil},
		"fewer":                   {[]Count{jest, {"e2e", 2, 2}}, []Count{jest}},
		"moved to another runner": {[]Count{jest, {"vitest", 0, 6}}, nil},
		"not all of them":         {[]Count{jest, {"vitest", 0, 5}}, []Count{jest}},
	} {
		if got := Fallen(c.counts); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRenamedTests(t *testing.T) {
	changes := []git.Change{{Status: 'R', OldPath: "a.js", Path: "a.ts"}, {Status: 'R', OldPath: "old/a.test.js", Path: "old/a.test.ts"},
		{Status: 'D', OldPath: "b.test.js", Path: "b.test.js"}, {Status: 'A', OldPath: "b.test.tsx", Path: "b.test.tsx"}}
	if got := RenamedTests(changes, []string{"!old"}); !slices.Equal(got, []string{"b.test.js to b.test.tsx"}) {
		t.Errorf("got %q", got)
	}
}
