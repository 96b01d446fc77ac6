package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A Reviewer deals with work that has landed.
type Reviewer interface {
	// Files gives units' files as tip names them, by id.
	Files(ctx context.Context, base, tip string, works []Work) (map[string][]string, error)
	// Revert takes units off the branch. It is called in the merger's turn.
	Revert(ctx context.Context, job RevertJob) (RevertResult, error)
}

// A RevertJob is units to take off, and what must pass without them.
type RevertJob struct {
	Base, Tip string
	// Others stay, and have gates of their own.
	Units, Others []RevertUnit
	// Gates and Ratchets are those that need no unit.
	Gates, Ratchets []string
	Flaky           []string
	OnGate          func(worker.Gate)
}

// A RevertUnit is a landed unit as a revert sees it.
type RevertUnit struct {
	Work
	Subject string
	// Gates may hold placeholders.
	Gates []string
	// Dependent says that it depends on one that is to go.
	Dependent bool
}

// A RevertResult has the commits that are now on the branch, or else why nothing has changed.
type RevertResult struct {
	Reverts          []merge.Landing
	Refusal, Warning string
}

// maxOtherGates bounds how long a revert holds up the queue for the gates of later units.
const maxOtherGates = 100

// A gitReviewer is the real Reviewer.
type gitReviewer struct {
	*queueMerger
	lock *os.File
}

// A reversal is a job on its way.
type reversal struct {
	gitReviewer
	RevertJob
	found workFinder
	// befores are the commits that the units landed on, oldest first, and since the place of the oldest unit's.
	befores []string
	since   int
	// commit is the last revert.
	commit  string
	warning string
}

func (g gitReviewer) Revert(ctx context.Context, job RevertJob) (RevertResult, error) {
	found, err := findWork(ctx, g.setup.Repo, g.setup.ID.ID, job.Base, job.Tip)
	if err != nil {
		return RevertResult{}, err
	}
	r := reversal{gitReviewer: g, RevertJob: job, found: found}
	reverts, refusal, err := r.write(ctx)
	for _, check := range []func(context.Context) (string, error){r.runRatchets, r.runGates} {
		if refusal == "" && err == nil {
			refusal, err = check(ctx)
		}
	}
	if refusal != "" || err != nil {
		return RevertResult{Refusal: refusal}, err
	}
	if err := g.setup.Repo.MoveBranch(ctx, git.Move{Branch: g.setup.ID.Branch, From: job.Tip, To: r.commit, Hold: g.lock}); err != nil {
		return RevertResult{}, err
	}
	return RevertResult{Reverts: reverts, Warning: r.warning}, nil
}

// write makes the commits, the latest unit's first.
func (r *reversal) write(ctx context.Context) (reverts []merge.Landing, refusal string, err error) {
	var units []merge.Reversal
	for _, u := range r.Units {
		commits := r.found.commits(ctx, u.Work)
		if len(commits) == 0 {
			return nil, text.Name(u.Unit) + " was squashed with other work, and git no longer has its own commit. Undo it in a commit of your own.", nil
		}
		units = append(units, merge.Reversal{Unit: u.Unit, Subject: u.Subject, Commits: commits})
	}
	slices.SortStableFunc(units, func(a, b merge.Reversal) int { return r.found.places[a.Commits[0]] - r.found.places[b.Commits[0]] })
	for _, u := range units {
		before, err := r.setup.Repo.Resolve(ctx, u.Commits[0]+"^")
		if err != nil {
			return nil, "", err
		}
		r.befores = append(r.befores, before)
	}
	r.since = r.found.places[units[0].Commits[0]]
	slices.Reverse(units)
	reverts, round, err := r.queue.Revert(ctx, r.Tip, units)
	switch {
	case err != nil:
		return nil, "", err
	case len(round.Conflicts) > 0:
		c := round.Conflicts[0]
		return nil, r.describeConflict(ctx, c, units[slices.IndexFunc(units, func(u merge.Reversal) bool { return u.Unit == c.Unit })].Commits), nil
	case len(round.Rejections) > 0:
		return nil, describeFailure("Without "+text.Name(round.Rejections[0].Unit)+", ", fromQueue(round.Rejections[0].Failure)), nil
	}
	r.commit = reverts[len(reverts)-1].Commit
	return reverts, "", nil
}

