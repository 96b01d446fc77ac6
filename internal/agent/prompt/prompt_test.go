package prompt

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestAgentAndVerifierBothGetTheHint(t *testing.T) {
	for _, p := range []Parts{{Files: []string{"a.js"}}, {Story: &Story{Text: "A story"}}, {Loop: &Loop{}}} {
		p.Hint = "Keep the default export."
		prompt, _ := Build(p)
		if claim, _ := Claim(p); !strings.Contains(prompt, p.Hint) || !strings.Contains(claim, p.Hint) {
			t.Errorf("the hint is missing from\n%s\nor\n%s", prompt, claim)
		}
	}
}

func TestUnitsShareTheStartOfTheirPrompts(t *testing.T) {
	long := strings.Repeat("Keep every export.\n", 200)
	for name, c := range map[string]struct {
		parts Parts
		// shared is in the start, and own after it once {file} is filled in.
		shared, own string
	}{
		"plain task":         {Parts{Template: "Port it."}, "Port it.", "Unit: {file}"},
		"short task":         {Parts{Template: "Port {file}.", Cached: true}, "## Rules", "## Task\n\nPort {file}."},
		"long task":          {Parts{Template: "Port {file}.\n" + long, Cached: true}, "Port {file}.\n" + long, "```\nPort {file}.\n```"},
		"no cache to share":  {Parts{Template: "Port {file}.\n" + long}, "## Rules", "Port {file}.\n" + long},
		"the run's gates":    {Parts{Gates: []string{"make"}, SameGates: true}, "make", "Unit: {file}"},
		"the unit's gates":   {Parts{Gates: []string{"make"}}, "## Rules", "make"},
		"worked examples":    {Parts{Examples: []Example{{Unit: "c.js", Diff: "+new"}}, Patterns: []string{"Cents"}}, "Cents", "### Example: c.js\n\n```diff\n+new"},
		"merge gates":        {Parts{MergeGates: []string{"make e2e"}, SameGates: true}, "make e2e", "Learnt from {file}"},
		"a story's guidance": {Parts{Task: "Use tabs.", Story: &Story{Project: "Shop"}}, "Use tabs.", "Story {file}"},
		"a loop":             {Parts{Task: "Build it.", Loop: &Loop{}}, "Build it.", "Failed {file}"},
		"a loop's checklist": {Parts{Task: "- [ ] one", Loop: &Loop{Checklist: true}}, "## Rules", "- [ ] one"},
	} {
		var starts []string
		for _, file := range []string{"a.js", "b.js"} {
			p := c.parts
			p.Unit, p.Files, p.Hint, p.Learnings, p.Failure = file, []string{file}, "Mind "+file, []Learning{{Text: "Learnt from " + file}}, &worker.Failure{Reason: "Failed " + file}
			if p.Template != "" {
				p.Task = strings.ReplaceAll(p.Template, "{file}", file)
			}
			if p.Story != nil {
				p.Story.Text = "Story " + file
			}
			whole, shared := Build(p)
			own, ok := strings.CutPrefix(whole, shared)
			if !ok || !strings.Contains(shared, c.shared) || !strings.Contains(own, strings.ReplaceAll(c.own, "{file}", file)) {
				t.Errorf("%s: the prompt is\n%s\nof which is shared\n%s", name, whole, shared)
			}
			claim, common := Claim(p)
			if !strings.HasPrefix(claim, common) || p.Template != "" && !strings.Contains(claim, strings.SplitN(p.Task, "\n", 2)[0]) {
				t.Errorf("%s: the claim is\n%s\nof which is shared\n%s", name, claim, common)
			}
			starts = append(starts, shared+common)
		}
		if starts[0] != starts[1] {
			t.Errorf("%s: one unit begins\n%s\nand another\n%s", name, starts[0], starts[1])
		}
	}
}
