package lockfile

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// Rebased is a commit's change applied to another commit. No lockfile in its
// tree holds conflict markers.
type Rebased struct {
	git.Rebased
	// Stale files are as one side has them, and are yet to be regenerated.
	Stale []string
	// Lost are the Conflicts that are lockfiles whose change no command can repeat.
	Lost []string
}

// OnlyText reports whether there are conflicts, and none that the rules have looked into and found real.
func (r Rebased) OnlyText() bool {
	return len(r.Conflicts) > 0 && len(r.Lost) == 0 && !slices.ContainsFunc(r.Conflicts, func(file string) bool { return path.Base(file) == "package.json" })
}

// Rebase is git.Repo.Rebase under the rules.
func (r Rules) Rebase(ctx context.Context, repo *git.Repo, commit, onto string, where func() (string, error)) (Rebased, error) {
	plain, err := repo.RebaseUniting(ctx, commit, onto, where, r.unites)
	if err != nil || !plain.Overlap {
		return Rebased{Rebased: plain}, err
	}
	c, err := repo.ReadCommit(ctx, commit)
	if err != nil {
		return Rebased{}, err
	}
	changes, err := repo.Changes(ctx, c.Parent, commit)
	if err != nil {
		return Rebased{}, err
	}
	m := resolver{Rebased: Rebased{Rebased: plain}, rules: r, repo: repo, changed: git.Paths(changes)}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.changed, plain.Conflicts)))) {
		mend := m.lockfile
		if !r.regenerates(file) {
			if mend = m.manifest; path.Base(file) != "package.json" {
				continue
			}
		}
		var v versions
		for rev, to := range map[*string]*[]byte{&c.Parent: &v.base, &onto: &v.ours, &commit: &v.theirs, &plain.Tree: &v.merged} {
			if *to, err = repo.Read(ctx, *rev+":"+file); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return Rebased{}, err
			}
		}
		if err := mend(ctx, file, v); err != nil {
			return Rebased{}, err
		}
	}
	return m.Rebased, nil
}

// versions are a file's contents, nil where it is absent. ours is the branch's.
type versions struct{ base, ours, theirs, merged []byte }

func (v versions) contested() bool {
	return v.ours != nil && v.theirs != nil && v.merged != nil &&
		!bytes.Equal(v.ours, v.base) && !bytes.Equal(v.theirs, v.base) && !bytes.Equal(v.ours, v.theirs)
}

// A resolver corrects git's merge, file by file.
type resolver struct {
	Rebased
	rules   Rules
	repo    *git.Repo
	changed []string
}

func (m *resolver) lockfile(ctx context.Context, file string, v versions) error {
	kept := v.ours
	if kept == nil {
		kept = v.theirs
	}
	// One side moved the file. Where one deleted it, there is a decision to make.
	moved := kept != nil && v.merged != nil && (v.ours == nil || v.theirs == nil) && !bytes.Equal(kept, v.merged)
	if !v.contested() && !moved {
		return nil
	}
	if err := m.settle(ctx, file, kept); err != nil {
		return err
	}
	if !moved && m.onlyUpgrades(file) {
		m.Conflicts, m.Lost = append(m.Conflicts, file), append(m.Lost, file)
	} else {
		m.Stale = append(m.Stale, file)
	}
	return nil
}

// onlyUpgrades reports whether the commit changed a lockfile and none of its
// manifests, as `npm update` does. Regenerating would silently undo that.
func (m *resolver) onlyUpgrades(file string) bool {
	// go.sum chooses no versions.
	if _, _, own := m.rules.own(file); own || path.Base(file) == "go.sum" {
		return false
	}
	dir, name := path.Split(file)
	return !slices.ContainsFunc(m.changed, func(changed string) bool {
		base := path.Base(changed)
		return strings.HasPrefix(changed, dir) && (base == kinds[name].manifest || base == pnpmWorkspace)
	})
}

func (m *resolver) manifest(ctx context.Context, file string, v versions) error {
	// Lines can merge cleanly and still give a key twice.
	conflicts := slices.Contains(m.Conflicts, file)
	if !v.contested() || !conflicts && wellFormed(v.merged) {
		return nil
	}
	if merged, ok := mergeJSON(v.base, v.ours, v.theirs); ok {
		return m.settle(ctx, file, merged)
	}
	if !conflicts && wellFormed(v.ours) && wellFormed(v.theirs) {
		m.Conflicts = append(m.Conflicts, file)
	}
	return nil
}

func (m *resolver) settle(ctx context.Context, file string, content []byte) (err error) {
	m.Conflicts = slices.DeleteFunc(m.Conflicts, func(name string) bool { return name == file })
	m.Tree, err = m.repo.ReplaceFile(ctx, m.Tree, file, content)
	return err
}
