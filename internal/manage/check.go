package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// CheckOptions say which migration to check.
type CheckOptions struct {
	Patterns []string
	Flags    config.Layer
	Stdin    io.Reader
	// Against, if set, names the branch whose offenders do not count.
	Against string
}

// Checked is the public JSON of `check`. Fields may be added, and none changed.
type Checked struct {
	Commit string `json:"commit"`
	// MergeBase and Known are set with Against. Known counts the offenders that were there already.
	MergeBase string `json:"merge_base,omitempty"`
	Known     int    `json:"known,omitempty"`
	// Picked counts the files that the patterns and filters pick.
	Picked    int        `json:"picked"`
	Offenders []Offender `json:"offenders"`
	Warnings  []string   `json:"-"`
}

// An Offender is a file that the migration picks and that is not done.
type Offender struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
	// Output is the end of what --done-when printed.
	Output string `json:"output,omitempty"`
}

// Check lists the offenders at HEAD. It reads no run, and removes the worktrees that it makes.
func Check(ctx context.Context, o CheckOptions) (result Checked, err error) {
	result.Offenders = []Offender{}
	repo, _, err := setup.Here(ctx)
	if err != nil {
		return result, err
	}
	defer repo.Close()
	if result.Commit, err = repo.Resolve(ctx, "HEAD"); errors.Is(err, fs.ErrNotExist) {
		return result, errors.New("this repository has no commit yet; commit your files first")
	} else if err != nil {
		return result, err
	}
	if err := repo.CheckLFS(ctx, result.Commit); err != nil {
		return result, err
	}
	if o.Against != "" {
		if result.MergeBase, err = forkOf(ctx, repo, result.Commit, o.Against); err != nil {
			return result, err
		}
	}
	t, err := setup.Identify(ctx, setup.Request{Source: state.Source{Command: source.Migrate, Patterns: o.Patterns}, Flags: o.Flags, Stdin: o.Stdin})
	switch {
	case errors.Is(err, source.ErrNoPattern):
		return result, errors.New("name the files to check, as in `ralph-fanout check 'src/**/*.js'`, or as `patterns` in the settings file")
	case errors.Is(err, source.ErrEmptyList):
		result.Warnings = []string{"--files-from gave no paths"}
		return result, nil
	case err != nil:
		return result, err
	}
	defer t.Repo.Close()
	if t.Spec.ErrorsFrom != "" || t.Settings.DoneWhen != "" {
		if _, absent := os.Stat(repo.StateDir()); absent != nil {
			defer func() { err = errors.Join(err, sweepState(context.WithoutCancel(ctx), repo, false)) }()
		}
		if t.Settings.WorktreeDir, err = scratchDir(t.Settings.WorktreeDir); err != nil {
			return result, fmt.Errorf("no folder for worktrees: %w; choose one with --worktree-dir", err)
		}
		defer func() { err = errors.Join(err, removeScratch(t.Repo, t.Settings.WorktreeDir)) }()
	}

	plan, offenders, err := offendersAt(ctx, &t, result.Commit, nil)
	if err != nil {
		return result, err
	}
	for _, u := range plan.Units {
		result.Picked += len(u.Files)
	}
	all := len(offenders)
	if all > 0 && o.Against != "" {
		if offenders, err = newSince(ctx, &t, result.MergeBase, result.Commit, offenders); err != nil {
			return result, fmt.Errorf("on %.10s, the merge base with %s: %w", result.MergeBase, text.Name(o.Against), err)
		}
	}
	slices.SortFunc(offenders, func(a, b Offender) int { return strings.Compare(a.File, b.File) })
	result.Offenders, result.Known, result.Warnings = append(result.Offenders, offenders...), all-len(offenders), plan.Warnings
	return result, nil
}

// forkOf returns the merge base, so that what the other branch has migrated since is not held against head.
func forkOf(ctx context.Context, repo *git.Repo, head, against string) (string, error) {
	const deepen = "`git fetch --unshallow`, or `fetch-depth: 0` for actions/checkout, or `GIT_DEPTH: 0` on GitLab"
	other, err := repo.Resolve(ctx, against)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("--against %s names no commit here; a clone in CI often has one branch and no history, so fetch the branch and name it as origin/NAME", text.Name(against))
	} else if err != nil {
		return "", err
	}
	base, err := repo.MergeBase(ctx, head, other)
	switch {
	case err != nil || base != "":
		return base, err
	case repo.Shallow():
		return "", fmt.Errorf("this clone is shallow, and lacks the commit where HEAD left %s; get the history with %s", text.Name(against), deepen)
	}
	return "", fmt.Errorf("HEAD and %s have no commit in common; give --against the branch that this one is to be merged into", text.Name(against))
}

// offendersAt judges the files that are picked at a commit. With wanted, it may leave out all others.
func offendersAt(ctx context.Context, t *setup.Target, commit string, wanted map[string]bool) (plan planner.Plan, offenders []Offender, err error) {
	var counts map[string]int
	var only, warnings []string
	if t.Spec.ErrorsFrom != "" {
		if counts, warnings, err = t.FindingsByFile(ctx, commit); err != nil {
			return plan, nil, err
		}
		only = slices.AppendSeq([]string{}, maps.Keys(counts))
	}
	if plan, err = source.Pick(ctx, t.Source, commit, only); err != nil {
		return plan, nil, err
	}
	plan.Warnings = append(warnings, plan.Warnings...)
	if wanted != nil {
		plan.Units = slices.DeleteFunc(plan.Units, func(u planner.Unit) bool {
			return !slices.ContainsFunc(u.Files, func(file string) bool { return wanted[file] })
		})
	}
	// A file with findings is not done, whatever --done-when says.
	if t.Spec.ErrorsFrom == "" && t.Settings.DoneWhen != "" {
		offenders, err = notDone(ctx, t, commit, plan.Units)
		return plan, offenders, err
	}
	for _, u := range plan.Units {
		for _, file := range u.Files {
			reason := "it matches"
			if counts[file] > 0 {
				reason = "it has " + text.Count(counts[file], "finding")
			}
			offenders = append(offenders, Offender{File: file, Reason: reason})
		}
	}
	return plan, offenders, nil
}

// newSince keeps those of head's offenders that were none at base, under the names that they had there.
func newSince(ctx context.Context, t *setup.Target, base, head string, offenders []Offender) ([]Offender, error) {
	if base == head {
		return nil, nil
	}
	changes, err := t.Repo.Changes(ctx, base, head)
	if err != nil {
		return nil, err
	}
	renamedFrom, wanted, known := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		renamedFrom[c.Path] = c.OldPath
	}
	oldName := func(o Offender) string { return cmp.Or(renamedFrom[o.File], o.File) }
	for _, o := range offenders {
		wanted[oldName(o)] = true
	}
	_, before, err := offendersAt(ctx, t, base, wanted)
	for _, o := range before {
		known[o.File] = true
	}
	return slices.DeleteFunc(offenders, func(o Offender) bool { return known[oldName(o)] }), err
}

// scratchDir makes a folder for worktrees of our own, where a run would have its pool.
func scratchDir(parent string) (string, error) {
	if parent == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		parent = filepath.Join(cache, "ralph-fanout")
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "check-")
}

func removeScratch(repo *git.Repo, dir string) (err error) {
	for _, own := range repo.OwnWorktrees() {
		if strings.HasPrefix(own, dir+"/") {
			err = errors.Join(err, repo.RemoveWorktree(own))
		}
	}
	return errors.Join(err, git.RemoveAll(dir))
}
