package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/lockfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A syncer does a sync's work in git.
type syncer struct {
	target *setup.Target
	merger *queueMerger
	lock   *os.File

	// begins says that this process is to open a sync onto the ref name. former, if
	// set, is the latest of that ref's commits that the branch has, even if the ref has dropped it.
	begins       bool
	name, former string
}

// stagingRefs is the namespace, within a run's, of the refs that keep staging commits alive.
const stagingRefs = "staging/"

// record is Session.record before there is a session.
func (p *opener) record(e state.Event) {
	e.Time = journalTime()
	e = sched.WithEffects(p.run, e)
	p.env.Journal.Append(e)
	p.run.Apply(e)
}

// chooseOnto returns the commit that the run is to be based on, or "" if neither an open sync nor this command says.
// It closes a sync that the branch has left behind: whoever moved it, we or a person, git is the truth again.
func (p *opener) chooseOnto(ctx context.Context) (onto string, err error) {
	r, repo := p.run, p.target.Repo
	y := &syncer{target: &p.target, merger: &p.merger, lock: p.lock}
	p.env.syncer = y
	if r.Sync != nil {
		onto, y.name = r.Sync.Onto, r.Sync.Name
	}
	if p.Command == sched.Sync {
		if onto, err = p.resolveOnto(ctx); err != nil {
			return "", err
		}
	}
	tip, err := repo.Tip(ctx, r.Branch)
	if onto == "" || err != nil {
		return "", err
	}
	has := func(tip, commit string) bool {
		yes, _ := repo.IsAncestor(ctx, commit, tip) // a missing commit has and is in nothing
		return yes
	}
	arrived := tip == "" || has(tip, onto)
	if open := r.Sync; open != nil && (arrived || !has(tip, open.From) || !has(onto, open.Onto)) {
		if kept := fmt.Sprintf("%sunfinished-sync-%d", p.target.Refs(), r.Syncs+1); !has(tip, r.Tip) && !p.DryRun {
			if err := repo.SetRef(ctx, kept, r.Tip); err != nil {
				return "", err
			}
			p.warnings = append(p.warnings, fmt.Sprintf("The unfinished sync onto %s is given up; what it had replayed is kept as %s.", open.Name, kept))
		}
		if p.record(state.Event{Synced: true}); p.Command != sched.Sync {
			return "", nil
		}
	}
	switch {
	case p.Command != sched.Sync:
		return onto, nil
	case tip != "" && arrived:
		p.notes = append(p.notes, fmt.Sprintf("%s has all of %s, so nothing is replayed.", r.Branch, y.name))
		if has(r.Base, onto) && has(tip, r.Base) {
			return r.Base, nil
		}
		return onto, nil
	}
	y.begins = !arrived && (r.Sync == nil || r.Sync.Onto != onto)
	return onto, p.excuse(repo.CheckNotCheckedOut(r.Branch))
}

// resolveOnto finds the commit that `sync` asks for.
func (p *opener) resolveOnto(ctx context.Context) (string, error) {
	r, repo, y := p.run, p.target.Repo, p.env.syncer
	name := cmp.Or(p.Onto, y.name, setup.Trunk(ctx, repo, r))
	ref := repo.BranchRef(ctx, name)
	if name == "" || ref == "refs/heads/"+r.Branch {
		return "", fmt.Errorf("name the branch that %s is to follow, as in `ralph-fanout sync --onto main`", r.Branch)
	}
	y.name = git.BranchName(cmp.Or(ref, name))
	onto, err := repo.Resolve(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s names no commit; give a branch, tag or commit id with --onto", text.Name(y.name))
	} else if err != nil {
		return "", err
	}
	if tip, err := repo.Tip(ctx, r.Branch); err == nil && tip != "" {
		if common, _ := repo.MergeBase(ctx, tip, onto); common == "" {
			return "", fmt.Errorf("%s and %s have no commit in common; name another with --onto, or deepen a shallow clone with `git fetch --unshallow`", y.name, r.Branch)
		}
	}
	if ref == "" {
		return onto, nil
	}
	if ref != r.Trunk {
		p.record(state.Event{Trunk: ref})
	}
	if upstream, ahead := repo.Upstream(ctx, ref); ahead > 0 {
		p.warnings = append(p.warnings, fmt.Sprintf("%s is %s ahead of %s, and a sync does not pull; update %[3]s first, or pass `--onto %[1]s`.", upstream, text.Count(ahead, "commit"), y.name))
	}
	y.former = repo.OnceOn(ctx, ref, r.Base)
	return onto, nil
}

func (y *syncer) staging(s *state.Sync) string { return y.target.Refs() + stagingRefs + s.Onto[:10] }

