package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/merge"
)

// noteMerged marks the units that a new base has, when the branch has got there without us.
func (s *Session) noteMerged(ctx context.Context, oldBase string) error {
	r, y := s.Run, s.env.syncer
	if y == nil || r.Sync != nil || oldBase == r.Base || y.begins && s.Setup.Head == r.Tip {
		return nil
	}
	if _, err := s.Setup.Repo.Resolve(ctx, r.Tip); err != nil || r.Tip == "" {
		return nil // git has pruned it, and only trailers can tell
	}
	found, err := y.survey(ctx, r, r.Base, nil, r.Tip)
	if errors.Is(err, errUnrelated) {
		return nil // only trailers can tell
	} else if len(found.merged) > 0 {
		s.record(state.Event{Merged: found.merged})
	}
	return err
}

// beginSync opens a sync, or moves the open one to a newer base.
func (s *Session) beginSync(ctx context.Context) error {
	r, y := s.Run, s.env.syncer
	if y == nil || !y.begins {
		return nil
	}
	sync, left := state.Sync{Onto: r.Base, Name: y.name, From: r.Tip}, []string{y.former}
	var carried []state.Pick
	if open := r.Sync; open != nil {
		sync.From, sync.SentBack, left = open.From, open.SentBack, []string{open.Onto}
		carried = slices.DeleteFunc(slices.Clone(open.Picks), func(p state.Pick) bool {
			return !p.Waits() && (p.State != state.PickSentBack || r.Unit(p.Unit) == nil || r.Unit(p.Unit).State.Done())
		})
	}
	var err error
	if sync.OldBase, err = s.Setup.Repo.MergeBase(ctx, sync.From, sync.Onto); err != nil {
		return err
	}
	found, err := y.survey(ctx, r, sync.Onto, carried, r.Tip, left...)
	if err != nil {
		return err
	}
	sync.Picks = found.picks
	_, trial, err := y.try(ctx, sync.Onto, sync.Picks, waiting(sync.Picks))
	if err != nil {
		return err
	}
	conflicting, hopeless := sched.Foresee(sync.Picks, trial)
	if hopeless != nil {
		return errors.New(sched.OwnCommitRefused(r, sync.Name, sync.Picks[hopeless.Index], *hopeless))
	}
	events := sched.BeginSync(r, sync)
	events[0].Merged = found.merged
	s.record(slices.Concat(events, found.ended)...)
	s.Warnings = append(s.Warnings, found.warnings...)
	s.note(describeSync(r, found, conflicting))
	return nil
}

// waiting returns the places of the picks that are still to be replayed.
func waiting(picks []state.Pick) (places []int) {
	for i, p := range picks {
		if p.Waits() {
			places = append(places, i)
		}
	}
	return places
}

func describeSync(r *state.Run, found survey, conflicting []string) string {
	units, people := map[string]bool{}, 0
	for _, p := range found.picks {
		if p.Unit == "" {
			people++
		} else {
			units[p.Unit] = true
		}
	}
	message := fmt.Sprintf("Sync of %s onto %s (%.10s):", r.Branch, r.Sync.Name, r.Sync.Onto)
	for _, line := range []struct {
		n          int
		noun, what string
	}{
		{len(slices.DeleteFunc(r.In(state.Landed), func(u *state.Unit) bool { return !u.Merged })), "unit", "already merged"},
		{len(units) - len(conflicting), "unit", "to replay"},
		{len(conflicting), "unit", "in conflict, for the agent: " + text.List(conflicting)},
		{len(found.ended), "unit", "deleted or reverted there"},
		{people, "other commit", "to keep"},
		{found.cancelled, "commit", "to drop, reverts and what they undo"},
	} {
		if line.n > 0 {
			message += fmt.Sprintf("\n  %s %s", text.Count(line.n, line.noun), line.what)
		}
	}
	return message
}

