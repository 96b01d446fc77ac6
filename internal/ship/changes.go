package ship

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/shard"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// readChanges lists what the run's branch has and the base lacks. Like a rebase, it leaves out merges and empty commits.
func (p *splitter) readChanges(ctx context.Context) (changes []shard.Change, err error) {
	if fork, err := p.Repo.MergeBase(ctx, p.Tip, p.base); err != nil {
		return nil, err
	} else if fork == "" {
		return nil, fmt.Errorf("%s has no commit in common with %s; name the branch to merge into with --base", p.Run.Branch, text.Name(p.Split.Base))
	}
	h, err := history.Read(ctx, p.Repo, p.Run.ID, p.base, p.Tip)
	if err != nil {
		return nil, err
	}
	nodes, err := p.Repo.Range(ctx, p.Tip, p.base)
	if err != nil {
		return nil, err
	}
	keys, commits := map[string]string{}, map[string]history.Commit{}
	for _, c := range h.Commits {
		commits[c.ID] = c
	}
	for _, node := range nodes {
		if len(node.Parents) != 1 {
			continue
		}
		logged := commits[node.ID]
		author, err := p.Repo.Author(ctx, node.ID)
		if err != nil {
			return nil, err
		}
		diff, err := p.Repo.Changes(ctx, node.Parents[0], node.ID)
		if err != nil {
			return nil, err
		}
		c := shard.Change{Key: text.Hash(author, strings.TrimSpace(logged.Message)), Commit: logged.ID, Units: logged.Units, Paths: git.Paths(diff), Cancelled: logged.Cancelled}
		keys[logged.ID] = c.Key
		for _, id := range logged.Undoes {
			c.Undoes = append(c.Undoes, keys[id])
		}
		c.Revert = len(c.Undoes) > 0 || len(c.Units) > 0 && !slices.ContainsFunc(logged.Marks, func(m history.Mark) bool { return m.Kind != history.Revert })
		for _, u := range p.units(c.Units) {
			if isStep(u) && slices.Contains(logged.Marks, history.Mark{Unit: u.ID, Kind: history.Landing}) {
				c.Step = u.Kind
			}
			if !isStep(u) {
				c.Needs = append(c.Needs, state.IDs(slices.DeleteFunc(slices.Clone(u.Needs()), isStep))...)
			}
		}
		if len(c.Paths) > 0 {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func isStep(u *state.Unit) bool { return u.Kind.IsStep() }

// units leaves out those that are no longer in the plan.
func (p *splitter) units(ids []string) (units []*state.Unit) {
	for _, id := range ids {
		if u := p.Run.Unit(id); u != nil {
			units = append(units, u)
		}
	}
	return units
}
