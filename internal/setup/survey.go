package setup

import (
	"cmp"
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
)

// Survey resolves the migration that patterns or the settings name, or else the project's PRD, as
// a run that begins would. It writes nothing, and fails only if the settings cannot be read.
func Survey(ctx context.Context, repo *git.Repo, patterns []string, flags config.Layer) (*Setup, Faults, error) {
	t := Target{Repo: repo, Store: state.Store(repo.StateDir()), Flags: flags, Env: config.FromEnv(),
		Spec: state.Source{Command: source.Migrate, Patterns: patterns, Dir: repo.Prefix}}
	file, err := config.FromFile(repo.Root)
	if err == nil {
		err = t.resolve(file)
	}
	hasSource := len(patterns)+len(t.Settings.Patterns) > 0
	if _, absent := prd.Find(repo.Root, repo.Prefix); err == nil && absent == nil && !hasSource {
		hasSource, t.Spec.Command = true, source.Stories
		err = t.resolve(file)
	}
	if err != nil {
		return nil, Faults{}, err
	}

	t.Spec.Project = detect.Project(t.readCheckout, repo.Prefix)
	t.ID.Branch, t.Source = t.Settings.Branch, source.None(t.Spec)
	var sourceErr, tipErr error
	if hasSource {
		sourceErr = t.openSource(Request{})
	}
	var c Commits
	if t.ID.Branch != "" {
		c.Head, tipErr = repo.Tip(ctx, t.ID.Branch)
	}
	base, baseErr := t.resolveBase(ctx)
	if c.Base = cmp.Or(base, c.Head); c.Head == "" && tipErr == nil {
		c.Head, tipErr = base, baseErr
	}
	hooksErr := t.findHooks(ctx)
	s, faults := Resolve(ctx, t, state.New(), c)
	faults.Base, faults.Plan = cmp.Or(tipErr, faults.Base, hooksErr), cmp.Or(sourceErr, faults.Plan)
	return s, faults, nil
}
