package worker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A whole migration from the four public packages: plan, attempt, land. One unit
// fails its own gate, and one passes alone but not with the work before it.
func Example_migration() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	tip := sh(dir, `
		git init -q -b main repo && cd repo
		git config user.name Example && git config user.email example@example.com
		echo 'port 80' >a.conf; echo 'port=80' >b.conf; echo 'port  80' >c.conf; echo 'port 81' >d.conf
		git add . && git commit -qm Start && git branch feature
		git rev-parse HEAD`)
	repo := filepath.Join(dir, "repo")
	const migrated, distinct = "grep -q ^listen {file}", `test -z "$(grep -h ^listen *.conf | sort | uniq -d)"`

	// Plan.
	plan := must(planner.Glob(ctx, planner.GlobOptions{Repo: repo, Base: tip, Patterns: []string{"*.conf"}}))

	// Attempt.
	pool := must(worktree.Open(ctx, worktree.Options{Repo: repo, Dir: filepath.Join(dir, "worktrees")}))
	defer pool.Close()
	runner := must(worker.NewLocal(ctx, worker.LocalOptions{Repo: repo, Pool: pool, LogDir: filepath.Join(dir, "logs")}))
	defer runner.Close()
	var waiting []merge.Candidate
	gates := map[string]worker.Gate{}
	for i, unit := range plan.Units {
		key := fmt.Sprint(i)
		request := worker.Request{Key: key, Ref: "refs/ralph-fanout/example/" + key, Unit: unit.ID, Files: unit.Files, Attempt: 1, Base: tip,
			Agent:  worker.Agent{Command: "sed 's/^port  */listen /' {file} >next && mv next {file}"},
			Checks: worker.Checks{Gates: []string{migrated, distinct}}}
		result := must(runner.Run(ctx, request, nil))
		if result.Outcome != worker.Passed {
			fmt.Println(unit.ID, "failed alone")
			continue
		}
		// The queue knows a gate only by its id, and runs each id once for a batch.
		filled, violation, err := runner.Inspect(ctx, request, result.Commit)
		if err != nil || violation != "" {
			log.Fatal(violation, err)
		}
		candidate := merge.Candidate{Unit: unit.ID, Commit: result.Commit, Subject: "Migrate " + unit.ID}
		for _, g := range filled {
			gates[g.Command] = g
			candidate.Gates = append(candidate.Gates, merge.Gate{ID: g.Command, Late: g.Merge})
		}
		waiting = append(waiting, candidate)
	}

	// Land.
	queue := must(merge.Open(ctx, merge.Options{Repo: repo, Branch: "feature", Run: "example",
		Verify: func(ctx context.Context, commit string, ids []merge.Gate) (*merge.Failure, error) {
			v := worker.Verification{Commit: commit}
			for _, g := range ids {
				v.Gates = append(v.Gates, gates[g.ID])
			}
			passed, failure, err := runner.Verify(ctx, v)
			if failure == nil {
				return nil, err
			}
			return &merge.Failure{Gate: ids[passed], Reason: failure.Reason, Output: failure.Output}, err
		}}))
	defer queue.Close()
	settle := func(unit, outcome string) {
		fmt.Println(unit, outcome)
		waiting = slices.DeleteFunc(slices.Clone(waiting), func(c merge.Candidate) bool { return c.Unit == unit })
	}
	for len(waiting) > 0 {
		round := must(queue.Land(ctx, merge.Batch{Tip: tip, Candidates: waiting, OnLanded: func(landings []merge.Landing) {
			for _, l := range landings {
				tip = l.Commit
				settle(l.Unit, "landed")
			}
		}}))
		for _, conflict := range round.Conflicts {
			settle(conflict.Unit, "conflicts")
		}
		if round.Culprit != "" {
			settle(round.Culprit, "failed as merged")
		} else if round.Failure != nil {
			log.Fatal("the branch itself fails: ", round.Failure.Reason)
		}
	}
	fmt.Println(sh(repo, "git grep listen feature"))
	// Output:
	// b.conf failed alone
	// a.conf landed
	// c.conf failed as merged
	// d.conf landed
	// feature:a.conf:listen 80
	// feature:d.conf:listen 81
}
