package merge

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A stack is candidates rebased onto one another. Height 0 is the tip, and
// height n is the commit of the n-th.
type stack struct {
	tip    string
	layers []layer
}

type layer struct {
	placement
	stacked string
}

func (s stack) commit(height int) string {
	if height == 0 {
		return s.tip
	}
	return s.layers[height-1].stacked
}

func (s stack) landings() []Landing {
	return convert(s.layers, func(l layer) Landing { return Landing{Unit: l.Unit, Commit: l.stacked} })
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
		commit, err := q.commitOf(ctx, placed)
		if err != nil {
			return s, nil, err
		}
		s.layers = append(s.layers, layer{placement: placed, stacked: commit})
	}
	return s, aside, nil
}

// commitOf writes the commit with which a candidate would land.
func (q *Queue) commitOf(ctx context.Context, p placement) (string, error) {
	commit := git.Commit{Tree: p.tree, Parent: p.onto, Message: message(p.Candidate, q.options.Run)}
	if p.Original != "" {
		return q.repo.CopyCommit(ctx, p.Original, commit, q.signWait)
	}
	return q.write(ctx, commit)
}
