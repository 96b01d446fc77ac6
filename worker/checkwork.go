package worker

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// changed reports whether the work is more than notes for later agents.
func (a *attempt) changed() bool {
	return slices.ContainsFunc(git.Paths(a.changes), func(name string) bool {
		notes := path.Base(name) == "AGENTS.md" || path.Base(name) == "CLAUDE.md"
		return !notes || slices.Contains(a.request.Files, name)
	})
}

// checkWork takes the finished agent's work through the formatters, guards and gates.
func (a *attempt) checkWork(ctx context.Context) error {
	checks := a.request.Checks
	if s := a.stranded; s.Ref != "" {
		return reject("edited inside the submodule "+text.List(s.Submodules)+", which a commit here cannot hold: leave its files alone, or check out a commit that is published",
			"The edits were undone, and kept as a patch: git show "+s.Ref)
	}
	if !a.changed() && a.request.MustChange && !a.unclaimed && a.request.Verifier == nil {
		return &rejection{Failure{Reason: "the agent changed nothing"}.Without(a.result.LeftOut)}
	}
	if err := a.updateLockfiles(ctx); err != nil {
		return err
	}
	if a.changed() && len(checks.Fix) > 0 {
		if err := a.runFormatters(ctx); err != nil {
			return err
		}
	}
	if a.changed() && checks.Hooks && !a.unclaimed {
		if err := a.commitHooks(ctx); err != nil {
			return err
		}
	}
	request := a.request
	if checks.Detect {
		found, _, err := detect.Gates(func(name string) ([]byte, error) { return a.repo.Read(ctx, a.work+":"+name) }, "")
		if err != nil {
			return reject(err.Error(), "")
		}
		a.result.Found, request.Checks.Gates = found, slices.Concat(found, checks.Gates)
	}
	gates, violation, err := a.Inspect(ctx, request, a.work)
	if err != nil {
		return err
	}
	if violation != "" {
		return reject(violation, "")
	}
	// The agent may have moved on to a later base.
	if _, err := a.comparer.readBase(ctx, a.request.Base, gates); err != nil {
		return err
	}
	if err := a.checkoutWork(ctx); err != nil {
		return err
	}
	verdicts, err := a.runGates(ctx, slices.DeleteFunc(gates, func(g Gate) bool { return g.Merge }))
	if err != nil {
		return err
	}
	if err := a.compareTests(ctx, request, verdicts); err != nil {
		return err
	}
	if err := a.noteLineEnds(ctx); err != nil {
		return err
	}
	switch {
	case !a.changed() && !a.request.MustChange:
		a.result.Outcome = Unchanged
	case a.request.Verifier != nil && !a.unclaimed:
		return a.runVerifier(ctx)
	default:
		a.result.Outcome = Passed
	}
	return nil
}

// passedInCheckScript returns the verdicts of the agent's check script, if that has passed these gates on exactly the work.
// The agent could forge that, and would gain nothing: the merger runs the gates too.
func (a *attempt) passedInCheckScript(ctx context.Context, gates []Gate) []gate.Verdict {
	if a.check == nil {
		return nil
	}
	work, err := a.repo.ReadCommit(ctx, a.work)
	output, passed := a.check.Passed(work.Tree, internalGates(gates))
	if err != nil || !passed {
		return nil
	}
	a.log.Printf("The check script has passed on this tree, so the gates do not run again until it is merged.")
	a.gateOutput = text.Tail(output, 100, 6000)
	return a.check.Verdicts(work.Tree, internalGates(gates))
}

// runGates rejects the work at the first gate that fails. An iteration runs the rest too, to show how each stands.
func (a *attempt) runGates(ctx context.Context, gates []Gate) (verdicts []gate.Verdict, err error) {
	if verdicts = a.passedInCheckScript(ctx, gates); verdicts == nil {
		if verdicts, err = a.tryGates(ctx, gates); err != nil {
			return nil, err
		}
	}
	for i, v := range verdicts {
		if a.request.Iteration != nil {
			a.result.Gates = append(a.result.Gates, GateResult{Command: gates[i].Command, Passed: v.Passed})
		}
	}
	if first := failureOf(verdicts...); first != nil {
		return nil, &rejection{first.Without(a.result.LeftOut)}
	}
	return verdicts, nil
}

// checkoutWork makes the worktree hold exactly the work, with its dependencies.
func (a *attempt) checkoutWork(ctx context.Context) error {
	a.enterStage(StageGate, "")
	failure, err := checkout(ctx, a.slot, a.work)
	if failure != nil {
		return &rejection{*failure}
	}
	return err
}

func (a *attempt) runFormatters(ctx context.Context) error {
	commands, err := a.fillForWork(ctx, a.request.Checks.Fix...)
	if err != nil {
		return err
	}
	if err := a.checkoutWork(ctx); err != nil {
		return err
	}
	if err := a.beginEdits(ctx); err != nil {
		return err
	}
	var failure *Failure
	for _, command := range commands {
		command.Label = "--fix"
		if failure, err = a.runGate(ctx, command); failure != nil || err != nil {
			break
		}
	}
	if err := errors.Join(a.snapshot(ctx), err); err != nil || failure == nil {
		return err
	}
	return &rejection{*failure}
}

// fillForWork fills in commands for the unit's files as the work has named them.
func (a *attempt) fillForWork(ctx context.Context, commands ...string) ([]Gate, error) {
	return a.fill(ctx, a.request, a.work, a.changes, commands...)
}

// runGate runs a command whose first failure is final.
func (a *attempt) runGate(ctx context.Context, g Gate) (*Failure, error) {
	v, _, err := a.runLimited(ctx, g, false)
	if err != nil {
		return nil, err
	}
	return failureOf(v), nil
}

// runLimited runs a command once there is room for it, and reports whether another gate ran meanwhile.
func (a *attempt) runLimited(ctx context.Context, g Gate, alone bool) (v gate.Verdict, crowded bool, err error) {
	own := &a.comparer.turn
	own.OnWait = func() { a.enterStage(StageWait, text.Line(g.Command)) }
	own.OnStart = func() { a.enterStage(StageGate, text.Line(g.Command)) }
	if err := a.gateLimiter.acquire(ctx, false, own.OnWait); err != nil {
		return v, false, err
	}
	defer a.gateLimiter.release()
	own.OnStart()
	defer func() { own.OnWait, own.OnStart = nil, nil }()
	return a.comparer.runInTurn(ctx, a.work, a.changes, g, alone)
}
