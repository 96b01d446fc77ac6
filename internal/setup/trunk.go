package setup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// Trunk returns the ref of the branch that r began on, or "" if that cannot be told. It is
// guessed if the run began on no branch, if an earlier release began it, or if the branch is gone.
func Trunk(ctx context.Context, repo *git.Repo, r *state.Run) string {
	if _, gone := repo.Resolve(ctx, r.Trunk); r.Trunk != "" && gone == nil {
		return r.Trunk
	}
	if r.Base == "" || repo.IsDefaultBranch(ctx, r.Branch) {
		return ""
	}
	var likely, defaults []string
	for _, base := range slices.Concat(r.Start.Flags["base"], r.Start.Env["base"]) {
		likely = append(likely, repo.BranchRef(ctx, base))
	}
	remote := repo.Target(ctx, "refs/remotes/origin/HEAD")
	for _, name := range append([]string{withoutRemote(remote)}, repo.UsualDefaults(ctx)...) {
		for _, ref := range []string{"refs/heads/" + name, "refs/remotes/origin/" + name} {
			if _, err := repo.Resolve(ctx, ref); name != "" && err == nil {
				defaults = append(defaults, ref)
			}
		}
	}
	holding := otherBranches(ctx, repo, r.Branch, r.Since(), "")
	for _, ref := range slices.Concat(likely, defaults) {
		if slices.Contains(holding, ref) {
			return ref
		}
	}
	if r.Tip != r.Since() {
		holding = otherBranches(ctx, repo, r.Branch, r.Since(), r.Tip) // a copy of the run's branch is not what it began on
	}
	if current := repo.Target(ctx, "HEAD"); slices.Contains(holding, current) {
		return current
	}
	if len(holding) > 0 && !slices.ContainsFunc(holding, func(ref string) bool { return withoutRemote(ref) != withoutRemote(holding[0]) }) {
		return holding[0]
	}
	return cmp.Or(defaults...)
}

// otherBranches is git.Repo.BranchRefsHolding without the branches of runs, their shards and their copies on remotes.
func otherBranches(ctx context.Context, repo *git.Repo, branch, commit, without string) []string {
	refs, _ := repo.BranchRefsHolding(ctx, commit, without) // nothing holds a commit that is gone
	return slices.DeleteFunc(refs, func(ref string) bool {
		name := withoutRemote(ref)
		return name == branch || strings.HasPrefix(name, branch+"-") || strings.HasPrefix(name, "ralph/")
	})
}

// withoutRemote is "main" for the refs of both main and origin/main.
func withoutRemote(ref string) string {
	name := git.BranchName(ref)
	if strings.HasPrefix(ref, "refs/remotes/") {
		_, name, _ = strings.Cut(name, "/")
	}
	return name
}

// trunks returns the Trunk and its upstream, as far as they exist. Users rebase onto either.
func trunks(ctx context.Context, repo *git.Repo, r *state.Run) []string {
	trunk := Trunk(ctx, repo, r)
	if trunk == "" {
		return nil
	}
	if upstream := repo.BranchRef(ctx, git.BranchName(trunk)+"@{upstream}"); upstream != "" && withoutRemote(upstream) != r.Branch {
		return []string{trunk, upstream}
	}
	return []string{trunk}
}

// Behind says how far r's branch is behind the one that it began on or, if that is further, behind that one's upstream.
// It is nil if that cannot be told.
func Behind(ctx context.Context, repo *git.Repo, r *state.Run) (behind *view.Behind) {
	for i, ref := range trunks(ctx, repo, r) {
		if n, err := repo.CountCommits(ctx, "refs/heads/"+r.Branch, ref); err == nil && (behind == nil || n > behind.Commits) {
			behind = &view.Behind{Branch: git.BranchName(ref), Commits: n, Upstream: i > 0}
		}
	}
	return behind
}