// startReplay has the merger put picks on the staging commit.
func (l *loop) startReplay(places []int) {
	r := l.Run
	sync, batch := *r.Sync, l.newBatch(r.Sync.Picks[places[0]].Unit)
	sync.Picks = slices.Clone(sync.Picks)
	placeOf := map[string]int{}
	for _, i := range places {
		offer := l.offerAgain(i)
		placeOf[offer.Request.Unit], batch.Offers = i, append(batch.Offers, offer)
	}
	batch.OnLanded = func(landings []merge.Landing, passed []string) {
		l.post(func() {
			l.noteFindings(landings[len(landings)-1].Commit)
			for _, landing := range landings {
				l.record(state.Event{Picked: &state.Picked{Index: placeOf[landing.Unit], State: state.PickReplayed, Commit: landing.Commit}, Tip: landing.Commit})
			}
			l.markPassed(passed)
			// People's commits are not gated one by one, since they need not each be green.
			l.world.NeedsBaseline = sync.Picks[places[0]].Unit == ""
		})
	}
	l.onMerger("replaying "+text.Count(len(places), "commit"), func(ctx context.Context) (func(), error) {
		replay, err := l.env.syncer.replay(ctx, batch, sync.Picks, places)
		return func() {
			events, pause := sched.AfterReplay(r, replay)
			l.record(events...)
			l.stopLanding(pause)
			l.watch.stale = l.watch.stale || len(replay.Refused) > 0 // a story that is sent back loses its mark
		}, err
	})
}

// offerAgain offers the pick at a place. A person's commit goes by its id, and has no checks.
func (l *loop) offerAgain(place int) Offer {
	picks := l.Run.Sync.Picks
	offer := Offer{Original: picks[place].Commit, Unchecked: picks[place].Unit == ""}
	if offer.Unchecked {
		offer.Request.Unit = offer.Original
		return offer
	}
	u := *l.Run.Unit(picks[place].Unit)
	if u.Last() == nil { // it is known only from its trailers
		u.History = []state.Attempt{{Begin: state.Begin{Key: "sync"}}}
	}
	offer.Request = l.request(&u)
	for i := range offer.Request.Checks.Ratchets {
		// As when it first landed, it may raise findings in the files of those that come after it.
		for _, later := range picks[place+1:] {
			if ratchet, other := &offer.Request.Checks.Ratchets[i], l.Run.Unit(later.Unit); len(ratchet.Clean) > 0 && later.Waits() && other != nil && other.ID != u.ID {
				ratchet.Tolerated = append(ratchet.Tolerated, other.Files...)
			}
		}
	}
	return offer
}

// startMove ends the sync by moving the branch, unless people have added commits to that meanwhile.
func (l *loop) startMove() {
	r, y := l.Run, l.env.syncer
	if l.work.Err() != nil {
		return // the journal may not have the staging commit
	}
	name := r.Sync.Name
	kept := fmt.Sprintf("%sbefore-sync-%d", l.Setup.Refs(), r.Syncs+1)
	tip, err := y.move(l.ctx, r, kept)
	switch l.again = true; {
	case errors.Is(err, merge.ErrMoved): // the next step looks again
	case err != nil:
		l.stopLanding(sched.OnError(err))
	case tip == r.Tip:
		l.record(state.Event{Synced: true})
		l.note(fmt.Sprintf("%s is now on %s. Its old tip is kept as %s.", r.Branch, name, kept))
		l.watch.stale, l.followed = true, ""
	default:
		if err := l.extendSync(l.ctx, tip); err != nil {
			l.stopLanding(sched.OnError(err))
		}
	}
}

// extendSync adds the commits that the branch has got, up to tip, since the sync began.
func (s *Session) extendSync(ctx context.Context, tip string) error {
	r := s.Run
	if r.Sync == nil || r.Sync.From == tip {
		return nil
	}
	sync := *r.Sync
	found, err := s.env.syncer.survey(ctx, r, sync.Onto, nil, tip, sync.From, r.Tip)
	if err != nil {
		return err
	}
	sync.From, sync.Picks = tip, slices.Concat(sync.Picks, found.picks)
	s.record(state.Event{Sync: &sync})
	s.Warnings = append(s.Warnings, found.warnings...)
	s.note(fmt.Sprintf("%s got %s during the sync, to be kept too.", r.Branch, text.Count(len(found.picks), "commit")))
	return nil
}
