package ship

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/ship/forge"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/shard"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

const foreignNote = "somebody else's commit is on its branch, so we no longer update it"

// advanceAll takes each shard as far as it can go, and then joins those that stay red.
func (p *splitter) advanceAll(ctx context.Context) error {
	if err := p.save(); err != nil {
		return err
	}
	done := map[*state.Shard]bool{}
	for again := true; again; {
		again = false
		contents, blockers := shard.Contents(p.Split.Shards, p.changes), shard.Blockers(p.Split.Shards, p.changes)
		for _, s := range p.Split.Shards {
			switch blocker := blockers[s]; {
			case s.State == state.ShardClosed && len(s.Changes) > 0:
				s.Reason = "its changes are not proposed again unless you reopen it"
			case !shard.Live(s), done[s]:
			case blocker != nil:
				s.Reason, p.stuck[s] = waitsFor(s, blocker), !shard.Live(blocker)
			case s.State == state.ShardWaiting && p.countOpen() >= p.Split.MaxOpen:
				s.Reason = fmt.Sprintf("--max-open %d is reached", p.Split.MaxOpen)
			default:
				if err := p.advance(ctx, s, contents[s]); err != nil {
					return errors.Join(err, p.save())
				}
				// One that turns out to have merged may have held others up.
				done[s], again = true, again || s.State == state.ShardMerged
			}
		}
		if parts := shard.ToJoin(p.Split.Shards, p.red, blockers); !again && len(parts) > 0 {
			joined := p.assigner.Join(parts, p.changes)
			p.Note(fmt.Sprintf("%s cannot pass alone, and no open request can change that, so they are joined in %s.", text.Count(len(parts), "shard"), joined.Branch))
			again = true
		}
	}
	return p.save()
}

// advance gates, pushes and proposes a shard, unless its request has the same changes already.
func (p *splitter) advance(ctx context.Context, s *state.Shard, changes []shard.Change) error {
	stop := func(format string, args ...any) error {
		s.Reason, p.stuck[s] = fmt.Sprintf(format, args...), true
		return nil
	}
	s.Reason = ""
	tip, err := p.pusher.Tip(ctx, s.Branch)
	if err != nil {
		return err
	}
	built, err := p.build(ctx, changes)
	if err != nil {
		return err
	}
	// Whether the remote has it is asked of the tip that we pushed, even if somebody has added to that.
	ours, foreign := s.Pushed.Commit, tip.Commit != "" && !tip.Ours
	if tip.Ours {
		ours = tip.Commit
	}
	current := false
	if ours != "" && tip.Commit != "" && len(built.conflicts) == 0 {
		if current, err = p.mergesTo(ctx, ours, built.tree); err != nil {
			return err
		}
	}
	switch {
	case foreign && current:
		s.Reason = foreignNote
		return nil
	case foreign:
		return stop("%s; what it lacks gets a new shard once it has merged", foreignNote)
	case len(built.conflicts) > 0:
		return stop("it conflicts with %s in %s; pull that, and run `%s`", text.Name(p.Split.Base), text.List(built.conflicts), view.Command(p.Run, "sync"))
	case len(built.commits) == 0 && s.State == state.ShardOpen:
		return stop("nothing is left of it, since its changes are reverted or on %s already; close it", text.Name(p.Split.Base))
	case len(built.commits) == 0:
		s.State, s.Reason = state.ShardMerged, text.Name(p.Split.Base)+" had its changes already"
		return nil
	case current:
		s.Pushed = state.ShardVersion{Commit: ours, Units: s.Units, Changes: s.Changes}
	default:
		if err := p.try(ctx, s, changes, built); err != nil {
			return err
		}
		if p.red[s] = s.Trial.Failure != ""; p.red[s] {
			s.Reason = "it is red by itself: " + s.Trial.Failure
			return nil
		}
		if err := p.pusher.Push(ctx, s.Branch, s.Trial.Commit); errors.Is(err, forge.ErrForeign) {
			return stop("%s", foreignNote)
		} else if err != nil {
			return err
		}
		s.Pushed = s.Trial.ShardVersion
		p.Note("Pushed " + s.Branch)
	}
	return p.propose(ctx, s, changes)
}

// propose opens a shard's request, or updates it. A body that a person has edited stays until ours changes.
func (p *splitter) propose(ctx context.Context, s *state.Shard, changes []shard.Change) error {
	request, err := p.describe(ctx, s, changes)
	if err != nil {
		return err
	}
	body := text.Hash(request.Body)
	if s.State == state.ShardOpen && body == s.Body {
		request.Body = p.found[s].Body
	}
	found, err := p.client.Publish(ctx, request, p.found[s])
	if errors.Is(err, forge.ErrRateLimited) {
		return fmt.Errorf("%s is pushed, but %w", s.Branch, err)
	} else if err != nil {
		return fmt.Errorf("%s is pushed, but %w\nOnce that is put right, repeat this command", s.Branch, err)
	}
	s.State, s.URL, s.Body = state.ShardOpen, found.URL, body
	return p.save()
}