// describeConflict names the later work that is in the way.
func (r *reversal) describeConflict(ctx context.Context, conflict merge.Conflict, commits []string) string {
	var units, others []string
	for _, c := range r.found.Commits[r.found.places[commits[0]]:] {
		changes, _ := r.setup.Repo.Changes(ctx, "", c.ID) // only a hint
		switch {
		case c.Cancelled || slices.Contains(c.Units, conflict.Unit):
		case !slices.ContainsFunc(git.Paths(changes), func(path string) bool { return slices.Contains(conflict.Paths, path) }):
		case len(c.Units) == 0:
			others = append(others, fmt.Sprintf("commit %.10s", c.ID))
		case !slices.Contains(units, c.Units[0]):
			units = append(units, c.Units...)
		}
	}
	s := fmt.Sprintf("Taking %s off conflicts in %s", text.Name(conflict.Unit), text.List(conflict.Paths))
	if later := slices.Concat(units, others); len(later) > 0 {
		s += ", changed since by " + text.List(later)
	}
	if s += ".\nResolve that by hand"; len(units) > 0 {
		s = strings.TrimSuffix(s, "Resolve that by hand") + "Revert those units with it, or resolve that by hand"
	}
	s += " on " + r.setup.ID.Branch + ", which the run then recognises: git revert"
	for _, id := range slices.Backward(commits) {
		s += fmt.Sprintf(" %.10s", id)
	}
	return s
}

// runRatchets refuses the findings that are neither on the tip nor were there before the units landed.
func (r *reversal) runRatchets(ctx context.Context) (refusal string, err error) {
	for _, command := range r.Ratchets {
		r.OnGate(worker.Gate{Command: command, Ratchet: true})
		read := func(commit string) ([]worker.Finding, error) {
			return r.local.Findings(ctx, worker.FindingsRequest{Commit: commit, Command: command, Timeout: r.setup.Settings.GateTimeout})
		}
		now, err := read(r.commit)
		if unreadable, ok := errors.AsType[*worker.FindingsError](err); ok {
			return r.refuse(unreadable.Failure, builtOnRemedy)
		} else if err != nil {
			return "", err
		}
		added := now
		var earlier [][]worker.Finding
		for _, commit := range append([]string{r.Tip}, r.befores...) {
			if len(added) == 0 {
				break
			}
			findings, err := read(commit)
			if _, unreadable := errors.AsType[*worker.FindingsError](err); err != nil && !unreadable {
				return "", err
			}
			earlier = append(earlier, findings)
			added = sched.Beyond(now, earlier...)
		}
		if len(added) > 0 {
			f := worker.Failure{Reason: gate.Gate{Command: command, Ratchet: true}.Name() + " reports " + text.Count(len(added), "finding") + " that it did not report before the work landed"}
			for _, finding := range added {
				f.Output += finding.Text + "\n"
			}
			return r.refuse(f, builtOnRemedy)
		}
	}
	return "", nil
}

const builtOnRemedy = "If later units have built on this work, revert them with it."

