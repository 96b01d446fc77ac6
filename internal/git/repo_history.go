package git

import (
	"context"
	"strconv"
	"strings"
)

// MergeBase returns the latest commit that tip shares with any of others, or "" if there is none.
func (r *Repo) MergeBase(ctx context.Context, tip string, others ...string) (string, error) {
	base, err := r.run(ctx, append([]string{"merge-base", tip}, others...)...)
	if exitCode(err) == 1 {
		return "", nil
	}
	return base, err
}

// CountCommits returns how many commits tip has that since lacks.
func (r *Repo) CountCommits(ctx context.Context, since, tip string) (int, error) {
	out, err := r.run(ctx, "rev-list", "--count", tip, "^"+since, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// FirstParents lists, oldest first, the commits that tip's branch has been at and that since lacks.
func (r *Repo) FirstParents(ctx context.Context, since, tip string) ([]string, error) {
	out, err := r.run(ctx, "rev-list", "--first-parent", "--reverse", tip, "^"+since, "--")
	return strings.Fields(out), err
}

// BranchRef returns the ref of the local or remote branch that rev names, or "" if it names none.
func (r *Repo) BranchRef(ctx context.Context, rev string) string {
	ref, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", rev)
	if err != nil || BranchName(ref) == ref {
		return ""
	}
	return ref
}

// BranchName shortens the ref of a branch, as to main or origin/main.
func BranchName(ref string) string {
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return name
	}
	return strings.TrimPrefix(ref, "refs/remotes/")
}

// BranchRefsHolding returns the refs of the branches, local ones first, that have commit and that lack without, unless that is "".
func (r *Repo) BranchRefsHolding(ctx context.Context, commit, without string) ([]string, error) {
	args := []string{"for-each-ref", "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)", "--contains=" + commit}
	if without != "" {
		args = append(args, "--no-contains="+without)
	}
	out, err := r.run(ctx, append(args, "refs/heads/", "refs/remotes/")...)
	return strings.Fields(out), err
}
