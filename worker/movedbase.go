package worker

import (
	"context"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// returnToBase deals with work that the agent made on origin, having left its base.
// A later commit becomes the base. From any other, only the agent's own edits
// are rebased, so that nobody else's work is reverted or included.
func (a *attempt) returnToBase(ctx context.Context, origin string) error {
	base := a.request.Base
	if origin == base {
		return nil
	}
	a.log.Printf("The agent left its base and worked on %s.", origin)
	if ahead, err := a.repo.IsAncestor(ctx, base, origin); err != nil {
		return err
	} else if ahead {
		a.request.Base, a.request.Known.Tests = origin, nil
		return nil
	}
	rebased, err := a.repo.Rebase(ctx, a.work, base, func() (string, error) { return a.slot.Dir(), nil })
	if err != nil {
		return err
	}
	if len(rebased.Conflicts) > 0 {
		a.result.needsAgent()
		return reject(fmt.Sprintf("the agent switched to another commit, and its edits there conflict with the branch in %s: "+
			"stay on the commit that the worktree starts on", text.List(rebased.Conflicts)), "")
	}
	if err := a.setWork(ctx, rebased.Tree); err != nil {
		return err
	}
	return a.saveWork(ctx)
}
