package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var errUnrelated = errors.New("an unrelated history")

// A survey is what a new base means for the branch's commits.
type survey struct {
	picks  []state.Pick
	merged []state.Landing
	// ended are the landed units whose files the new base lacks.
	ended     []state.Event
	cancelled int
	warnings  []string
}

// survey sorts out the commits of tip that are neither in onto nor in one of left, and then the carried picks of an earlier sync.
func (y *syncer) survey(ctx context.Context, r *state.Run, onto string, carried []state.Pick, tip string, left ...string) (s survey, err error) {
	repo := y.target.Repo
	commits, marks, err := y.ownCommits(ctx, r, onto, tip, left, &s.warnings)
	if err != nil {
		return s, err
	}
	for _, p := range carried {
		c, err := repo.ReadCommit(ctx, p.Commit)
		if err != nil {
			return s, err
		}
		marks[p.Commit] = history.Marks(c.Message, r.ID)
		commits = append(commits, sched.OldCommit{Pick: p, Work: workIn(marks[p.Commit])})
	}
	if err := y.findMerged(ctx, r, commits, marks, tip, onto); err != nil {
		return s, err
	}
	gained, err := history.Read(ctx, repo, r.ID, r.Since(), onto)
	if err != nil {
		return s, err
	}
	inBase, reverted := map[string]bool{}, map[string]string{}
	for _, c := range gained.Commits {
		inBase[c.ID] = true
		for _, id := range c.Units {
			// An edit that only happens to undo the work is a file that offends again.
			if gained.Units[id].RevertedBy == c.ID && strings.Contains(c.Message, "This reverts commit ") {
				reverted[id] = c.ID
			}
		}
	}
	sorted := sched.SortOut(r, commits, inBase, reverted)
	s.picks, s.merged, s.ended, s.cancelled = sorted.Picks, sorted.Merged, sorted.Ended, sorted.Cancelled
	signed := slices.DeleteFunc(slices.Clone(s.picks), func(p state.Pick) bool { return !repo.IsSigned(ctx, p.Commit) })
	if signs, _ := repo.Signs(ctx); len(signed) > 0 && !signs {
		s.warnings = append(s.warnings, fmt.Sprintf("A replayed commit cannot keep its signature (%s, such as %.10s); with commit.gpgSign set, the copies get yours.", text.Count(len(signed), "commit"), signed[0].Commit))
	}
	return s, nil
}

// workIn returns the units whose work a commit with these trailers holds.
func workIn(marks []history.Mark) (units []string) {
	for _, m := range marks {
		if m.Kind != history.Revert {
			units = append(units, m.Unit)
		}
	}
	return units
}

