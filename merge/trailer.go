package merge

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// endsInTrailers matches a message whose last paragraph ours must join: only that one counts as trailers.
var endsInTrailers = regexp.MustCompile(`\n\n([\w-]+: .*\n)+$`)

func message(c Candidate, run string) string {
	head := cmp.Or(strings.TrimSpace(c.Message), text.Line(c.Subject)) + "\n"
	if !endsInTrailers.MatchString(head) {
		head += "\n"
	}
	return head + history.Trailers(c.Unit, run)
}

// Landed reads from the trailers which of the run's units are in tip and not in
// since, which may be "". They come oldest first.
func (q *Queue) Landed(ctx context.Context, since, tip string) ([]Landing, error) {
	if !q.open.Load() {
		return nil, errNotOpen
	}
	commits, err := q.repo.Log(ctx, since, tip, history.RunTrailer+q.options.Run)
	var landings []Landing
	for _, commit := range commits {
		for _, m := range history.Marks(commit.Message, q.options.Run) {
			if m.Kind != history.Revert {
				landings = append(landings, Landing{Unit: m.Unit, Commit: commit.ID})
			}
		}
	}
	return landings, err
}

// Contains reports whether tip has the change that commit made, whatever became
// of the commit itself.
func (q *Queue) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if !q.open.Load() {
		return false, errNotOpen
	}
	p, _, err := q.rebase(ctx, Candidate{Commit: commit}, tip, tip)
	if err != nil {
		return false, err
	}
	c, err := q.repo.ReadCommit(ctx, tip)
	return err == nil && len(p.conflicts) == 0 && p.tree == c.Tree, err
}
