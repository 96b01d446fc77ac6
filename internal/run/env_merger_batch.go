package run

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// An openBatch is a batch that is being landed or screened, and what its verifications share.
type openBatch struct {
	*queueMerger
	Batch
	// gatesOf are each unit's gates, in order.
	gatesOf map[string][]merge.Gate
	// stacked are the units with the commits that they would land with, in order.
	stacked []merge.Landing

	// mu guards the rest.
	mu sync.Mutex
	// gates are what the verifications run, by id.
	gates map[string]worker.Gate
	// base is what has landed, which stays as it is while verifications run, and tests are the counts of tests there.
	base  string
	tests map[string]int
	// passed is what the verifications that passed have shown, by commit, until that lands.
	passed map[string]Observation
}

// open applies the guards again, trusting no worker, and finds each unit's gates.
func (m *queueMerger) open(ctx context.Context, batch Batch) (*openBatch, []merge.Candidate, error) {
	b := &openBatch{queueMerger: m, Batch: batch, base: batch.Tip, tests: batch.Tests,
		gates: map[string]worker.Gate{}, gatesOf: map[string][]merge.Gate{}, passed: map[string]Observation{}}
	// Any unit of the batch may change a script that the others' gates then run.
	var work []string
	for _, o := range b.Offers {
		work = append(work, o.Commit)
	}
	scopeOf := m.setup.Scopes(ctx, b.Tip, work...)
	var candidates []merge.Candidate
	for _, o := range b.Offers {
		if o.Unchecked {
			candidates = append(candidates, merge.Candidate{Unit: o.Request.Unit, Commit: o.Commit, Original: o.Original})
			continue
		}
		gates, violation, err := m.local.Inspect(ctx, o.Request, o.Commit)
		if err != nil {
			return nil, nil, err
		}
		if violation != "" {
			b.OnRejected(sched.Rejection{Unit: o.Request.Unit, Failure: signed(worker.Failure{Reason: violation})})
			continue
		}
		c := merge.Candidate{Unit: o.Request.Unit, Commit: o.Commit, Subject: o.Subject, Original: o.Original}
		c.KeepBoth = o.KeepBoth
		if f := o.Blamed; f != nil {
			c.Blamed = &merge.Failure{Gate: merge.Gate{ID: f.Gate}, Reason: f.Reason, Output: f.Output}
		}
		if c.Message, err = m.hookMessage(ctx, o); err != nil {
			return nil, nil, err
		}
		if o.Body != "" {
			subject, rest, _ := strings.Cut(strings.TrimSpace(cmp.Or(c.Message, text.Line(c.Subject))), "\n\n")
			c.Message = subject + "\n\n" + o.Body + "\n\n" + rest
		}
		if o.Comment != "" {
			c.Message = strings.TrimSpace(cmp.Or(c.Message, text.Line(c.Subject))) + "\n\n" + history.CommentTrailer(secret.Mask(o.Comment))
		}
		for _, g := range gates {
			id := string(gate.Gate(g).BatchID(scopeOf(g.Command).PerUnit))
			if c.Blamed != nil && c.Blamed.Gate.ID == g.Command {
				c.Blamed.Gate.ID = id
			}
			if _, seen := b.gates[id]; !seen {
				b.gates[id] = g
			}
			c.Gates = append(c.Gates, merge.Gate{ID: id, Late: b.gates[id].Merge})
		}
		candidates, b.gatesOf[c.Unit] = append(candidates, c), c.Gates
	}
	return b, candidates, nil
}

// hookMessage is the message that the commit-msg hook left on a unit's work, if it ran.
func (m *queueMerger) hookMessage(ctx context.Context, o Offer) (string, error) {
	if !o.Request.Checks.Hooks {
		return "", nil
	}
	commit, err := m.setup.Repo.ReadCommit(ctx, o.Commit)
	if strings.TrimSpace(commit.Message) == git.WorkMessage {
		return "", nil
	}
	return commit.Message, err
}

// units are those that a verification's commit adds to its base.
func (b *openBatch) units(r worker.GateRequest) (units []string) {
	height := func(commit string) int {
		return slices.IndexFunc(b.stacked, func(l merge.Landing) bool { return l.Commit == commit }) + 1
	}
	for _, l := range b.stacked[height(r.Base):height(r.Commit)] {
		units = append(units, l.Unit)
	}
	return units
}

// request is how gates run on commit, over what has landed by now. It returns those of them that it holds.
func (b *openBatch) request(commit string, gates []merge.Gate) (worker.GateRequest, []merge.Gate) {
	b.mu.Lock()
	defer b.mu.Unlock()
	request := worker.GateRequest{Commit: commit, Base: b.base, Timeout: b.setup.Settings.GateTimeout}
	if commit == b.base { // which a ratchet cannot fail on
		gates = slices.DeleteFunc(slices.Clone(gates), func(g merge.Gate) bool { return b.gates[g.ID].Ratchet })
	}
	for _, g := range gates {
		request.Gates = append(request.Gates, b.gates[g.ID])
	}
	request.Reruns, request.Ratchets = b.reruns(gates, commit != b.base), b.ratchetsOf(b.units(request))
	return request, gates
}

// runHere runs a verification in one of this machine's jobs. took leaves out the wait for that.
func (b *openBatch) runHere(ctx context.Context, kind state.VerificationKind, request worker.GateRequest) (report worker.GateReport, took time.Duration, err error) {
	if len(request.Gates) == 0 {
		return report, 0, nil
	}
	job, err := b.jobs.take(ctx, kind != state.Screening)
	if err != nil {
		return report, 0, err
	}
	defer b.jobs.free(job)
	began, watched := time.Now(), b.Watch.Begin(kind, job, b.units(request))
	report, err = b.local.RunGates(ctx, request, worker.GateWatcher{OnStart: watched.OnGate})
	_, failure := report.FirstFailure()
	watched.End(failure, err)
	return report, time.Since(began), err
}
