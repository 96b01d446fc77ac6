package prompt

import (
	"fmt"
	"strings"
	"testing"
)

func TestALaterLearningRetiresAnEarlier(t *testing.T) {
	tag := func(s string) string { return Learning{Text: s}.tag() }
	a, b := tag("a"), tag("b")
	for name, c := range map[string]struct {
		learnt []string
		want   string
	}{
		"in order, each once": {[]string{"a", "b", "a"}, "(u1): b|(u2): a"},
		"replaced":            {[]string{"a", "b", "replaces " + a + ": c"}, "(u1): b|(u2): c"},
		"as models write it":  {[]string{"a", "b", "(Replaces `" + a + "`, and [" + strings.ToUpper(b) + "]) c"}, "(u2): c"},
		"only retired":        {[]string{"a", "b", "retires " + b}, "(u0): a"},
		"a chain":             {[]string{"a", "replaces " + a + ": b", "replaces " + tag("replaces "+a+": b") + ": c"}, "(u2): c"},
		"never a later one":   {[]string{"replaces " + a + ": b", "a"}, "(u0): b|(u1): a"},
		"a mention":           {[]string{"a", "as " + a + " says", "replaces added imports"}, "(u0): a|(u1): as " + a + " says|(u2): replaces added imports"},
		"the newest that fit": {[]string{"a", strings.Repeat("x", maxLearningBytes), "b"}, "(u2): b"},
	} {
		var learnings []Learning
		for i, s := range c.learnt {
			learnings = append(learnings, Learning{Text: s, By: fmt.Sprint("u", i)})
		}
		var got []string
		for _, line := range strings.Split(standing(learnings), "\n- ")[1:] {
			got = append(got, strings.TrimSpace(line[len(a):]))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %s", name, got, c.want)
		}
	}
}
