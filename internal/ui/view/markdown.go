package view

import (
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Markdown is an account of the run for people who were not watching.
func Markdown(r *state.Run) string {
	var md strings.Builder
	fmt.Fprintf(&md, "# %s on %s\n\n%s", Headline(r), code(r.Branch), Counts(r))
	md.WriteString(strings.TrimSuffix("; "+Spent(r.Usage), "; ") + ".\n")
	if facts := Facts(r, Live{}); len(facts) > 0 {
		md.WriteString("\n" + text.Fenced("", strings.Join(facts, "\n")))
	}
	for _, outside := range r.Outside {
		md.WriteString("\n" + text.Fenced("", outside.String()))
	}
	for _, file := range r.Unchecked() {
		md.WriteString("\n" + Unchecked(code(text.Name(file))) + "\n")
	}
	for _, note := range GateNotes(r, func(name string) string { return code(text.Line(name)) }, longList) {
		md.WriteString("\n" + note + "\n")
	}
	if r.Detail != "" {
		md.WriteString("\n" + text.Fenced("", text.Clean(r.Detail)))
	}
	for i, note := range Notes(r) {
		if i == 0 {
			md.WriteString("\n## Notes from the agents\n\n")
		}
		md.WriteString("- " + code(text.List(note.Units)) + ": " + code(text.Line(note.Text)) + "\n")
	}
	for _, in := range state.UnitStates {
		for i, u := range r.In(in) {
			if i == 0 {
				fmt.Fprintf(&md, "\n## %s%s\n\n", strings.ToUpper(string(in[:1])), in[1:])
			}
			md.WriteString("- " + code(text.Name(u.ID)))
			for _, more := range []string{u.Title, u.Reason} {
				if more != "" {
					md.WriteString(": " + code(text.Line(more)))
				}
			}
			md.WriteString("\n")
		}
	}
	for i, step := range NextSteps(r) {
		if i == 0 {
			md.WriteString("\n## Next\n\n")
		}
		if md.WriteString("- " + step.Purpose); step.Command != "" {
			md.WriteString(": " + code(step.Command))
		}
		md.WriteString("\n")
	}
	return md.String()
}

// code quotes one line so that a forge makes no markup, link or mention of it.
func code(s string) string {
	ticks := "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}
