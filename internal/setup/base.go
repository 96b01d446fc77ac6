package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/merge"
)

// Commits are where a run stands in git when a process takes it over.
type Commits struct {
	// Base is what the plan is made from.
	Base string
	// Head is the branch's tip, and Start where the branch begins if it does not exist.
	Head, Start string
	// Trunk is the ref of the branch that Start was taken from, if the run's branch is new.
	Trunk string
}

// FindCommits looks at the run's branch. landed lists the run's units in a commit's history, oldest first.
func (t *Target) FindCommits(ctx context.Context, r *state.Run, landed func(tip string) ([]merge.Landing, error)) (c Commits, warning string, err error) {
	tip, err := t.Repo.Tip(ctx, t.ID.Branch)
	if err != nil {
		return c, "", err
	}
	isNew := tip == ""
	if isNew {
		if tip, err = t.resolveBase(ctx); err != nil {
			return c, "", err
		}
	} else if t.Settings.Given("base") && r.Base == "" {
		warning = fmt.Sprintf("%s exists, so --base does not count", t.ID.Branch)
	}
	if c = (Commits{Base: tip, Head: tip, Start: tip}); isNew {
		c.Trunk = t.Repo.BranchRef(ctx, t.Settings.Base)
	} else if t.typedBase && r.Base != "" {
		defer func() { warning = t.idleBase(ctx, r, c.Base) }()
	}
	// Trailers on a branch that a task list has not yet worked on are an earlier feature's, whose run was cleaned away.
	if !r.HasBegun() && (isNew || !t.SameTask) {
		return c, warning, nil
	}
	if _, err := t.Repo.Resolve(ctx, r.Base); err == nil && r.HasBegun() {
		if !isNew {
			c.Base, err = t.FindBase(ctx, r, tip)
			c.Start = c.Base
		} else if t.holds(ctx, tip, r.Base) && !t.isNews(ctx, r, tip) {
			c.Base = r.Base
		}
		return c, warning, err
	}
	// The run began just before the first unit that it landed, if any.
	landings, err := landed(tip)
	if err != nil || len(landings) == 0 {
		return c, warning, err
	}
	first, err := t.Repo.ReadCommit(ctx, landings[0].Commit)
	c.Base = first.Parent
	return c, warning, err
}

// idleBase warns of a --base that names something other than base, on which the branch stays.
func (t *Target) idleBase(ctx context.Context, r *state.Run, base string) string {
	if named, _ := t.Repo.Resolve(ctx, t.Settings.Base); named == base {
		return ""
	}
	return fmt.Sprintf("%s exists, so --base does not count and it stays on %.10s; `%s --onto %s` moves it",
		t.ID.Branch, base, view.Command(r, "sync"), placeholder.Quote(text.Name(t.Settings.Base)))
}

// resolveBase returns the commit that a new branch would start on.
func (t *Target) resolveBase(ctx context.Context) (string, error) {
	base, err := t.Repo.Resolve(ctx, t.Settings.Base)
	switch {
	case errors.Is(err, fs.ErrNotExist) && t.Settings.Base == "HEAD":
		return "", errors.New("this repository has no commit yet; commit your files first (`git commit --allow-empty -m start` is enough for a new project)")
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %s names no commit; give a branch, tag or commit id", t.Settings.Origin("base"), text.Name(t.Settings.Base))
	}
	return base, err
}
