package run_test

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const theCodemod = "codemod"

// A unitRecord is what has really happened to a unit, whatever the journal says.
type unitRecord struct {
	random *rand.Rand
	needs  []string
	// edits counts the starts of an agent or the codemod, and reds its changes that fail when merged.
	edits, reds int
	// pair is that of its first change.
	pair int
	// finished says that it has finished work which nothing has turned down, so another agent would be paid twice.
	finished bool
	// unchanged and sawCodemod say that an attempt changed nothing, and that the codemod has run.
	unchanged, sawCodemod bool
}

func (u *unitRecord) chance(p float64) bool { return u.random.Float64() < p }

// Run keeps the contract of worker.Local.
func (p *process) Run(ctx context.Context, r worker.Request, report func(worker.Progress)) (worker.Result, error) {
	defer p.lock()()
	result := worker.Result{Outcome: worker.Interrupted}
	if p.killed || ctx.Err() != nil {
		return result, nil
	}
	u, base := p.records[r.Unit], p.commits[r.Base]
	defer p.takePlace()()
	p.checkStart(r)
	p.unlocked(func() { report(worker.Progress{Stage: worker.StageAgent}) })

	prior := p.commits[r.Prior]
	if prior != nil && len(prior.conflicts(base)) > 0 {
		prior, u.finished = nil, false
	}
	if r.SkipAgent && prior != nil {
		result.Commit, result.Paths, result.AgentDone = p.commit(base, "", prior.changes...).id, prior.paths(), true
	} else {
		result = p.edit(ctx, r)
	}
	if !p.survives() {
		return result, nil
	}
	p.receipts[r.Key], p.paid, u.finished = result, p.paid+result.Dollars(), u.finished || result.AgentDone
	if u.edits == 1 {
		p.fed = time.Now()
	}
	if !p.survives() || !result.AgentDone || !p.spend(ctx, p.checkTime, &p.working) {
		return result, nil
	}
	if work := p.commits[result.Commit].changes[0]; work.fails {
		result.Outcome, u.finished = worker.Failed, false
		result.Failure = worker.Failure{Gate: theGate, Reason: "the gate failed", Output: []string{"this error", "that error"}[u.random.IntN(2)]}
	} else {
		result.Outcome, work.passed = worker.Passed, true
	}
	return result, nil
}

// takePlace holds the promise that attempts and the fleet's screenings share --jobs.
func (p *process) takePlace() (leave func()) {
	if p.places++; p.places > p.settings.Jobs {
		p.t.Errorf("%d workers are in use with -j %d", p.places, p.settings.Jobs)
	}
	return func() { p.places-- }
}

// checkStart holds the promises that only a worker can see.
func (p *process) checkStart(r worker.Request) {
	if u := p.stored.Unit(r.Unit); u == nil || u.State != state.Running || u.Last().Key != r.Key {
		p.t.Errorf("%s starts before the journal has its attempt", r.Unit)
	}
	for _, id := range p.records[r.Unit].needs {
		if !p.records[id].unchanged && !p.commits[r.Base].hasUnit(id) {
			p.t.Errorf("%s starts on a commit without %s, which it needs", r.Unit, id)
		}
	}
}

// edit plays the agent or the codemod. A model looks at its budget before each call, as the CLIs do.
func (p *process) edit(ctx context.Context, r worker.Request) worker.Result {
	result, u, model := worker.Result{Outcome: worker.Interrupted}, p.records[r.Unit], r.Agent.Name != ""
	if u.finished {
		p.t.Errorf("%s is paid for again, though its work was finished", r.Unit)
	}
	if u.sawCodemod = u.sawCodemod || r.Agent.Command == theCodemod; u.sawCodemod != (p.settings.Codemod != "") {
		p.t.Errorf("%s goes to the agent before the codemod", r.Unit)
	}
	if !p.spend(ctx, r.Delay, new(time.Duration)) {
		return result
	}
	if model && u.chance(p.limited) {
		result.Outcome, result.Stopped, result.Failure.Reason = worker.Throttled, r.Agent.Name, "too many requests"
		if u.chance(0.5) {
			result.Outcome, result.ResetAt = worker.Limited, time.Now().Add(time.Duration(u.random.Int64N(int64(time.Hour))))
		}
		return result
	}
	u.edits++
	done := p.spend(ctx, p.agentTime+time.Duration(u.random.Int64N(int64(9*p.agentTime))), &p.working)
	if model && p.dearestCall > 0 {
		result.CostUSD = new(0.0)
		for range 1 + u.random.IntN(8) {
			if r.BudgetUSD > 0 && *result.CostUSD >= r.BudgetUSD {
				result.Outcome, result.Failure.Reason, done = worker.OverBudget, "over budget", false
				break
			}
			*result.CostUSD += p.dearestCall * (0.1 + 0.9*u.random.Float64())
		}
	}
	switch {
	case done && r.Prior == "" && u.chance(p.unchanged):
		result.Outcome, u.unchanged = worker.Unchanged, true
	case done || model: // a command that was cut short starts over
		work := &change{unit: r.Unit, paths: []string{r.Files[0]}, fails: !done || u.chance(p.fails), red: u.reds < p.maxReds && u.chance(p.red)}
		if work.red {
			u.reds++
		}
		if u.edits == 1 {
			work.pair = u.pair
		}
		if u.chance(p.shares) {
			work.paths = append(work.paths, sharedFiles[u.random.IntN(len(sharedFiles))])
		}
		result.Commit, result.Paths, result.AgentDone = p.commit(p.commits[r.Base], "", work).id, work.paths, done
	}
	return result
}

func (p *process) Salvage(_ context.Context, r worker.Request) (worker.Result, error) {
	defer p.lock()()
	result := p.receipts[r.Key]
	result.Outcome = worker.Interrupted
	return result, nil
}

func (p *process) RunGates(ctx context.Context, r worker.GateRequest, w worker.GateWatcher) (worker.GateReport, error) {
	defer p.lock()()
	p.unlocked(func() { w.OnStart(r.Gates[0]) })
	if !p.spend(ctx, p.gateTime, &p.merging) {
		return worker.GateReport{}, ctx.Err()
	}
	return worker.GateReport{Verdicts: []worker.Verdict{{Gate: r.Gates[0], Took: p.gateTime, Failure: p.gateOn(p.commits[r.Commit], 0)}}}, nil
}

func (*process) Prepare(context.Context, string, int) {}

// Break finds no file, so every proof is skipped.
func (*process) Break(context.Context, worker.Request, string) (*worker.Proof, error) {
	return nil, fs.ErrNotExist
}

func (*process) RunHook(context.Context, worker.Hook) (*worker.Failure, error) {
	return nil, errors.ErrUnsupported
}

func (p *process) Findings(context.Context, worker.FindingsRequest) ([]worker.Finding, error) {
	return nil, nil
}

func (p *process) KnownFindings(context.Context, worker.FindingsRequest) ([]worker.Finding, bool) {
	return nil, false
}
