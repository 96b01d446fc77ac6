package prompt

import (
	"fmt"
	"strings"
	"testing"
)

func TestAgentAndVerifierBothGetTheDecisions(t *testing.T) {
	for _, p := range []Parts{{Files: []string{"a.js"}}, {Story: &Story{}}, {Loop: &Loop{}}, {Comment: &Comment{}}} {
		p.Questions.Decisions = []Decision{{"a", "Which?", "Stripe"}, {"b", "Which?", "Stripe"}}
		prompt, shared := Build(p)
		if claim, _ := Claim(p); strings.Count(prompt, "Stripe") != 1 || strings.Count(claim, "Stripe") != 1 || strings.Contains(shared, "Stripe") {
			t.Errorf("want the answer once, after the shared start, in\n%s\nand\n%s", prompt, claim)
		}
	}
}

func TestManyDecisionsAreCutToTheLatestAndTheUnitsOwn(t *testing.T) {
	var q Questions
	for i := range 100 {
		q.Decisions = append(q.Decisions, Decision{fmt.Sprint("u", i), fmt.Sprint("q", i, "?"), strings.Repeat("x", 1000)})
	}
	got := q.decisions("u0")
	if !strings.Contains(got, "your unit: q0?") || !strings.Contains(got, "q99?") || strings.Contains(got, "q1?") || !strings.Contains(got, "67 earlier answers") {
		t.Errorf("got %s", strings.ReplaceAll(got, "x", ""))
	}
}
