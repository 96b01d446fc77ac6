package view

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Colliding says why gates run one at a time, and the remedy. The caller quotes the gate.
func Colliding(gate string) string {
	return "The gate " + gate + " passes alone and fails beside others, so gates run one at a time. " +
		"To run them side by side, give each worktree its own port or database with `RALPH_SLOT`, and resume with another `--gate-jobs`."
}

// GateNotes are sentences about the run's flakes and lost tests. quote makes a name safe
// to show, and no list has more than most of them.
func GateNotes(r *state.Run, quote func(string) string, most int) (notes []string) {
	list := func(names []string) string { return text.ListOf(names, quote, most) }
	for _, gate := range r.Flaky {
		if gate != r.Colliding {
			notes = append(notes, "The gate "+quote(gate)+" is flaky: it failed and then passed on the same commit.")
		}
	}
	if r.Colliding != "" {
		notes = append(notes, Colliding(quote(r.Colliding)))
	}
	if len(r.FlakyTests) > 0 {
		notes = append(notes, "Flaky tests: "+list(r.FlakyTests)+".")
	}
	if units := landedOnRerun(r); len(units) > 0 {
		notes = append(notes, "Landed on a rerun of the gates: "+list(units)+".")
	}
	losses := r.Losses()
	for _, l := range losses[:min(len(losses), most)] {
		notes = append(notes, fmt.Sprintf("Fewer tests run since %s: %s went from %d to %d.", list(l.Units), quote(l.Gate), l.Before, l.After))
	}
	if len(losses) > most {
		notes = append(notes, "Fewer tests run after "+text.Count(len(losses)-most, "more landing")+"; `status --json` lists them.")
	}
	return notes
}

func landedOnRerun(r *state.Run) (units []string) {
	for _, u := range r.Units {
		if r.LandedOnRerun(u) {
			units = append(units, u.ID)
		}
	}
	return units
}

// FlakeStatus is the part of a Status about flakes.
type FlakeStatus struct {
	Gates []string `json:"gates,omitempty"`
	Tests []string `json:"tests,omitempty"`
	// Units are those that landed on a rerun.
	Units []string `json:"units,omitempty"`
	// Colliding is the gate because of which gates run one at a time.
	Colliding string `json:"colliding,omitempty"`
}

func newFlakeStatus(r *state.Run) *FlakeStatus {
	if len(r.Flaky) == 0 {
		return nil
	}
	return &FlakeStatus{Gates: r.Flaky, Tests: r.FlakyTests, Units: landedOnRerun(r), Colliding: r.Colliding}
}
