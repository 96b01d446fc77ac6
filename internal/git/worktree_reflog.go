package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A HeadHistory is what an agent did with HEAD.
type HeadHistory struct {
	// Origins are the commits of others that its files may be edits to. There is
	// more than one after a reset, which may or may not have touched the files.
	Origins []string
	// Commits are those that it made.
	Commits []string
}

// ClearReflog empties HEAD's reflog.
func (w *Worktree) ClearReflog(ctx context.Context) error {
	if w.reftable {
		_, err := w.command("").run(ctx, "reflog", "expire", "--expire=all", "HEAD")
		return err
	}
	return RemoveAll(filepath.Join(w.gitDir, "logs"))
}

// HeadHistory follows HEAD from base, through its reflog. HEAD must be valid: call Detach first.
func (w *Worktree) HeadHistory(ctx context.Context, base string) (HeadHistory, error) {
	t := HeadHistory{Origins: []string{base}}
	if info, err := os.Stat(filepath.Join(w.gitDir, "logs", "HEAD")); !w.reftable && (err != nil || !info.Mode().IsRegular()) {
		return t, nil
	}
	out, err := w.command("").run(ctx, "log", "--walk-reflogs", "-z", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return t, err
	}
	known, head := map[string][]string{base: t.Origins}, base
	for _, entry := range slices.Backward(fields(out)) {
		id, message, _ := strings.Cut(entry, " ")
		action, detail, _ := strings.Cut(message, ": ")
		merged := action == "commit (merge)" || strings.HasPrefix(detail, "Merge made by")
		moved := action == "checkout" || action == "reset" || strings.HasSuffix(action, "(start)") || strings.HasSuffix(action, "(abort)") ||
			detail == "Fast-forward" && !strings.HasPrefix(action, "commit")
		switch {
		case id == head:
		case merged:
			other, err := w.repo.fork(ctx, id+"^2", base)
			if err != nil {
				return t, err
			}
			if ahead, _ := w.repo.IsAncestor(ctx, t.Origins[0], other); ahead {
				t.Origins = []string{other}
			}
			t.Commits = append(t.Commits, id)
		case moved:
			origins := known[id]
			if origins == nil {
				fork, err := w.repo.fork(ctx, id, base)
				if err != nil {
					return t, err
				}
				origins = []string{fork}
			}
			if action == "reset" {
				origins = slices.Concat(t.Origins, slices.DeleteFunc(slices.Clone(origins), func(o string) bool { return slices.Contains(t.Origins, o) }))
			}
			t.Origins = origins
		case known[id] == nil && strings.HasPrefix(action, "commit"):
			t.Commits = append(t.Commits, id)
		}
		if head = id; known[id] == nil && action != "reset" {
			known[id] = t.Origins
		}
	}
	return t, nil
}

// fork returns the newest commit in rev's line that the repository's shared refs
// or base hold. With none, it returns base.
func (r *Repo) fork(ctx context.Context, rev, base string) (string, error) {
	out, err := r.run(ctx, "rev-list", "--first-parent", "--parents", rev, "--not", "--branches", "--remotes", "--tags", base, "--")
	if err != nil {
		return "", err
	}
	if out == "" {
		return r.Resolve(ctx, rev)
	}
	if oldest := strings.Fields(out[strings.LastIndexByte(out, '\n')+1:]); len(oldest) > 1 {
		return oldest[1], nil
	}
	return base, nil
}

// Nearest returns the first of the commits from which tree differs in the fewest lines.
func (r *Repo) Nearest(ctx context.Context, commits []string, tree string) (string, error) {
	if len(commits) == 1 {
		return commits[0], nil
	}
	nearest, least := "", 0
	for _, commit := range commits {
		out, err := r.run(ctx, "-c", streamBigFiles, "diff-tree", "-r", "-z", "--numstat", "--no-renames", commit, tree, "--")
		if err != nil {
			return "", err
		}
		distance := 0
		for _, record := range fields(out) {
			counts := strings.SplitN(record, "\t", 3)
			added, _ := strconv.Atoi(counts[0]) // a binary file has "-"
			removed, _ := strconv.Atoi(counts[1])
			distance += 1 + added + removed
		}
		if nearest == "" || distance < least {
			nearest, least = commit, distance
		}
	}
	return nearest, nil
}

// BranchesHolding maps each branch that holds one of commits to the first such.
func (r *Repo) BranchesHolding(ctx context.Context, commits []string) (map[string]string, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	args := []string{"for-each-ref", "--format=%(refname:lstrip=2)"}
	for _, commit := range commits {
		args = append(args, "--contains="+commit)
	}
	out, err := r.run(ctx, append(args, "refs/heads/")...)
	holding := map[string]string{}
	for branch := range strings.FieldsSeq(out) {
		for _, commit := range commits {
			if held, _ := r.IsAncestor(ctx, commit, "refs/heads/"+branch); held {
				holding[branch] = commit
				break
			}
		}
	}
	return holding, err
}