// rebaser returns a function that applies a commit's change to another commit, with the attributes of tip.
func (y *syncer) rebaser(ctx context.Context, tip string) func(commit, onto string) (lockfile.Rebased, error) {
	rules := lockfile.Rules{Regenerate: y.target.Settings.Regenerate, Union: y.target.Settings.Union}
	return func(commit, onto string) (lockfile.Rebased, error) {
		var dir string
		defer func() { y.merger.releaseWorkdir(dir) }()
		return rules.Rebase(ctx, y.target.Repo, commit, onto, sync.OnceValues(func() (_ string, err error) {
			dir, err = y.merger.workdir(ctx, tip)
			return dir, err
		}))
	}
}

// try stacks the picks at places on tip, ungated. It returns, by place, the work that the queue is to get for
// those that apply. The work ends before the first pick whose result the queue may yet change.
func (y *syncer) try(ctx context.Context, tip string, picks []state.Pick, places []int) (work map[int]string, trial sched.Replay, err error) {
	repo, rebase := y.target.Repo, y.rebaser(ctx, tip)
	top, err := repo.ReadCommit(ctx, tip)
	if err != nil {
		return nil, trial, err
	}
	work, tree, touched, sure := map[int]string{}, top.Tree, map[string]bool{}, true
	for _, i := range places {
		p := picks[i]
		rebased, err := rebase(p.Commit, tip)
		switch {
		case err != nil:
			return nil, trial, err
		case len(rebased.Conflicts) > 0:
			trial.Refused = append(trial.Refused, sched.Refused{Index: i, Conflicts: rebased.Conflicts})
			continue
		case rebased.Tree == tree && len(rebased.Stale) == 0 && len(p.Paths) > 0:
			// It may be empty only thanks to a pick that the gates will refuse.
			if sure = sure && len(trial.Refused) == 0 && !slices.ContainsFunc(p.Paths, func(path string) bool { return touched[path] }); sure {
				trial.Empty = append(trial.Empty, i)
			}
			continue
		}
		if tip, err = repo.WriteCommit(ctx, git.Commit{Tree: rebased.Tree, Parent: tip, Message: git.WorkMessage}); err != nil {
			return nil, trial, err
		}
		if tree = rebased.Tree; sure {
			work[i] = tip
		}
		if len(rebased.Stale) > 0 && sure {
			work[i], sure = p.Commit, false // the queue regenerates its lockfiles
		}
		for _, path := range p.Paths {
			touched[path] = true
		}
	}
	return work, trial, nil
}

// replay lands the picks at places, which b offers in that order. It runs no gate while any of them
// conflicts, since those that rest on that one must wait.
func (y *syncer) replay(ctx context.Context, b Batch, picks []state.Pick, places []int) (sched.Replay, error) {
	work, replay, err := y.try(ctx, b.Tip, picks, places)
	if err != nil || len(replay.Refused) > 0 || len(work) == 0 {
		return replay, err
	}
	placeOf, offers := map[string]int{}, b.Offers
	b.Offers = nil
	for n, offer := range offers {
		if offer.Commit = work[places[n]]; offer.Commit != "" {
			placeOf[offer.Request.Unit], b.Offers = places[n], append(b.Offers, offer)
		}
	}
	b.OnRejected = func(r sched.Rejection) {
		replay.Refused = append(replay.Refused, sched.Refused{Index: placeOf[r.Unit], Rejection: r})
	}
	round, err := y.merger.Land(ctx, b)
	for _, r := range round.Rejected {
		b.OnRejected(r)
	}
	for _, c := range round.Conflicts {
		replay.Refused = append(replay.Refused, sched.Refused{Index: placeOf[c.Unit], Conflicts: c.Paths})
	}
	slices.SortFunc(replay.Refused, func(a, b sched.Refused) int { return a.Index - b.Index })
	replay.RedTip = round.RedTip
	return replay, err
}

// move takes the branch to the staging commit, and keeps its old tip in the ref kept. It returns
// where the branch is, which is elsewhere if it has got commits that the sync does not know.
func (y *syncer) move(ctx context.Context, r *state.Run, kept string) (tip string, err error) {
	repo, refs := y.target.Repo, y.target.Refs()
	if tip, err = repo.Tip(ctx, r.Branch); err != nil {
		return "", err
	}
	if tip != r.Sync.From {
		if added, _ := repo.IsAncestor(ctx, r.Sync.From, tip); !added {
			return "", fmt.Errorf("%s was rewritten or deleted during the sync, and is left as it is; `ralph-fanout sync` starts again from there", r.Branch)
		}
		return tip, nil
	}
	if err := repo.SetRef(ctx, kept, tip); err != nil {
		return "", err
	}
	if err := repo.ReplaceBranch(ctx, git.Move{Branch: r.Branch, From: tip, To: r.Tip, Hold: y.lock}); err != nil {
		return "", err
	}
	// Any that stay are harmless, and `clean` removes them.
	staged, _ := repo.Refs(ctx, refs+stagingRefs)
	_ = repo.DeleteRefs(ctx, slices.Collect(maps.Keys(staged)))
	return r.Tip, nil
}
