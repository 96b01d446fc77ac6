package setup

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// FindBase returns the commit that tip, which is that of r's branch, now stands on.
// That is r.Base, unless somebody has rebased the branch or merged its trunk into it.
func (t *Target) FindBase(ctx context.Context, r *state.Run, tip string) (base string, err error) {
	repo := t.Repo
	if refs := trunks(ctx, repo, r); len(refs) > 0 {
		if base, err = repo.MergeBase(ctx, tip, refs...); err != nil {
			return "", err
		}
	}
	stands := t.holds(ctx, tip, r.Base)
	if stands && (base == "" || !t.isNews(ctx, r, base)) {
		base = r.Base
	}
	if stands && t.holds(ctx, tip, r.Tip) {
		return base, nil
	}
	// The branch was rewritten, and perhaps onto something other than its trunk.
	log, err := repo.Log(ctx, base, tip, r.ID)
	if err != nil {
		return "", err
	}
	for _, commit := range log {
		if len(history.Marks(commit.Message, r.ID)) == 0 {
			continue
		}
		first, err := repo.ReadCommit(ctx, commit.ID)
		if err != nil {
			return "", err
		}
		if first.Parent != "" && (base == "" || t.holds(ctx, first.Parent, base)) &&
			(!stands || !t.holds(ctx, r.Tip, first.Parent) && len(otherBranches(ctx, repo, r.Branch, first.Parent, commit.ID)) > 0) {
			return first.Parent, nil
		}
		break
	}
	return cmp.Or(base, tip), nil
}

// holds reports whether commit is in the history of tip. One that git has pruned is in none.
func (t *Target) holds(ctx context.Context, tip, commit string) bool {
	if tip == commit {
		return true
	}
	held, _ := t.Repo.IsAncestor(ctx, commit, tip)
	return held
}

// isNews reports whether commit has anything but r's base and r's own work, as which a trunk that was fast-forwarded has not.
func (t *Target) isNews(ctx context.Context, r *state.Run, commit string) bool {
	if commit == r.Base {
		return false
	}
	log, _ := t.Repo.Log(ctx, r.Base, commit, "") // both have just been read
	for _, c := range log {
		if len(history.Marks(c.Message, r.ID)) == 0 {
			return true
		}
	}
	return len(log) > 0 && !t.holds(ctx, r.Tip, commit)
}

// A FileCheck is how to tell whether the files of a unit are still done on a commit.
type FileCheck struct {
	// Files are those that the commit has, as it names them.
	Files []string
	// DoneWhen is nil if there is no such command, or if it would say the same of every unit.
	DoneWhen *worker.Gate
}

// FileChecks returns, by id, a check on tip for each of the units, whose files are named as in base.
func (s *Setup) FileChecks(ctx context.Context, units []state.Spec, base, tip string) (map[string]FileCheck, error) {
	var templates []string
	if doneWhen := s.Settings.DoneWhen; doneWhen != "" && s.ScopesAt(tip)(doneWhen).PerUnit {
		templates = []string{doneWhen}
	}
	checks := make(map[string]FileCheck, len(units))
	err := s.fillOnTip(ctx, units, base, tip, templates, func(u gate.Unit, gates []gate.Gate) {
		c := FileCheck{Files: u.Files}
		if len(gates) > 0 {
			c.DoneWhen = new(worker.Gate(gates[0]))
		}
		checks[u.ID] = c
	})
	return checks, err
}

// OwnGates returns the gates that need a unit, each once, for the units as tip has them.
func (s *Setup) OwnGates(ctx context.Context, units []state.Spec, base, tip string) (own []worker.Gate, err error) {
	if len(units) == 0 {
		return nil, nil
	}
	scopeOf := s.ScopesAt(tip)
	templates := slices.DeleteFunc(slices.Concat(s.Gates.Commands, s.mergeGates()), func(template string) bool { return !scopeOf(template).Sure })
	seen := map[gate.ID]bool{}
	err = s.fillOnTip(ctx, units, base, tip, templates, func(_ gate.Unit, gates []gate.Gate) {
		for _, g := range gates {
			id := g.BatchID(scopeOf(g.Command).PerUnit)
			if !seen[id] {
				seen[id], own = true, append(own, worker.Gate(g))
			}
		}
	})
	return own, err
}

// fillOnTip gives use each unit with the files that tip has of it, as tip names them, and the templates filled in for those.
// A unit gets no gates if it has no file left, or has spread its files so that a placeholder has no value.
func (s *Setup) fillOnTip(ctx context.Context, units []state.Spec, base, tip string, templates []string, use func(gate.Unit, []gate.Gate)) error {
	changes, err := s.Repo.Changes(ctx, base, tip)
	if err != nil {
		return err
	}
	paths, err := s.Repo.Paths(ctx, tip)
	if err != nil {
		return err
	}
	slices.Sort(paths)
	exists := func(path string) bool {
		_, found := slices.BinarySearch(paths, path)
		return found
	}
	renames := filename.Renames(changes)
	for _, spec := range units {
		u := gate.Unit{ID: spec.ID, Attempt: 1}
		for _, file := range spec.Files {
			if file = cmp.Or(renames[file], file); exists(file) {
				u.Files = append(u.Files, file)
			}
		}
		gates, err := u.Gates(templates, nil, exists)
		if err != nil || len(u.Files) == 0 {
			gates = nil
		}
		use(u, gates)
	}
	return nil
}
