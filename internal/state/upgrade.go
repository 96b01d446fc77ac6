package state

import (
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// upgrade gives a record without Effects the role, causes and effects that it had when it was
// written. These are the rules and messages of the releases that wrote such records, so they
// never change. Today's rules are in sched.WithEffects.
func (r *Run) upgrade(e Event) Event {
	fx := &Effects{ForgetGreen: e.Reset}
	e.Effects = fx
	if s := e.Start; s != nil {
		fx.ForgetCanaries = s.Canary != nil && s.Canary.Landed == 0
		for _, p := range r.Proofs {
			if s.Approach.Gates != r.Start.Approach.Gates || s.Canary != nil && p.Result == ProofGreen {
				fx.Reprove = append(fx.Reprove, p.File)
			}
		}
	}
	if e.Begin != nil {
		if e.Begin.Rung == "codemod" || e.Begin.Rung == "hand" {
			e.Begin.Role = Role(e.Begin.Rung)
		}
		u := r.byID[e.Begin.Unit]
		fx.CountStart = u != nil && !u.AgentDone && e.Begin.Role == ByAgent
	}
	if e.End != nil {
		fx.RefundStart = slices.Contains([]worker.Outcome{"skipped", "refused", "limited", "throttled", "overage"}, e.End.Result.Outcome)
	}
	if e.Move != nil {
		r.upgradeMove(e.Move, fx)
	}
	if e.Hint != nil {
		for _, id := range e.Hint.Units {
			if u := r.byID[id]; u != nil && u.State != Queued && u.Hint != e.Hint.Text {
				fx.Rework = append(fx.Rework, id)
			}
		}
	}
	if e.Shifted != nil {
		u := r.byID[e.Shifted.Unit]
		fx.FalseMark = u != nil && u.Kind == Story && e.Shifted.Commit == ""
	}
	if e.Stop != nil && e.Stop.Reason == PauseError && strings.HasPrefix(e.Stop.Detail, "the disk is full") {
		e.Stop.Cause = CauseDiskFull
	}
	return e
}

func (r *Run) upgradeMove(m *Move, fx *Effects) {
	switch {
	case m.Reason == "no longer on the branch":
		m.Cause, fx.ForgetGreen = CauseDropped, true
	case m.Reason == "marked done in the PRD":
		m.Cause = CauseMarkedDone
	case m.Reason == "interrupted":
		m.Cause = CauseInterrupted
	case strings.HasPrefix(m.Reason, "conflicts with the branch in "):
		m.Cause = CauseConflict
	}
	u := r.byID[m.Unit]
	if u == nil {
		return
	}
	fx.Escalated = (u.Escalated || m.Failure != nil) && (!m.Fresh || !m.Renew)
	fx.ForgetLanding = m.Cause == CauseDropped && m.Fresh && u.State == Landed
	fx.FalseMark = m.Cause == CauseDropped && m.Redo || u.FalseMark && m.To != Landed
	counts := m.To == Landed || m.To == Failed || m.To == Unchanged && u.Role() != ByCodemod
	if counts && u.State != m.To && u.Kind != Before && u.Kind != After && u.Role() != ByHand {
		fx.Tally = m.To
	}
}
