package prd

import (
	"strings"
	"testing"
)

func TestLimitsAreExact(t *testing.T) {
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for name, tt := range map[string]struct{ within, past, want string }{
		"values":  {list("0", maxValues-1), list("0", maxValues), "2,000,000 values"},
		"stories": {`{"tasks":` + list("{}", maxStories) + "}", `{"tasks":` + list("{}", maxStories+1) + "}", "100001 stories"},
		"depth":   {nested(maxDepth), nested(maxDepth + 1), "100 levels"},
		"text":    {`["` + nested(200) + `\"[" /* ` + nested(200) + ` */]`, `["\\",` + nested(200), "100 levels"},
	} {
		if _, err := new(source).checkLimits([]byte(tt.within)); err != nil {
			t.Errorf("%s, at the limit: %v", name, err)
		}
		if _, err := Parse([]byte(tt.past)); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s, past the limit: %v", name, err)
		}
	}
}

func TestDeepLinesAreNotMultiplied(t *testing.T) {
	deep := strings.Repeat("[", 90) + `"` + strings.Repeat(`a\n`, 200_000) + `"` + strings.Repeat("]", 90)
	if _, err := Parse([]byte(`[{"title": "t", "notes": ` + deep + `}]`)); err == nil || !strings.Contains(err.Error(), "32 MB") {
		t.Errorf("got %v", err)
	}
}
