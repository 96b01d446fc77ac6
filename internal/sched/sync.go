package sched

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// nextInSync is what an open sync does before anything else. ok is false while it waits for units' work.
func nextInSync(r *state.Run, w World) (d Decision, ok bool) {
	if r.Sync == nil || w.Stop != nil {
		return d, false
	}
	picks, settled := nextPicks(r)
	switch {
	case len(picks) == 0 && (!settled || len(r.Running)+len(r.Queue) > 0):
		return d, false
	case w.Merging:
	case len(picks) > 0:
		d.Replay = picks
	case w.NeedsBaseline:
		d.Baseline = true
	default:
		d.MoveBranch = true
	}
	return d, true
}

// missing is the work that the staging commit lacks so far, which later picks may rest on.
type missing struct{ units, paths map[string]bool }

func newMissing() missing { return missing{map[string]bool{}, map[string]bool{}} }

func (m missing) add(p state.Pick) {
	m.units[p.Unit] = true
	for _, path := range p.Paths {
		m.paths[path] = true
	}
}

func (m missing) holdsUp(r *state.Run, p state.Pick) bool {
	u := r.Unit(p.Unit)
	return m.units[p.Unit] || slices.ContainsFunc(p.Paths, func(path string) bool { return m.paths[path] }) ||
		u != nil && slices.ContainsFunc(u.Needs(), func(need *state.Unit) bool { return m.units[need.ID] })
}

// isOut reports whether an agent has yet to finish with the pick.
func isOut(r *state.Run, p state.Pick) bool {
	u := r.Unit(p.Unit)
	return p.State == state.PickSentBack && u != nil && !u.State.Done() && !u.State.Stuck()
}

// hasFailed reports whether the pick was sent back in vain.
func hasFailed(r *state.Run, p state.Pick) bool {
	return p.State == state.PickSentBack && r.Unit(p.Unit) != nil && r.Unit(p.Unit).State.Stuck()
}

// nextPicks returns the places of the picks to replay together, and whether nothing is left to wait for.
// A person's commit keeps its place among all others. Between two of those, a unit's
// commit passes work that is missing, unless it needs that or changes the same files.
func nextPicks(r *state.Run) (batch []int, settled bool) {
	picks, lacks, taken := r.Sync.Picks, newMissing(), map[string]bool{}
	oldestOut, settled := r.Sync.SentBack+1, true
	for i, p := range picks {
		switch {
		case hasFailed(r, p):
			lacks.units[p.Unit] = true
		case isOut(r, p):
			lacks.add(p)
			oldestOut, settled = min(oldestOut, p.Turn), false
		case !p.Waits():
		case len(batch) > 0 && (p.Unit == "") != (picks[batch[0]].Unit == ""), p.Unit == "" && !settled:
			return batch, false
		case p.Unit != "" && (taken[p.Unit] || lacks.holdsUp(r, p) || p.State == state.PickDeferred && oldestOut <= p.Turn):
			lacks.add(p)
			settled = false
		default:
			batch, taken[p.Unit] = append(batch, i), true
		}
	}
	return batch, settled && len(batch) == 0
}

// DropUnwanted settles the picks whose units were given up, or have left the plan, during the sync.
func DropUnwanted(r *state.Run) (events []state.Event) {
	for i, p := range r.Sync.Picks {
		if u := r.Unit(p.Unit); p.Unit != "" && p.Waits() && (u == nil || u.State == state.Abandoned) {
			events = append(events, state.Event{Picked: &state.Picked{Index: i, State: state.PickDropped}})
		}
	}
	return events
}

// A Replay is what became of the picks that the merger did not put on the staging commit, by their places.
type Replay struct {
	Empty []int
	// Refused are in order.
	Refused []Refused
	RedTip  *worker.Failure
}

// A Refused pick has Conflicts, or else a Rejection.
type Refused struct {
	Index     int
	Conflicts []string
	Rejection Rejection
}

