package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/merge"
)

// Survey resolves the migration that patterns or the settings name, or else the project's PRD, as
// the command that names it would. It writes nothing, and fails only if the settings cannot be read.
func Survey(ctx context.Context, repo *git.Repo, patterns []string, tag string, flags config.Layer) (*Setup, Faults, error) {
	t := Target{Repo: repo, Store: state.Store(repo.StateDir()), Flags: flags, Env: config.FromEnv(),
		Spec: state.Source{Command: source.Migrate, Patterns: patterns, Dir: repo.Prefix}}
	file, err := config.FromFile(repo.Root, t.Env, t.Flags)
	if err == nil {
		err = t.resolve(file)
	}
	hasSource := len(patterns)+len(t.Settings.Patterns) > 0 || t.Settings.ErrorsFrom != ""
	if _, absent := prd.Find(repo.Root, repo.Prefix); err == nil && absent == nil && !hasSource {
		hasSource, t.Spec.Command = true, source.Stories
		err = t.resolve(file)
	}
	if t.Spec.Tag = tag; err == nil && tag != "" && t.Spec.Command != source.Stories {
		err = errors.New("--tag is for a Task Master file, and doctor finds none or has a migration to look at; drop --tag")
	}
	if err != nil {
		return nil, Faults{}, err
	}

	t.Spec.Project = detect.Project(t.readCheckout, repo.Prefix)
	t.ID.Branch, t.Source = t.Settings.Branch, source.None(t.Spec)
	var sourceErr, branchErr, gitErr error
	if hasSource {
		sourceErr = t.openSource(Request{})
	}
	if t.ID.Branch != "" {
		branchErr = repo.CheckBranchName(ctx, t.ID.Branch)
	}
	r, c := state.New(), Commits{}
	if t.ID.Branch != "" && branchErr == nil {
		r, c, gitErr = t.peek(ctx)
	} else {
		c.Base, gitErr = t.resolveBase(ctx)
		c.Head = c.Base
	}
	hooksErr := t.findHooks(ctx)
	s, f := Resolve(ctx, t, r, c)
	f.Base, f.Plan = cmp.Or(gitErr, f.Base, hooksErr), cmp.Or(sourceErr, f.Plan)
	f.Branch, f.Rules = cmp.Or(branchErr, f.Branch), cmp.Or(t.CheckFleet(flags), f.Rules, t.CheckReview())
	runs, _ := t.Store.List() // peek has reported the journal that matters
	if slices.ContainsFunc(runs, func(run state.Open) bool { return run.Branch == t.ID.Branch && t.Store.Driven(run) }) {
		f.Branch = fmt.Errorf("another process is running on %s; wait for it, or end it with `ralph-fanout stop`", t.ID.Branch)
	}
	return s, f, nil
}

// peek finds, without the lock, the run that the target would carry on, if any, and where it stands in git.
func (t *Target) peek(ctx context.Context) (*state.Run, Commits, error) {
	r, _, err := state.ReadJournal(t.Store.Journal(t.ID.ID))
	if err != nil {
		return state.New(), Commits{}, err
	}
	queue, err := merge.Open(ctx, merge.Options{Repo: t.Repo.Root, Branch: t.ID.Branch, Run: t.ID.ID})
	if err != nil {
		return r, Commits{}, err
	}
	defer queue.Close()
	c, _, err := t.FindCommits(ctx, r, func(tip string) ([]merge.Landing, error) { return queue.Landed(ctx, "", tip) })
	return r, c, err
}
