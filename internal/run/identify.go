package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// identify resolves the settings and the source, and names the run.
func (s *Session) identify() (state.Open, error) {
	file, err := config.FromFile(s.repo.Root)
	if err != nil {
		return state.Open{}, err
	}
	s.flags, s.env, s.spec = s.options.Flags, config.FromEnv(), s.options.Source
	if err := s.resolve(file); err != nil {
		return state.Open{}, err
	}
	if s.options.Mode == Begin {
		s.spec.Dir = s.repo.Prefix
		if err := s.openProject(); err != nil {
			return state.Open{}, err
		}
		return s.name(), nil
	}

	id, err := s.Store.Find(cmp.Or(s.Settings.Branch, s.inside.Branch))
	if err != nil {
		return id, err
	}
	earlier, _, err := state.ReadJournal(s.Store.Journal(id.ID))
	if err != nil {
		return id, err
	}
	s.flags, s.env, s.spec = s.flags.Over(earlier.Start.Flags), s.env.Over(earlier.Start.Env), earlier.Start.Source
	if err := s.resolve(file); err != nil {
		return id, err
	}
	return id, s.openSource()
}

func (s *Session) resolve(file config.Layer) (err error) {
	file = file.For(s.spec.Command)
	var defaults config.Layer
	if s.spec.Command == Loop {
		defaults = config.LoopDefaults()
	}
	s.Settings, err = config.Resolve(defaults, file, s.env, s.flags)
	// A loop's iterations are its attempts, by either name.
	if set := &s.Settings; s.spec.Command == Loop && set.MaxIterations > 0 && !set.Given("attempts") {
		defaults.Add("attempts", min(set.MaxIterations, 1000))
		s.Settings, err = config.Resolve(defaults, file, s.env, s.flags)
	}
	return err
}

// checkBranch keeps a PRD's branchName from landing work on the default branch unasked.
func (s *Session) checkBranch(ctx context.Context) error {
	if s.spec.Command != Stories || s.Settings.Given("branch") || !s.repo.IsDefaultBranch(ctx, s.Run.Branch) {
		return nil
	}
	return s.missing(fmt.Errorf("the PRD's branchName is %s, the default branch; name a feature branch with --branch, or pass `--branch %[1]s` to land there", s.Run.Branch))
}

// name derives the run's id from its source and branch alone, so that the same
// command finds its trailers even when the journal is gone.
func (s *Session) name() state.Open {
	slug, branch := s.source.name()
	if s.Settings.Branch != "" {
		branch = s.Settings.Branch
	}
	id := state.Open{Format: state.Format, ID: slug + "-" + hash(branch)[:4], Branch: branch}
	p, ok := s.source.(*prdSource)
	if !ok {
		return id
	}
	// Features that follow each other under one name are runs of their own.
	first, latest := id.ID, state.New()
	next := first
	for n := 2; ; n++ {
		earlier, _, err := state.ReadJournal(s.Store.Journal(next))
		if err != nil || earlier.ID == "" {
			break
		}
		id.ID, latest, next = next, earlier, fmt.Sprintf("%s-%d", first, n)
	}
	if supersedes(p.last, latest) {
		id.ID = next
	}
	return id
}

// findBase returns the commit that the run's plan is made from.
func (s *Session) findBase(ctx context.Context) (string, error) {
	tip, err := s.repo.Tip(ctx, s.Run.Branch)
	if err != nil {
		return "", err
	}
	isNew := tip == ""
	if isNew {
		if tip, err = s.resolveBase(ctx); err != nil {
			return "", err
		}
	} else if s.Settings.Given("base") && s.Run.Base == "" {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s exists, so --base does not count", s.Run.Branch))
	}
	s.start, s.head = tip, tip
	if isNew && s.Run.Keys == 0 {
		return tip, nil
	}
	if _, err := s.repo.Resolve(ctx, s.Run.Base); err == nil && !isNew && s.Run.Keys > 0 {
		s.start = s.Run.Base
		return s.Run.Base, nil
	}
	if s.spec.Command != Migrate && s.Run.Keys == 0 {
		return tip, nil // trailers there are an earlier feature's, whose run was cleaned away
	}
	// The run began just before the first unit that it landed, if any.
	landed, err := s.queue.Landed(ctx, "", tip)
	if err != nil || len(landed) == 0 {
		return tip, err
	}
	first, err := s.repo.ReadCommit(ctx, landed[0].Commit)
	return first.Parent, err
}

// resolveBase returns the commit that a new branch would start on.
func (s *Session) resolveBase(ctx context.Context) (string, error) {
	base, err := s.repo.Resolve(ctx, s.Settings.Base)
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.Settings.Base == "HEAD":
		return "", errors.New("this repository has no commit yet; commit your files first (`git commit --allow-empty -m start` is enough for a new project)")
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %s names no commit; give a branch, tag or commit id", s.Settings.Origin("base"), text.Name(s.Settings.Base))
	}
	return base, err
}
