package merge

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/lockfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A stack is candidates rebased onto one another. Height 0 is the tip, and
// height n is the commit of the n-th.
type stack struct {
	tip    string
	layers []layer
}

type layer struct {
	Candidate
	stacked string
}

func (s stack) commit(height int) string {
	if height == 0 {
		return s.tip
	}
	return s.layers[height-1].stacked
}

// gates returns each distinct gate of the layers above from and up to to, the late ones last.
func (s stack) gates(from, to int) []Gate {
	var lists [][]Gate
	for _, l := range s.layers[from:to] {
		lists = append(lists, l.Gates)
	}
	return join(lists...)
}

// through returns the gates of the highest layer up to height that has g, as far as g.
func (s stack) through(g Gate, height int) []Gate {
	for _, l := range slices.Backward(s.layers[:height]) {
		if own := join(l.Gates); slices.Contains(own, g) {
			return own[:slices.Index(own, g)+1]
		}
	}
	return nil
}

// join makes one list of several, with each distinct gate once and the late ones
// last. A gate may use what an earlier one built, so each list keeps its order.
func join(lists ...[]Gate) []Gate {
	var all []Gate
	before := map[string][]Gate{}
	for _, list := range lists {
		for i, g := range list {
			if _, seen := before[g.ID]; !seen {
				all, before[g.ID] = append(all, g), nil
			}
			if i > 0 {
				before[g.ID] = append(before[g.ID], list[i-1])
			}
		}
	}
	var early, late []Gate
	placed := map[string]bool{}
	var place func(Gate)
	place = func(g Gate) {
		if placed[g.ID] {
			return
		}
		placed[g.ID] = true
		for _, earlier := range before[g.ID] {
			place(earlier)
		}
		if g.Late {
			late = append(late, g)
		} else {
			early = append(early, g)
		}
	}
	for _, g := range all {
		place(g)
	}
	return slices.Concat(early, late)
}

// stack rebases the candidates in order, and sets aside those that conflict.
func (q *Queue) stack(ctx context.Context, tip string, candidates []Candidate) (s stack, aside []placement, err error) {
	s.tip = tip
	for _, c := range candidates {
		top := s.commit(len(s.layers))
		placed, err := q.place(ctx, c, top, tip)
		if err != nil {
			return s, nil, err
		}
		if len(placed.conflicts) > 0 || placed.failure != nil {
			aside = append(aside, placed)
			continue
		}
		commit, err := q.write(ctx, git.Commit{Tree: placed.tree, Parent: top, Message: message(c, q.options.Run)})
		if err != nil {
			return s, nil, err
		}
		s.layers = append(s.layers, layer{Candidate: c, stacked: commit})
	}
	return s, aside, nil
}

func (q *Queue) rebase(ctx context.Context, commit, onto string) (lockfile.Rebased, error) {
	return q.rebaseAt(ctx, commit, onto, onto)
}

// rebaseAt merges files with the attributes of the commit tip.
func (q *Queue) rebaseAt(ctx context.Context, commit, onto, tip string) (lockfile.Rebased, error) {
	rules := lockfile.Rules{Regenerate: q.options.Generated, Union: q.options.Union}
	return rules.Rebase(ctx, q.repo, commit, onto, func() (string, error) {
		if q.options.Workdir == nil {
			return q.repo.Root, nil
		}
		return q.options.Workdir(ctx, tip)
	})
}
