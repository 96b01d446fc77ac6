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

// serve is the activity: it fetches a job, runs it and pushes the reply.
func (m *machine) serve(task context.Context, cl *clone, t activityInput) (activityResult, error) {
	if err := m.checkInput(cl, t); err != nil {
		return activityResult{}, err
	}
	h := m.startHeartbeat(task)
	defer h.stop()
	got := activityResult{Try: h.try, Machine: m.Name}

	j, err := readJob[job](h.work, m, cl, t)
	if err != nil {
		return got, err
	}
	// Runs share the clone, and a try may come back to the machine that still has the one before.
	request, theirRef := decodeRequest(j.Request), j.Request.Ref
	request.Key = fmt.Sprintf("%s-%d", t.ID, h.try)
	request.Ref = workRefs + request.Key
	if request.BudgetUSD > 0 {
		request.BudgetUSD = max(0.01, request.BudgetUSD-h.earlier.Dollars())
	}
	unit := text.Name(request.Unit)
	m.Logf("%s: started", unit)
	result, err := m.run(h, cl, j, request)
	result.Usage = result.Plus(h.earlier)
	result.Failure.Output = strings.ReplaceAll(result.Failure.Output, request.Ref, theirRef)
	answer := reply{Result: encodeResult(result), Ended: time.Now()}
	if err != nil {
		answer.Error = err.Error()
		m.Logf("%s: %v", unit, err)
	}

	if err = h.confirm(); err == nil {
		got.Commit, err = cl.pushReply(h.owned, request, answer, replyRef(t.Ref, h.try))
	}
	if h.owned.Err() != nil {
		m.Logf("%s: dropped, since the server has ended it or given it to another worker", unit)
		cl.forget(request)
		return got, errors.New("the attempt was no longer this worker's")
	} else if err != nil {
		return got, m.refuse("ran %s and keeps its work as %s in %s, but %v", unit, request.Ref, cl.dir, err)
	}
	cl.forget(request)
	m.Logf("%s: %s", unit, result.Outcome)
	return got, nil
}

func (m *machine) checkInput(cl *clone, t activityInput) error {
	switch {
	case t.Protocol != protocol:
		return m.refuse("speaks version %d of the fleet's protocol, and the run version %d; install the same ralph-fanout on both", protocol, t.Protocol)
	case t.Remote != cl.remote.name:
		return m.refuse("does not serve the remote %s; start it with that --remote", line(t.Remote, 300))
	}
	return nil
}

func readJob[Job any](ctx context.Context, m *machine, cl *clone, t activityInput) (j Job, err error) {
	content, err := cl.fetchJob(ctx, t)
	if err != nil {
		// Nothing has been paid for, and another machine may do better.
		m.Logf("%s: %v", text.Line(t.ID), err)
		return j, fmt.Errorf("on the worker %s: %w", m.Name, err)
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields() // it may be a guard that this version would not apply
	if err := decoder.Decode(&j); err != nil {
		return j, m.refuse("cannot read the run's request (%v); install the same version of ralph-fanout on both", err)
	}
	exact.Restore(content, &j)
	return j, nil
}

// refuse fails an attempt in a way that pauses its run: another try would fare no better, or cost again.
func (m *machine) refuse(format string, args ...any) error {
	why := fmt.Sprintf(format, args...)
	m.Logf("This worker %s", why)
	return temporal.NewNonRetryableApplicationError("the worker "+m.Name+" "+why, "refused", nil)
}

func (m *machine) run(h *heartbeat, cl *clone, j job, request worker.Request) (worker.Result, error) {
	interrupted := worker.Result{Outcome: worker.Interrupted}
	if err := checkAgents(request); err != nil {
		return worker.Result{Outcome: worker.Refused, Failure: worker.Failure{Reason: fmt.Sprintf("on the worker %s: %v", m.Name, err)}}, nil
	}
	select {
	case m.slots <- struct{}{}:
		defer func() { <-m.slots }()
	case <-h.work.Done():
		return interrupted, nil
	}
	// A login belongs to a machine, so each staggers its own first starts.
	m.mu.Lock()
	request.Delay = m.pace.Started(request.Agent.Name, len(m.slots)-1, time.Now())
	m.mu.Unlock()
	local, release, err := cl.runner(context.WithoutCancel(h.work), provision{j.Setup, j.SetupTimeout, j.Project, j.Keep})
	if err != nil {
		return interrupted, err
	}
	defer release()
	result, err := local.Run(h.work, request, h.report)
	if result.Unsaved {
		if saved, err := local.Salvage(h.owned, request); err == nil { // or else the first error says why not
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
		if !agent.IsCLI(a.Name) {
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
	files := map[string][]byte{}
	if files[replyFile], err = json.Marshal(answer); err != nil {
		return "", err
	}
	for name, path := range c.logFiles(request.Key) {
		if file, err := os.Open(path); err == nil {
			files[name], _ = io.ReadAll(io.LimitReader(file, maxLog)) // the work counts for more than its log
			file.Close()
		}
	}
	if patch, err := c.repo.Read(ctx, worktree.StrandedRef(request.Ref)); err == nil {
		files[patchFile] = patch
	}
	if commit, err = c.repo.WriteTransfer(ctx, files, answer.Result.Commit); err != nil {
		return "", err
	}
	return commit, c.transport.push(ctx, map[string]string{ref: commit})
}

// forget removes what an attempt left here. What it cannot remove only takes space.
func (c *clone) forget(request worker.Request) {
	for _, path := range c.logFiles(request.Key) {
		_ = os.Remove(path)
	}
	_ = os.Remove(c.logs.Checkpoint(request.Key))
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.repo.DeleteRefs(context.Background(), []string{request.Ref, worktree.StrandedRef(request.Ref)})
}
