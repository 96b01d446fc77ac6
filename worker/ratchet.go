package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/flake"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Ratchet is a gate that may be red on the base. It passes when it reports no finding that the base lacks.
type Ratchet struct {
	Command string `json:"command"`

	// The rest applies only to a Command without placeholders.

	// Clean are files, as the base names them, that must have no findings at all. With any, Request.SkipIfDone skips
	// a unit whose base has none there, the prompt lists those that it has, and a guard refuses suppressions.
	Clean []string `json:"clean,omitempty"`
	// Tolerated are files that may have new findings, unless the work changes them.
	Tolerated []string `json:"tolerated,omitempty"`
}

// RatchetCommands are the commands of the Ratchets.
func (c Checks) RatchetCommands() (commands []string) {
	for _, r := range c.Ratchets {
		commands = append(commands, r.Command)
	}
	return commands
}

// fillRatchets is fill for r's ratchets.
func (l *Local) fillRatchets(ctx context.Context, r Request, commit string, changes []git.Change) ([]Gate, error) {
	filled, err := l.unit(r).Ratchets(r.Checks.RatchetCommands(), changes, l.repo.ExistsIn(ctx, commit))
	if err != nil {
		return nil, reject(err.Error(), "")
	}
	return publicGates(filled), ctx.Err()
}

// A comparer runs gates in one slot, and holds what the ratchets among them are compared with.
type comparer struct {
	local   *Local
	slot    *worktree.Slot
	log     *logfile.Log
	timeout time.Duration
	// tree, if set, is that of the commit that is judged.
	tree string
	// first puts its runs on the base ahead of other gates that wait.
	first bool
	rules []Ratchet
	// turn is its place among the gates that run on this machine.
	turn turn.Turn
	// audits says that the base itself is judged, by what was found there before, even by an earlier process.
	audits bool

	base, baseTree string
	// found are the base's findings, by the command that ran there.
	found map[string]*treeFindings
	// lucky are the tests that failed on the base only at its second reading.
	lucky []Flake
}

// readBase gets the findings on base of the ratchets among gates. moved says that it checked
// base out to do so. The caller must not hold a turn of the gate limiter.
func (c *comparer) readBase(ctx context.Context, base string, gates []Gate) (moved bool, err error) {
	gates = slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return !g.Ratchet })
	if len(gates) == 0 || base == "" {
		return false, nil
	}
	if base != c.base {
		commit, err := c.local.repo.ReadCommit(ctx, base)
		if err != nil {
			return false, err
		}
		c.base, c.baseTree, c.found = base, commit.Tree, map[string]*treeFindings{}
	}
	for _, g := range gates {
		command := gate.Gate(g).OnBase()
		if c.audits {
			c.found[command] = c.local.findings.get(command, c.baseTree)
		}
		if c.found[command] != nil {
			continue
		}
		c.found[command], err = c.local.findings.once(ctx, command, c.baseTree, func() (*treeFindings, error) {
			moved = true
			if err := c.checkout(ctx, c.base); err != nil {
				return nil, err
			}
			if err := c.local.gateLimiter.acquire(ctx, c.first, func() {}); err != nil {
				return nil, err
			}
			defer c.local.gateLimiter.release()
			return c.runOnBase(ctx, g)
		})
		if err != nil {
			return moved, err
		}
	}
	return moved, nil
}

// prepare reads a verification's base. It returns the id of its commit, and how that differs from the base.
func (c *comparer) prepare(ctx context.Context, r GateRequest) (commit string, changes []git.Change, err error) {
	if r.Base == "" || !slices.ContainsFunc(r.Gates, func(g Gate) bool { return g.Ratchet }) {
		return r.Commit, nil, nil
	}
	base, err := c.local.repo.Resolve(ctx, r.Base)
	if err != nil {
		return "", nil, err
	}
	if commit, err = c.local.repo.Resolve(ctx, r.Commit); err != nil {
		return "", nil, err
	}
	c.audits = commit == base
	if _, err := c.readBase(ctx, base, r.Gates); err != nil {
		return "", nil, err
	}
	changes, err = c.local.repo.Changes(ctx, base, commit)
	return commit, changes, err
}

func (c *comparer) checkout(ctx context.Context, commit string) error {
	failure, err := checkout(ctx, c.slot, commit)
	if failure != nil {
		return &FindingsError{Failure: *failure, Commit: commit, Setup: true}
	}
	return err
}

// runOnBase runs a ratchet on the base, which the slot holds. One that is about a unit's files
// may be past reading there, as when its test is yet to be written. What it did not report is then new.
func (c *comparer) runOnBase(ctx context.Context, g Gate) (*treeFindings, error) {
	c.log.Printf("Reading the findings of %.10s, to compare work with.", c.base)
	runner := c.runner(c.base, nil)
	runner.Tree, runner.Compare = c.baseTree, nil
	v, err := runner.Run(ctx, gate.Gate{Command: gate.Gate(g).OnBase(), Ratchet: true})
	if err != nil {
		return nil, err
	}
	if !v.Passed && !c.turn.Alone && c.turn.Crowded && flake.Read(v, flake.Work{}, true).InUse {
		if err := c.checkout(ctx, c.base); err != nil {
			return nil, err
		}
		return c.runOnBaseAlone(ctx, g)
	}
	if v.Report.Incomplete != "" && g.BaseCommand == "" {
		return nil, &FindingsError{Failure: *failureOf(v), Commit: c.base}
	}
	return findingsOf(v), nil
}

