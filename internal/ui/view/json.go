package view

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Status is the public JSON of `status` and --dry-run. Fields may be added, and none changed.
type Status struct {
	Branch      string             `json:"branch"`
	Run         string             `json:"run"`
	State       state.RunState     `json:"state"`
	PauseReason *state.PauseReason `json:"pause_reason"`
	PauseDetail string             `json:"pause_detail,omitempty"`
	CostUSD     *float64           `json:"cost_usd"`
	tokens
	Forecast *state.Forecast `json:"forecast,omitempty"`
	Wait     state.Wait      `json:"wait,omitzero"`
	Idle     Idle            `json:"idle,omitzero"`
	Windows  []worker.Window `json:"windows,omitempty"`
	Behind   *Behind         `json:"behind,omitempty"`
	// Warning says why edits to the source are not being taken up.
	Warning string `json:"warning,omitempty"`
	// Verifications are those in flight.
	Verifications []VerificationStatus `json:"verifications,omitempty"`
	// Rungs counts the landed units by who finished them.
	Rungs map[string]int `json:"rungs,omitempty"`
	// Settings are given by --dry-run only.
	Settings []Setting     `json:"settings,omitempty"`
	Loop     *LoopStatus   `json:"loop,omitempty"`
	Causes   []CauseStatus `json:"causes,omitempty"`
	// Findings has an entry for each ratchet.
	Findings []FindingsStatus `json:"findings,omitempty"`
	// Unchecked are the files that were broken without any gate failing.
	Unchecked []string     `json:"unchecked"`
	Flaky     *FlakeStatus `json:"flaky,omitempty"`
	// LostTests are the landings since which a gate runs fewer tests.
	LostTests []state.Loss     `json:"lost_tests,omitempty"`
	Decisions []DecisionStatus `json:"decisions,omitempty"`
	// Shards are given by `status` only.
	Shards []ShardStatus `json:"shards,omitempty"`
	Units  []UnitStatus  `json:"units"`
}

// CauseStatus is one group of failed units.
type CauseStatus struct {
	Name    string `json:"name"`
	Number  int    `json:"number"`
	Count   int    `json:"count"`
	Gate    string `json:"gate,omitempty"`
	Summary string `json:"summary"`
	Example string `json:"example"`
}

// UnitStatus is one unit of a Status.
type UnitStatus struct {
	ID        string          `json:"id"`
	Title     string          `json:"title,omitempty"`
	State     state.UnitState `json:"state"`
	Files     []string        `json:"files,omitempty"`
	DependsOn []string        `json:"depends_on"`
	Follows   []string        `json:"follows,omitempty"`
	Attempts  int             `json:"attempts"`
	Reason    string          `json:"reason"`
	Commit    string          `json:"commit"`
	CostUSD   *float64        `json:"cost_usd"`
	tokens
	Rung string `json:"rung,omitempty"`
	// Machine is the worker of a fleet that made its latest attempt.
	Machine string `json:"machine,omitempty"`
	// Cause is the number of a failed unit's group, and CauseName its name.
	Cause     int    `json:"cause,omitempty"`
	CauseName string `json:"cause_name,omitempty"`
	Hint      string `json:"hint,omitempty"`
	// Notes are what its agents have left for people.
	Notes []string `json:"notes,omitempty"`
	// Question is that of a unit which is asking.
	Question string `json:"question,omitempty"`
	// Merged says that the branch which the run follows has taken its work.
	Merged bool `json:"merged,omitempty"`
	// Landing is the commit of a unit that has work on the branch although it is not landed, as while its Hint is an open Comment.
	Landing  string `json:"landing,omitempty"`
	Comment  bool   `json:"comment,omitempty"`
	Reverted bool   `json:"reverted,omitempty"`
	// Findings are given in a burn-down.
	Findings *UnitFindings `json:"findings,omitempty"`
	// History is given for a unit whose agents reported their usage.
	History []AttemptStatus `json:"history,omitempty"`
}