// ownCommits lists the branch's commits in a line, as a rebase does, and their trailers.
func (y *syncer) ownCommits(ctx context.Context, r *state.Run, onto, tip string, left []string, warnings *[]string) (commits []sched.OldCommit, marks map[string][]history.Mark, err error) {
	repo := y.target.Repo
	nodes, err := repo.Range(ctx, tip, append(slices.DeleteFunc(slices.Clone(left), func(id string) bool { return id == "" }), onto)...)
	if err != nil {
		return nil, nil, err
	}
	read, err := history.Read(ctx, repo, r.ID, onto, tip)
	if err != nil {
		return nil, nil, err
	}
	known, marks := map[string]history.Commit{}, map[string][]history.Mark{}
	for _, c := range read.Commits {
		known[c.ID], marks[c.ID] = c, c.Marks
	}
	for _, node := range nodes {
		id := node.ID
		if len(node.Parents) > 1 {
			var warning string
			if id, warning, err = y.editsOfMerge(ctx, node, onto); err != nil {
				return nil, nil, err
			} else if warning != "" {
				*warnings = append(*warnings, warning)
			}
		}
		if id == "" {
			continue
		}
		c, err := repo.ReadCommit(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		if c.Parent == "" {
			return nil, nil, fmt.Errorf("%s has merged %w (%.10s), which cannot be replayed; merge the new base into the branch yourself, and run `ralph-fanout sync` again", r.Branch, errUnrelated, id)
		}
		changes, err := repo.Changes(ctx, c.Parent, id)
		if err != nil {
			return nil, nil, err
		}
		subject, _, _ := strings.Cut(c.Message, "\n")
		h := known[id]
		commits = append(commits, sched.OldCommit{Pick: state.Pick{Commit: id, Subject: text.Head(text.Line(subject), 72), Paths: git.Paths(changes)}, Work: workIn(h.Marks), Undoes: h.Undoes, Cancelled: h.Cancelled})
	}
	return commits, marks, nil
}

// editsOfMerge returns a commit with what a person changed in a merge commit beyond merging, or "" for nothing.
func (y *syncer) editsOfMerge(ctx context.Context, merge git.Node, onto string) (commit, warning string, err error) {
	repo, plain := y.target.Repo, merge.Parents[0]
	var conflicts []string
	for _, parent := range merge.Parents[1:] {
		common, _ := repo.MergeBase(ctx, plain, parent)
		if common == "" {
			return "", "", nil // its root commit is refused
		}
		side, err := repo.ReadCommit(ctx, parent)
		if err != nil {
			return "", "", err
		}
		whole, err := repo.WriteCommit(ctx, git.Commit{Tree: side.Tree, Parent: common, Message: git.WorkMessage})
		if err != nil {
			return "", "", err
		}
		rebased, err := y.rebaser(ctx, onto)(whole, plain)
		if err != nil {
			return "", "", err
		}
		conflicts = slices.Concat(conflicts, rebased.Conflicts, rebased.Stale)
		if plain, err = repo.WriteCommit(ctx, git.Commit{Tree: rebased.Tree, Parent: plain, Message: git.WorkMessage}); err != nil {
			return "", "", err
		}
	}
	made, err := repo.ReadCommit(ctx, merge.ID)
	if err != nil {
		return "", "", err
	}
	merged, err := repo.ReadCommit(ctx, plain)
	if err != nil {
		return "", "", err
	}
	if len(conflicts) > 0 {
		warning = fmt.Sprintf("The merge commit %.10s resolved conflicts in %s. A sync replays commits in a line, so it meets them again.", merge.ID, text.List(conflicts))
		if made.Tree, err = repo.RestorePaths(ctx, made.Tree, merged.Tree, conflicts); err != nil {
			return "", "", err
		}
	}
	if merged.Tree == made.Tree {
		return "", warning, nil
	}
	commit, err = repo.CopyCommit(ctx, merge.ID, git.Commit{Tree: made.Tree, Parent: plain}, 0)
	return commit, warning, err
}

// findMerged sets In for the commits that onto has taken since it parted from tip: those whose trailers one
// of its commits carries, and those whose change one of them had, whatever later ones did to it.
func (y *syncer) findMerged(ctx context.Context, r *state.Run, commits []sched.OldCommit, marks map[string][]history.Mark, tip, onto string) error {
	repo := y.target.Repo
	nodes, err := repo.Range(ctx, onto, tip)
	if err != nil || len(commits) == 0 {
		return err
	}
	// touching has the commits that changed a path, under its first name too.
	touching, firstName, marked := map[string][]string{}, map[string]string{}, map[history.Mark][]string{}
	for _, node := range nodes {
		c, err := repo.ReadCommit(ctx, node.ID)
		if err != nil {
			return err
		}
		for _, mark := range history.Marks(c.Message, r.ID) {
			marked[mark] = append(marked[mark], node.ID)
		}
		changes, err := repo.Changes(ctx, c.Parent, node.ID)
		if err != nil {
			return err
		}
		for _, change := range changes {
			first := cmp.Or(firstName[change.OldPath], change.OldPath)
			firstName[change.Path] = first
			for _, path := range slices.Compact([]string{first, change.OldPath, change.Path}) {
				touching[path] = append(touching[path], node.ID)
			}
		}
	}
	touched := func(path string) bool { return len(touching[path]) > 0 }
	for i, c := range commits {
		if own := marks[c.Commit]; len(own) == 1 && len(marked[own[0]]) > 0 && slices.ContainsFunc(c.Paths, touched) {
			commits[i].In, marked[own[0]] = marked[own[0]][0], marked[own[0]][1:]
		}
	}
	// From the last, since a change that a later commit has changed again is found only through that.
	rebase, later := y.rebaser(ctx, onto), map[string]string{}
	for i, c := range slices.Backward(commits) {
		var candidates []string
		for _, path := range c.Paths {
			if c.In == "" && len(c.Undoes) == 0 && (later[path] != "" || !slices.ContainsFunc(c.Paths, func(path string) bool { return !touched(path) })) {
				candidates = append(candidates, touching[path]...)
			}
		}
		tried := map[string]bool{}
		for _, at := range candidates {
			if tried[at] || commits[i].In != "" {
				continue
			}
			tried[at] = true
			rebased, err := rebase(c.Commit, at)
			if err != nil {
				return err
			}
			there, err := repo.ReadCommit(ctx, at)
			if err != nil {
				return err
			}
			// The change may be missing only where a later one, found in the same commit, is in its way.
			tree, err := repo.RestorePaths(ctx, rebased.Tree, there.Tree, slices.DeleteFunc(slices.Clone(rebased.Conflicts), func(path string) bool { return later[path] != at }))
			if err != nil {
				return err
			}
			if tree == there.Tree && !slices.ContainsFunc(rebased.Conflicts, func(path string) bool { return later[path] != at }) && len(rebased.Stale) == 0 {
				commits[i].In = at
			}
		}
		for _, path := range c.Paths {
			later[path] = cmp.Or(commits[i].In, later[path])
		}
	}
	return nil
}