// runOnBaseAlone keeps a test that only collided with another gate from counting as red on the base.
func (c *comparer) runOnBaseAlone(ctx context.Context, g Gate) (*treeFindings, error) {
	defer func(before bool) { c.turn.Alone = before }(c.turn.Alone)
	c.turn.Alone = true
	return c.runOnBase(ctx, g)
}

// runner runs gates on commit, which the slot holds, and to which changes lead from the base.
func (c *comparer) runner(commit string, changes []git.Change) gate.Runner {
	runner := runnerIn(c.slot, c.log, c.timeout)
	if c.turn.Dir == "" {
		c.turn.Queue = c.local.queue(false)
	}
	runner.Tree, runner.Exec = c.tree, c.turn.Around(runner.Exec)
	runner.Files = func(ctx context.Context) ([]string, error) { return c.local.repo.Paths(ctx, commit) }
	runner.Compare = func(g gate.Gate) gate.Comparison { return c.comparison(g.OnBase(), changes) }
	return runner
}

func (c *comparer) comparison(command string, changes []git.Change) gate.Comparison {
	comparison := gate.Comparison{Changes: changes}
	if found := c.found[command]; found != nil {
		comparison.Base = found.Findings
	}
	if i := slices.IndexFunc(c.rules, func(r Ratchet) bool { return r.Command == command }); i >= 0 {
		comparison.Clean, comparison.Tolerated = c.rules[i].Clean, c.rules[i].Tolerated
	}
	return comparison
}

// run runs a gate on commit, as runner does. The caller holds a turn of the gate limiter.
//
// A test that a ratchet reports as new may have passed on the base by luck, and a tool that
// gives nothing may be broken for everybody. So the base is then read again, once for each tree.
func (c *comparer) run(ctx context.Context, commit string, changes []git.Change, g Gate) (gate.Verdict, error) {
	command := gate.Gate(g).OnBase()
	if found := c.found[command]; found != nil && g.Ratchet && g.BaseCommand == "" && len(changes) == 0 && !c.audits {
		v := gate.Verdict{Tree: c.baseTree, Gate: gate.Gate(g).ID(), Report: finding.Report{Findings: found.Findings}}
		return c.comparison(command, nil).Judge(gate.Gate(g), v), nil // it is the base's tree
	}
	v, err := c.runner(commit, changes).Run(ctx, gate.Gate(g))
	if err != nil || !g.Ratchet || c.found[command] == nil || c.audits || !inDoubt(v) {
		return v, err
	}
	found := c.found[command]
	if latest := c.local.findings.get(command, c.baseTree); latest.current() && latest.Twice {
		found = latest
	}
	if !found.Twice {
		if err := c.checkout(ctx, c.base); err != nil {
			return v, err
		}
		again, err := c.runOnBaseAlone(ctx, g)
		if _, unreadable := errors.AsType[*FindingsError](err); unreadable && v.Report.Incomplete == "" {
			again, err = new(*found), nil // the tool has just worked, so it is not broken
		}
		if err := errors.Join(err, c.slot.Checkout(ctx, commit)); err != nil {
			return v, err
		}
		more := finding.New(found.Findings, again.Findings, nil)
		if tests := flake.Read(gate.Verdict{Gate: v.Gate, Findings: more}, flake.Work{}, false).Tests; len(tests) > 0 {
			c.lucky = append(c.lucky, Flake{Gate: g.Command, Tests: tests})
		}
		again.Findings, again.Twice = slices.Concat(found.Findings, more), true
		found = again
		c.local.findings.put(command, found)
	}
	c.found[command] = found
	return c.comparison(command, changes).Judge(gate.Gate(g), v), nil
}

func inDoubt(v gate.Verdict) bool {
	if v.Report.Incomplete != "" {
		return len(v.Report.Findings) == 0
	}
	return len(v.Findings) > 0 && !slices.ContainsFunc(v.Findings, func(f finding.Finding) bool { return f.Test == "" })
}

// readBase gets the base's findings for the attempt's ratchets. The slot holds the work afterwards, if it did before.
func (a *attempt) readBase(ctx context.Context) error {
	gates, err := a.fillRatchets(ctx, a.request, a.request.Base, nil)
	if err != nil {
		return err
	}
	moved, err := a.comparer.readBase(ctx, a.request.Base, slices.Concat(gates, a.request.Checks.Inherited))
	if moved && err == nil {
		_, err = checkout(ctx, a.slot, a.work) // a set-up that the work breaks is reported with its gates
	}
	return err
}

// baseFindings are the findings on the attempt's base of a ratchet that has no placeholders.
func (a *attempt) baseFindings(command string) []finding.Finding {
	return a.comparer.comparison(command, nil).Base
}

// comparisons are what the check script compares its ratchets with.
func (a *attempt) comparisons() map[string]gate.Comparison {
	all := map[string]gate.Comparison{}
	for command := range a.comparer.found {
		all[command] = a.comparer.comparison(command, nil)
	}
	return all
}
