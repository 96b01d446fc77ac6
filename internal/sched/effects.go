package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// WithEffects returns e with what it means for the run's counts and memory, ready to be journalled and folded.
func WithEffects(r *state.Run, e state.Event) state.Event {
	// What passed on commits that the branch has lost says nothing of those that are left.
	fx := &state.Effects{ForgetGreen: e.Reset || e.Move != nil && e.Move.Cause == state.CauseDropped}
	if s := e.Start; s != nil {
		fx.ForgetCanaries = s.Canary != nil && s.Canary.Landed == 0
		fx.ForgetColliding = triesSideBySide(r, *s)
		for _, p := range r.Proofs {
			// New canaries follow a fix, which may have been to a gate's script.
			if s.Approach.Gates != r.Start.Approach.Gates || s.Canary != nil && p.Result == state.ProofGreen {
				fx.Reprove = append(fx.Reprove, p.File)
			}
		}
	}
	if e.Recheck != nil {
		fx.ForgetCanaries = e.Recheck.Canary != nil
	}
	if b := e.Begin; b != nil && r.Unit(b.Unit) != nil {
		fx.CountStart = b.Role == state.ByAgent && !r.Unit(b.Unit).AgentDone
	}
	if e.End != nil {
		fx.RefundStart = slices.Contains([]worker.Outcome{worker.Skipped, worker.Refused, worker.Limited, worker.Throttled, worker.Overage}, e.End.Result.Outcome)
	}
	if m := e.Move; m != nil && r.Unit(m.Unit) != nil {
		u, dropped := r.Unit(m.Unit), m.Cause == state.CauseDropped
		fx.Tally, fx.ForgetLanding = tally(u, m.To), dropped
		// After one failure the codemod has had its turn, until the unit starts afresh.
		fx.Escalated = (u.Escalated || m.Failure != nil) && (!m.Fresh || !m.Renew)
		fx.FalseMark = dropped && m.Redo || u.FalseMark && m.To != state.Landed
		fx.CommentApplied = u.Commenting && m.To == state.Landed && m.Cause != state.CauseUncommented
		if m.Cause == state.CauseReverted {
			fx.ForgetLanding, fx.FalseMark = true, u.Kind == state.Story
		}
		if m.Cause == state.CauseUncommented {
			fx.Tally = ""
		}
	}
	if h := e.Hint; h != nil {
		for _, id := range h.Units {
			// Work that only waited for its gates has not seen the hint.
			if u := r.Unit(id); u != nil && u.AgentDone && u.State != state.Queued && u.Hint != h.Text {
				fx.Rework = append(fx.Rework, id)
			}
		}
	}
	if s := e.Shifted; s != nil && r.Unit(s.Unit) != nil {
		fx.FalseMark = r.Unit(s.Unit).Kind == state.Story && s.Commit == ""
	}
	e.Effects = fx
	return e
}

// tally is what a move counts as for the canary and the breaker, which judge the prompt.
// Work by hand, a migration's first and last steps and a codemod with nothing to do say nothing about it.
func tally(u *state.Unit, to state.UnitState) state.UnitState {
	counts := to == state.Landed || to == state.Failed || to == state.Asking || to == state.Unchanged && u.Role() != state.ByCodemod
	if !counts || to == u.State || u.Kind.IsStep() || u.Role() == state.ByHand {
		return ""
	}
	return to
}