// runGates runs the run's gates, and then those of single units. One of the latter does not count if it
// was red before: for a unit that is going, before that landed, and for one that stays, on the tip.
func (r *reversal) runGates(ctx context.Context) (refusal string, err error) {
	shared := asGates(r.Gates)
	own, others := r.unitGates(ctx)
	report, err := r.run(ctx, r.commit, slices.Concat(shared, own, others))
	passed, failure := report.FirstFailure()
	switch {
	case err != nil || failure == nil:
		return "", err
	case report.Setup != nil:
		return r.refuse(*failure, builtOnRemedy)
	case passed < len(shared):
		onTip, err := r.run(ctx, r.Tip, shared[:passed+1])
		if err != nil {
			return "", err
		}
		if _, red := onTip.FirstFailure(); red != nil {
			return r.refuse(*failure, "The gates fail on the branch as it is, too. Put that right first, or name the unit that broke them as well.")
		}
		return r.refuse(*failure, builtOnRemedy)
	}
	verdicts := report.Verdicts[len(shared):]
	for i, commit := range []string{r.befores[0], r.Tip} {
		failed := slices.DeleteFunc(slices.Clone([][]worker.Verdict{verdicts[:len(own)], verdicts[len(own):]}[i]), func(v worker.Verdict) bool { return v.Failure == nil })
		if len(failed) == 0 {
			continue
		}
		gates := slices.Clone(shared) // which may build what the others need
		for _, v := range failed {
			gates = append(gates, v.Gate)
		}
		before, err := r.run(ctx, commit, gates)
		if err != nil {
			return "", err
		}
		for j, v := range failed {
			if before.Setup != nil || before.Verdicts[len(shared)+j].Failure == nil {
				return r.refuse(*v.Failure, builtOnRemedy)
			}
		}
	}
	return "", nil
}

// unitGates fills in the gates of the units that go, and of those that may have built on them.
func (r *reversal) unitGates(ctx context.Context) (own, others []worker.Gate) {
	exists := r.setup.Repo.ExistsIn(ctx, r.commit)
	scopeOf, seen := r.setup.Scopes(ctx, r.Tip), map[gate.ID]bool{}
	fill := func(u RevertUnit, files []string) (gates []worker.Gate) {
		for _, template := range u.Gates {
			filled, err := gate.Unit{ID: u.Unit, Files: files, Attempt: 1}.Gates([]string{template}, nil, exists)
			if err != nil {
				continue // the placeholder's value goes with the work
			}
			id := filled[0].BatchID(!placeholder.Has(template) && scopeOf(template).PerUnit)
			if !seen[id] {
				seen[id], gates = true, append(gates, worker.Gate(filled[0]))
			}
		}
		return gates
	}
	// These come first, so that a gate which both kinds have is judged as one that stays.
	unchecked := 0
	for _, dependents := range []bool{true, false} {
		for _, u := range r.Others {
			switch in := r.found.Units[u.Unit]; {
			case u.Dependent != dependents || !u.Dependent && (in == nil || r.found.places[in.Latest] < r.since):
			case !u.Dependent && len(others) >= maxOtherGates:
				unchecked++
			default:
				others = append(others, fill(u, r.found.files(ctx, u.Work))...)
			}
		}
	}
	if unchecked > 0 {
		r.warning = fmt.Sprintf("The revert was checked with %d gates of single later units, and not with those of %s more; a --merge-gate would cover them all.", len(others), text.Count(unchecked, "unit"))
	}
	for _, u := range r.Units {
		own = append(own, fill(u, u.Files)...)
	}
	return own, others
}

func (r *reversal) run(ctx context.Context, commit string, gates []worker.Gate) (worker.GateReport, error) {
	return r.local.RunGates(ctx, worker.GateRequest{Commit: commit, Gates: gates, Timeout: r.setup.Settings.GateTimeout, KeepGoing: true, Reruns: &worker.Reruns{Flaky: r.Flaky}},
		worker.GateWatcher{OnStart: r.OnGate})
}

func (r *reversal) refuse(f worker.Failure, remedy string) (string, error) {
	return describeFailure("With the revert, ", f) + "\n" + remedy, r.diskFull(f)
}

func describeFailure(lead string, f worker.Failure) string {
	return lead + f.Reason + cmp.Or(finding.Quote(f.Output), ".")
}