// AttemptStatus is one agent process of a unit.
type AttemptStatus struct {
	Attempt int            `json:"attempt"`
	Rung    string         `json:"rung"`
	Outcome worker.Outcome `json:"outcome"`
	CostUSD *float64       `json:"cost_usd"`
	tokens
}

type tokens struct {
	InputTokens  int64 `json:"input_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens,omitempty"`
	CachedTokens int64 `json:"cached_tokens,omitempty"`
	Estimated    bool  `json:"cost_estimated,omitempty"`
	Incomplete   bool  `json:"cost_incomplete,omitempty"`
}

func tokensOf(u worker.Usage) tokens {
	return tokens{u.InputTokens, u.OutputTokens, u.CachedTokens, u.Estimated, u.Incomplete}
}

// NewStatus describes r.
func NewStatus(r *state.Run, live Live) Status {
	s := Status{Branch: r.Branch, Run: r.ID, State: r.State, PauseDetail: r.Detail, CostUSD: r.CostUSD, Loop: NewLoopStatus(r, live), Units: make([]UnitStatus, len(r.Units))}
	s.tokens, s.Forecast, s.Wait, s.Windows, s.Rungs = tokensOf(r.Usage), r.Forecast, r.Wait, windows(r, live), rungs(r)
	s.Unchecked, s.Findings = append([]string{}, r.Unchecked()...), Findings(r)
	s.Behind, s.Idle, s.Warning, s.Verifications = live.Behind, live.Idle, live.Warning, verifications(live)
	s.Flaky, s.LostTests = newFlakeStatus(r), r.Losses()
	s.Decisions = Decisions(r)
	if r.State == state.Paused {
		s.PauseReason = new(r.Reason)
	}
	causeOf := map[*state.Unit]Cause{}
	for _, c := range Causes(r) {
		s.Causes = append(s.Causes, CauseStatus{c.Name, c.Number, len(c.Units), c.Gate, c.Summary, c.Example})
		for _, u := range c.Units {
			causeOf[u] = c
		}
	}
	for i, u := range r.Units {
		usage := u.Usage()
		s.Units[i] = UnitStatus{ID: u.ID, Title: u.Title, State: u.State, Files: u.Files, DependsOn: append([]string{}, u.DependsOn...), Follows: r.Named(u.Follows),
			Attempts: u.Attempts, Reason: u.Reason, Commit: u.Commit, CostUSD: usage.CostUSD, tokens: tokensOf(usage), Rung: u.Rung(), Machine: live.Machine(u), Cause: causeOf[u].Number, CauseName: causeOf[u].Name, Hint: u.Hint, Notes: u.Notes}
		if s.Units[i].Comment, s.Units[i].Reverted = u.Commenting, u.Reverted(); u.State != state.Landed {
			s.Units[i].Landing = u.Landing
		}
		s.Units[i].Findings, s.Units[i].Merged = unitFindings(r, u), u.Merged && u.State == state.Landed
		if u.State == state.Asking {
			s.Units[i].Question = u.Question
		}
		for _, a := range u.History {
			if usage != (worker.Usage{}) {
				s.Units[i].History = append(s.Units[i].History, AttemptStatus{a.Number, a.Rung, a.Outcome, a.CostUSD, tokensOf(a.Usage)})
			}
		}
	}
	return s
}

// A Line is one change in the public stream that a run prints with --json.
type Line struct {
	V      int       `json:"v"`
	Time   time.Time `json:"time"`
	Type   string    `json:"type"`
	Unit   string    `json:"unit,omitempty"`
	State  string    `json:"state"`
	Reason string    `json:"reason"`
}

// UnitLine is the line for a unit's change.
func UnitLine(r *state.Run, c state.Change) Line {
	return Line{V: 1, Time: r.Updated, Type: "unit", Unit: c.Unit.ID, State: string(c.State), Reason: c.Reason}
}

// RunLine is the line for the run's present state.
func RunLine(r *state.Run) Line {
	return Line{V: 1, Time: r.Updated, Type: "run", State: string(r.State), Reason: string(r.Reason)}
}