// AfterReplay settles the empty picks and sends the refused ones back to their units. A person's commit stops the sync.
func AfterReplay(r *state.Run, replay Replay) (events []state.Event, pause *state.Stop) {
	s := r.Sync
	if replay.RedTip != nil {
		pause = redTip(r, *replay.RedTip)
	}
	for _, i := range replay.Empty {
		p := s.Picks[i]
		merged := p.Follows == "" || !slices.ContainsFunc(s.Picks[:i], func(earlier state.Pick) bool { return earlier.Unit == p.Unit && earlier.State != state.PickEmpty })
		events = append(events, state.Event{Picked: &state.Picked{Index: i, State: state.PickEmpty, Commit: cmp.Or(p.Follows, s.Onto), Merged: merged}})
	}
	lacks, sent := newMissing(), s.SentBack
	for _, refused := range replay.Refused {
		p := s.Picks[refused.Index]
		switch {
		case p.Unit == "":
			return events, paused(state.PauseSync, OwnCommitRefused(r, s.Name, p, refused))
		case r.Unit(p.Unit) == nil || lacks.holdsUp(r, p):
		case len(refused.Conflicts) == 0 && p.State == state.PickOpen && slices.ContainsFunc(s.Picks[:refused.Index], func(earlier state.Pick) bool { return isOut(r, earlier) }):
			events = append(events, state.Event{Picked: &state.Picked{Index: refused.Index, State: state.PickDeferred}})
		default:
			sent++
			events = append(events, sendBack(r, refused, sent == manyUnits+1))
		}
		lacks.add(p)
	}
	return events, pause
}

// sendBack has a unit start from its old commit, with all its attempts.
func sendBack(r *state.Run, refused Refused, rearm bool) state.Event {
	p := r.Sync.Picks[refused.Index]
	u := r.Unit(p.Unit)
	// A story counts as done again until our mark is out of the PRD.
	m := state.Move{Unit: u.ID, To: state.Pending, Renew: true, Prior: p.Commit, Redo: p.Follows != "" || u.Kind == state.Story, Comment: p.Follows != "" && u.Commented != ""}
	if len(refused.Conflicts) > 0 {
		m.Reason, m.Cause = fmt.Sprintf("conflicts with %s in %s", r.Sync.Name, text.List(refused.Conflicts)), state.CauseConflict
	} else {
		m.Failure, m.Free, m.Reason = &refused.Rejection.Failure, true, refused.Rejection.Failure.Reason
		refused.Rejection.bequeath(&m)
	}
	return state.Event{Move: &m, Shifted: &state.Landing{Unit: p.Unit, Commit: p.Follows}, Picked: &state.Picked{Index: refused.Index, State: state.PickSentBack, Rearm: rearm}}
}

// OwnCommitRefused says that a person's commit cannot go on the ref onto, and what they can do.
func OwnCommitRefused(r *state.Run, onto string, p state.Pick, refused Refused) string {
	why := refused.Rejection.Failure.Reason
	if len(refused.Conflicts) > 0 {
		why = "it conflicts in " + text.List(refused.Conflicts)
	}
	return fmt.Sprintf("commit %.10s (%s) is no unit's, and cannot be replayed onto %s: %s. %s has not moved.\n"+
		"Take that commit off the branch, or rebase it yourself with `git rebase %[3]s %[5]s`; then run `ralph-fanout sync` again.", p.Commit, p.Subject, onto, why, r.Branch)
}

// Foresee returns, from a trial of all picks, the units that will need an agent, and the first
// commit of a person's whose conflict no unit's work can cure.
func Foresee(picks []state.Pick, trial Replay) (units []string, hopeless *Refused) {
	lacks := newMissing()
	for _, refused := range trial.Refused {
		p := picks[refused.Index]
		switch {
		case p.Unit == "" && slices.ContainsFunc(refused.Conflicts, func(path string) bool { return !lacks.paths[path] }) &&
			!slices.ContainsFunc(p.Paths, func(path string) bool { return lacks.paths[path] }):
			return units, &refused
		case p.Unit != "" && !lacks.units[p.Unit]:
			units = append(units, p.Unit)
		}
		lacks.add(p)
	}
	return units, nil
}

// BeginSync opens s. Work that is queued was gated on the old base, and is gated again once the branch has moved.
func BeginSync(r *state.Run, s state.Sync) []state.Event {
	events := []state.Event{{Sync: &s, Tip: s.Onto}}
	for _, u := range r.Queue {
		events = append(events, state.Event{Move: &state.Move{Unit: u.ID, To: state.Pending, Reason: "waits for the sync"}})
	}
	return events
}

// syncPause is how a run ends whose sync cannot go on.
func syncPause(r *state.Run) *state.Stop {
	var failed []string
	for _, p := range r.Sync.Picks {
		if hasFailed(r, p) {
			failed = append(failed, p.Unit)
		}
	}
	if len(failed) == 0 {
		return paused(state.PauseSync, "The sync onto "+r.Sync.Name+" waits for units that cannot start.")
	}
	return paused(state.PauseSync, fmt.Sprintf("%s failed on %s, and later commits need that work. Retry it, land it by hand or skip it.", text.List(failed), r.Sync.Name))
}
