package run

import (
	"fmt"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

func (h *host) progressPath() string { return filepath.Join(h.setup.Repo.Root, h.setup.Progress) }

func (h *host) WriteProgress(changes []state.Change) error {
	var entries []ralph.Entry
	for _, c := range changes {
		if c.Cause == state.CauseAnswered {
			entries = append(entries, h.latestDecision(c.Unit))
		}
		if e, ok := h.entry(c.Unit); ok && c.State == c.Unit.State {
			entries = append(entries, e)
		}
	}
	return ralph.Append(h.progressPath(), entries)
}

// RepairProgress appends the entries that earlier processes journalled and did not get to write.
func (h *host) RepairProgress() error {
	var entries []ralph.Entry
	for _, u := range h.run.Units {
		if e, ok := h.entry(u); ok && u.Since.After(h.run.Settled) {
			entries = append(entries, e)
		}
	}
	for _, d := range h.run.Decisions {
		if d.Time.After(h.run.Settled) {
			entries = append(entries, decisionEntry(d))
		}
	}
	missing, err := ralph.Missing(h.progressPath(), entries)
	if err != nil {
		return err
	}
	return ralph.Append(h.progressPath(), missing)
}

// latestDecision is the entry for the answer that u last got.
func (h *host) latestDecision(u *state.Unit) (e ralph.Entry) {
	for _, d := range h.run.Decisions {
		if d.Unit == u.ID {
			e = decisionEntry(d)
		}
	}
	return e
}

func decisionEntry(d state.Decision) ralph.Entry {
	return ralph.Entry{Time: d.Time, Unit: d.Unit, Bullets: []string{"ANSWERED: " + d.Question, "Decision: " + secret.Mask(d.Text)}}
}

// entry is what progress.txt says of a unit in its present state, if anything.
func (h *host) entry(u *state.Unit) (ralph.Entry, bool) {
	e := ralph.Entry{Time: u.Since, Unit: u.ID, Notes: u.Notes, Learnings: u.Learnings}
	switch {
	case u.State == state.Failed:
		e.Bullets = []string{
			fmt.Sprintf("FAILED after %s: %s", text.Count(u.Attempts, "attempt"), u.Reason),
			"Log: " + h.setup.Store.Logs(h.run.ID).Log(u.Last().Key),
			"Retry: " + view.Command(h.run, "retry", u.ID),
		}
		if earlier := view.EarlierWork(u); earlier != "" {
			e.Bullets[0] += "; " + earlier
		}
		e.Output = finding.Brief(u.Failure.Output, 20, 2000)
	case u.State == state.Asking:
		e.Bullets, e.Learnings = []string{"QUESTION: " + u.Question, "Answer it: " + view.AnswerCommand(h.run, u)}, nil
	case u.Reverted() && u.Kind != state.Files:
		e.Bullets, e.Notes, e.Learnings = []string{u.Title, "No longer on " + h.run.Branch + ": " + u.Reason}, nil, nil
	case u.State == state.Landed && u.Kind != state.Files:
		e.Bullets = []string{u.Title, "Landed on " + h.run.Branch + " as " + u.Commit[:10]}
		if len(u.Paths) > 0 {
			e.Bullets = append(e.Bullets, "Files changed: "+text.List(u.Paths))
		}
	case u.State == state.Landed && len(u.Learnings)+len(u.Notes) > 0:
		e.Bullets = []string{"Landed on " + h.run.Branch}
	case u.State == state.Unchanged && len(u.Learnings)+len(u.Notes) > 0:
		e.Bullets = []string{"Left unchanged"}
	default:
		return e, false
	}
	return e, true
}
