package web

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// The bounds on what every change of the remarks sends again.
const (
	maxEntries = 100
	maxNames   = 10
	maxFiles   = 5
	maxPoints  = 200
)

// remarks are what the page says of the run as a whole. They seldom change.
type remarks struct {
	// Chain holds the indexes of a PRD's longest chain.
	Chain []int `json:"chain,omitempty"`
	// Questions are some of the Open ones, and then of the Answered, latest first.
	Questions []question `json:"questions,omitempty"`
	Open      int        `json:"open"`
	Answered  int        `json:"answered"`
	Notes     []note     `json:"notes,omitempty"`
	NoteCount int        `json:"noteCount"`
	// Gates are sentences about unchecked files, flakes and lost tests.
	Gates    []string   `json:"gates,omitempty"`
	Findings []findings `json:"findings,omitempty"`
}

// A question has an Answer, or the Command that gives one.
type question struct {
	Unit    string `json:"unit"`
	Text    string `json:"text"`
	Answer  string `json:"answer,omitempty"`
	Command string `json:"command,omitempty"`
}

// A note names some of the Count units that left it.
type note struct {
	Text  string   `json:"text"`
	Units []string `json:"units"`
	Count int      `json:"count"`
}

// findings are one ratchet's. Left are the worst of the Files that have any.
type findings struct {
	Command string      `json:"command"`
	Before  int         `json:"before"`
	Now     int         `json:"now"`
	History []point     `json:"history"`
	Left    []fileCount `json:"left"`
	Files   int         `json:"files"`
}

type point struct {
	Time  int64 `json:"time"`
	Count int   `json:"count"`
}

type fileCount struct {
	File  string `json:"file"`
	Count int    `json:"count"`
}

func first[T any](n int, all []T) []T { return all[:min(n, len(all))] }

func (f *feed) newRemarks() *remarks {
	r, notes := f.run, view.Notes(f.run)
	all := &remarks{Chain: f.chain(), Open: len(r.Asking), Answered: len(r.Decisions), NoteCount: len(notes), Gates: gateRemarks(r)}
	for _, u := range first(maxEntries, r.Asking) {
		all.Questions = append(all.Questions, question{Unit: text.Name(u.ID), Text: text.Line(u.Question), Command: view.AnswerCommand(r, u)})
	}
	for _, d := range slices.Backward(r.Decisions[max(0, len(r.Decisions)-maxEntries):]) {
		all.Questions = append(all.Questions, question{Unit: text.Name(d.Unit), Text: text.Line(d.Question), Answer: text.Line(d.Text)})
	}
	for _, n := range first(maxEntries, notes) {
		shown := note{Text: text.Line(n.Text), Count: len(n.Units)}
		for _, id := range first(maxNames, n.Units) {
			shown.Units = append(shown.Units, text.Name(id))
		}
		all.Notes = append(all.Notes, shown)
	}
	for _, status := range view.Findings(r) {
		all.Findings = append(all.Findings, newFindings(status))
	}
	return all
}

// chain is the one that --dry-run showed before the run began, so it has no story that was done already.
func (f *feed) chain() (indexes []int) {
	if f.run.Start.Source.Command != "run" {
		return nil
	}
	var stories []planner.Unit
	for _, u := range f.run.Units {
		if !u.State.Done() || len(u.History) > 0 {
			stories = append(stories, planner.Unit{ID: u.ID, DependsOn: u.DependsOn, After: u.After, Priority: u.Rank})
		}
	}
	if chain := sched.Forecast(stories, 1).Chain; len(chain) > 1 {
		for _, id := range chain {
			indexes = append(indexes, f.index[f.run.Unit(id)])
		}
	}
	return indexes
}

func gateRemarks(r *state.Run) (lines []string) {
	quote := func(s string) string { return "`" + text.Head(text.Line(s), 200) + "`" }
	for _, file := range r.Unchecked() {
		lines = append(lines, view.Unchecked(quote(text.Name(file))))
	}
	if len(lines) > 0 {
		lines = append(lines, "The "+view.UncheckedCauses+".")
	}
	return append(lines, view.GateNotes(r, quote, maxNames)...)
}

func newFindings(status view.FindingsStatus) findings {
	f := findings{Command: text.Line(status.Command), Before: status.Before, Now: status.After, History: []point{}, Left: []fileCount{}, Files: len(status.Left)}
	for _, file := range first(maxFiles, status.Files()) {
		count := fileCount{Count: status.Left[file]}
		if file != "" {
			count.File = text.Name(file)
		}
		f.Left = append(f.Left, count)
	}
	step := 1 + len(status.History)/maxPoints
	for i, total := range status.History {
		if i%step == 0 || i == len(status.History)-1 {
			f.History = append(f.History, point{total.Time.UnixMilli(), total.Count})
		}
	}
	return f
}
