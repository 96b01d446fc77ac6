package prompt

import (
	"strings"
	"testing"
)

func TestAgentAndVerifierBothGetTheHint(t *testing.T) {
	for _, p := range []Parts{{Files: []string{"a.js"}}, {Story: &Story{Text: "A story"}}, {Loop: &Loop{}}} {
		p.Hint = "Keep the default export."
		if !strings.Contains(Build(p), p.Hint) || !strings.Contains(Claim(p), p.Hint) {
			t.Errorf("the hint is missing from\n%s\nor\n%s", Build(p), Claim(p))
		}
	}
}
