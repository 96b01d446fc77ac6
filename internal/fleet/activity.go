package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// serve is the activity: it fetches an order, runs it and pushes the reply.
func (m *machine) serve(task context.Context, cl *clone, t ticket) (receipt, error) {
	switch {
	case t.Protocol != protocol:
		return receipt{}, m.refuse("speaks version %d of the fleet's protocol, and the run version %d; install the same ralph-fanout on both", protocol, t.Protocol)
	case t.Remote != cl.remote.name:
		return receipt{}, m.refuse("does not serve the remote %s; start it with that --remote", line(t.Remote, 300))
	}
	p := m.newPulse(task)
	defer p.stop()
	got := receipt{Try: p.try, Machine: m.Name}

	content, err := cl.fetchOrder(p.work, t)
	if err != nil {
		// Nothing has been paid for, and another machine may do better.
		m.Logf("%s: %v", text.Line(t.ID), err)
		return got, fmt.Errorf("on the worker %s: %w", m.Name, err)
	}
	var o order
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields() // it may be a guard that this version would not apply
	if err := decoder.Decode(&o); err != nil {
		return got, m.refuse("cannot read the run's request (%v); install the same version of ralph-fanout on both", err)
	}
	exact.Restore(content, &o)
	// Runs share the clone, and a try may come back to the machine that still has the one before.
	theirRef := o.Request.Ref
	o.Request.Key = fmt.Sprintf("%s-%d", t.ID, p.try)
	o.Request.Ref = workRefs + o.Request.Key
	if o.Request.BudgetUSD > 0 {
		o.Request.BudgetUSD = max(0.01, o.Request.BudgetUSD-p.earlier.Dollars())
	}
	unit := text.Name(o.Request.Unit)
	m.Logf("%s: started", unit)
	result, err := m.run(p, cl, o)
	result.Usage = result.Plus(p.earlier)
	result.Failure.Output = strings.ReplaceAll(result.Failure.Output, o.Request.Ref, theirRef)
	answer := reply{Result: result, Ended: time.Now()}
	if err != nil {
		answer.Error = err.Error()
		m.Logf("%s: %v", unit, err)
	}

	if err = p.confirm(); err == nil {
		got.Commit, err = cl.pushReply(p.held, o.Request, answer, replyRef(t.Ref, p.try))
	}
	if p.held.Err() != nil {
		m.Logf("%s: dropped, since the server has ended it or given it to another worker", unit)
		cl.forget(o.Request)
		return got, errors.New("the attempt was no longer this worker's")
	} else if err != nil {
		return got, m.refuse("ran %s and keeps its work as %s in %s, but %v", unit, o.Request.Ref, cl.dir, err)
	}
	cl.forget(o.Request)
	m.Logf("%s: %s", unit, result.Outcome)
	return got, nil
}

// refuse fails an attempt in a way that pauses its run: another try would fare no better, or cost again.
func (m *machine) refuse(format string, args ...any) error {
	why := fmt.Sprintf(format, args...)
	m.Logf("This worker %s", why)
	return temporal.NewNonRetryableApplicationError("the worker "+m.Name+" "+why, "refused", nil)
}

func (m *machine) run(p *pulse, cl *clone, o order) (worker.Result, error) {
	interrupted := worker.Result{Outcome: worker.Interrupted}
	if err := checkAgents(o.Request); err != nil {
		return worker.Result{Outcome: worker.Refused, Failure: worker.Failure{Reason: fmt.Sprintf("on the worker %s: %v", m.Name, err)}}, nil
	}
	select {
	case m.slots <- struct{}{}:
		defer func() { <-m.slots }()
	case <-p.work.Done():
		return interrupted, nil
	}
	// A login belongs to a machine, so each staggers its own first starts.
	m.mu.Lock()
	o.Request.Delay = m.pace.Started(o.Request.Agent.Name, len(m.slots)-1, time.Now())
	m.mu.Unlock()
	local, release, err := cl.runner(context.WithoutCancel(p.work), o)
	if err != nil {
		return interrupted, err
	}
	defer release()
	result, err := local.Run(p.work, o.Request, p.report)
	if result.Unsaved {
		if saved, err := local.Salvage(p.held, o.Request); err == nil { // or else the first error says why not
			result.Commit, result.AgentDone, result.Unclaimed = saved.Commit, saved.AgentDone, saved.Unclaimed
		}
	}
	return result, err
}

// checkAgents makes the checks that a local run makes at its start.
func checkAgents(r worker.Request) error {
	agents := []worker.Agent{r.Agent}
	if r.Verifier != nil {
		agents = append(agents, r.Verifier.Agent)
	}
	for _, a := range agents {
		if a.Name == "" {
			continue
		}
		if err := agent.Check(a.Name); err != nil {
			return err
		}
		if err := a.Validate(); err != nil {
			return err
		}
	}
	return nil
}

func (c *clone) logFiles(key string) map[string]string {
	return map[string]string{logFile: c.logs.Log(key), promptFile: c.logs.Prompt(key), streamFile: c.logs.Raw(key)}
}

func (c *clone) pushReply(ctx context.Context, request worker.Request, answer reply, ref string) (commit string, err error) {
	answer.Result.Paths = nil // they may be many, and the coordinator works them out
	files := map[string][]byte{}
	if files[replyFile], err = json.Marshal(answer); err != nil {
		return "", err
	}
	for name, path := range c.logFiles(request.Key) {
		if file, err := os.Open(path); err == nil {
			files[name], _ = io.ReadAll(io.LimitReader(file, mostLog)) // the work counts for more than its log
			file.Close()
		}
	}
	if patch, err := c.repo.Read(ctx, worktree.StrandedRef(request.Ref)); err == nil {
		files[patchFile] = patch
	}
	if commit, err = c.repo.WriteParcel(ctx, files, answer.Result.Commit); err != nil {
		return "", err
	}
	return commit, c.courier.push(ctx, map[string]string{ref: commit})
}

// forget removes what an attempt left here. What it cannot remove only takes space.
func (c *clone) forget(request worker.Request) {
	for _, path := range c.logFiles(request.Key) {
		_ = os.Remove(path)
	}
	_ = os.Remove(c.logs.Receipt(request.Key))
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.repo.DeleteRefs(context.Background(), []string{request.Ref, worktree.StrandedRef(request.Ref)})
}
