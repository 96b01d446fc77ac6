package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Request is what a command line says of the run that it is for.
type Request struct {
	// Source names the source of a run to begin or carry on. Without a Command, the run is the latest.
	Source state.Source
	Flags  config.Layer
	Stdin  io.Reader
	// Choose asks the user to pick one of options. It is nil when nobody is there.
	Choose func(question string, options []string) (string, error)
	// Announce, if set, tells the user of planning that may take a while.
	Announce func(message string)
	// Locked says that the command holds the run's lock while it plans, and so may write to the run's folder.
	Locked bool
}

// A Target is the run that a command is for: its repository, name, settings and source.
type Target struct {
	Repo *git.Repo
	// Inside is the worktree of `open` that the command was typed in, if any.
	Inside worktree.Manual
	Store  state.Store
	ID     state.Open

	Settings config.Resolved
	// Flags and Env are the layers of Settings that a later `resume` keeps.
	Flags, Env config.Layer

	Source source.Source
	Spec   state.Source
	source.Traits

	hooks hooks
	// typedBase says that this very command has --base.
	typedBase bool
}

// Here opens the repository around the current folder. Inside a worktree that
// `open` made it opens the user's checkout, and returns that worktree too.
func Here(ctx context.Context) (*git.Repo, worktree.Manual, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, worktree.Manual{}, err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, worktree.Manual{}, err
	}
	manual, ok := worktree.FindManual(repo.Root)
	if !ok {
		return repo, manual, nil
	}
	checkout, err := git.Open(ctx, manual.Checkout)
	if err != nil {
		return nil, manual, fmt.Errorf("this worktree was opened from %s: %w; run the command in your checkout", manual.Checkout, err)
	}
	checkout.Prefix = repo.Prefix
	return checkout, manual, nil
}

// Identify finds the run that a command is for. The caller must close its Repo.
func Identify(ctx context.Context, r Request) (Target, error) {
	repo, inside, err := Here(ctx)
	if err != nil {
		return Target{}, err
	}
	t := Target{Repo: repo, Inside: inside, Store: state.Store(repo.StateDir()), Flags: r.Flags, Env: config.FromEnv(), Spec: r.Source}
	t.typedBase = len(r.Flags.Values["base"]) > 0
	if err = t.identify(r); err == nil {
		err = t.findHooks(ctx)
	}
	if err != nil {
		repo.Close()
	}
	return t, err
}

func (t *Target) identify(r Request) error {
	if t.Repo.Bare {
		return errors.New("this is a bare repository; change to one of its worktrees")
	}
	file, err := config.FromFile(t.Repo.Root, t.Env, t.Flags)
	if err != nil {
		return err
	}
	if err := t.resolve(file); err != nil {
		return err
	}
	if t.Spec.Command != "" {
		return t.openSource(r)
	}
	if t.ID, err = t.Store.Find(cmp.Or(t.Settings.Branch, t.Inside.Branch)); err != nil {
		return err
	}
	earlier, _, err := state.ReadJournal(t.Store.Journal(t.ID.ID))
	if err != nil {
		return err
	}
	t.Flags, t.Env, t.Spec = t.Flags.Over(earlier.Start.Flags), t.Env.Over(earlier.Start.Env), earlier.Start.Source
	// The run may have a settings file of its own.
	if file, err = config.FromFile(t.Repo.Root, t.Env, t.Flags); err != nil {
		return err
	}
	if err := t.resolve(file); err != nil {
		return err
	}
	t.Source, err = source.Reopen(t.Spec, t.sourceOptions(r))
	return err
}

func (t *Target) resolve(file config.Layer) (err error) {
	file, t.Traits = file.For(t.Spec.Command), source.TraitsOf(t.Spec)
	var defaults config.Layer
	if t.Iterates {
		defaults = config.LoopDefaults()
	}
	t.Settings, err = config.Resolve(defaults, file, t.Env, t.Flags)
	// A loop's iterations are its attempts, by either name.
	if set := &t.Settings; t.Iterates && set.MaxIterations > 0 && !set.Given("attempts") {
		defaults.Add("attempts", min(set.MaxIterations, 1000))
		t.Settings, err = config.Resolve(defaults, file, t.Env, t.Flags)
	}
	return err
}

func (t *Target) sourceOptions(r Request) source.Options {
	return source.Options{Root: t.Repo.Root, Prefix: t.Repo.Prefix, Settings: t.Settings, Store: t.Store, Stdin: r.Stdin, Choose: r.Choose,
		Count: func(ctx context.Context, base string) (map[string]int, []string, error) {
			return t.countFindings(ctx, r, base)
		}}
}

// openSource opens the source that a command names, and finds its project: the
// nearest at or above the current folder, or else above its PRD or task.
func (t *Target) openSource(r Request) error {
	t.Spec.Dir, t.Spec.Project = t.Repo.Prefix, detect.Project(t.readCheckout, t.Repo.Prefix)
	opened, err := source.Open(t.Spec, t.sourceOptions(r))
	if opened != nil {
		t.Spec = opened.Spec()
	}
	if t.Traits = source.TraitsOf(t.Spec); t.Spec.Project == "" && filepath.IsLocal(t.Spec.Path) {
		t.Spec.Project = detect.Project(t.readCheckout, path.Dir(t.Spec.Path))
	}
	if err == nil {
		t.Source = opened
		t.ID = t.name()
	}
	return err
}

// name derives the run's id from its source and branch alone, so that the same
// command finds its trailers even when the journal is gone.
func (t *Target) name() state.Open {
	slug, branch := t.Source.Name()
	branch = cmp.Or(t.Settings.Branch, branch)
	id := state.Open{Format: state.Format, ID: slug + "-" + text.Hash(branch)[:4], Branch: branch}
	if !t.OwnTasks {
		return id
	}
	// Features that follow each other under one name are runs of their own.
	first, latest := id.ID, state.New()
	next := first
	for n := 2; ; n++ {
		earlier, _, err := state.ReadJournal(t.Store.Journal(next))
		if err != nil || earlier.ID == "" {
			break
		}
		id.ID, latest, next = next, earlier, fmt.Sprintf("%s-%d", first, n)
	}
	if t.Source.Supersedes(latest) {
		id.ID = next
	}
	return id
}

func (t *Target) readCheckout(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(t.Repo.Root, name))
}

// OnFleet reports whether the attempts run on other machines.
func (t *Target) OnFleet() bool { return t.Settings.Temporal != "" }

// Refs is the namespace of the run's refs.
func (t *Target) Refs() string { return git.RefPrefix + t.ID.ID + "/" }

// PoolOptions describe the run's worktrees.
func (t *Target) PoolOptions() worktree.Options {
	set := t.Settings
	return worktree.Options{Repo: t.Repo.Root, Dir: set.WorktreeDir, Keep: set.Keep, Project: t.Spec.Project,
		Setup: set.Setup, SetupTimeout: set.GateTimeout, Copy: slices.Concat(set.Copy, t.hooks.copies())}
}

// OwnFiles returns where a worktree has progress.txt, and the paths whose changes are no part of a unit's work.
func (t *Target) OwnFiles() (notes string, drop []string) {
	notes = ralph.ProgressName
	if filepath.IsLocal(t.Progress) {
		notes = t.Progress
	}
	drop = append([]string{notes, ralph.ProgressName, config.FileName}, t.Written...)
	if file, err := filepath.EvalSymlinks(t.Settings.Config); err == nil && t.Settings.Config != "" {
		if inside, ok := strings.CutPrefix(file, t.Repo.Root+"/"); ok {
			drop = append(drop, inside)
		}
	}
	return notes, drop
}
