package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	// screenPrefix begins the key of a screening, which no attempt's does.
	screenPrefix = "screen-"
	// screenTries is how many workers are asked in turn.
	screenTries = 3
)

// A Screening is one run of gates on a commit that is stacked on the tip.
type Screening struct {
	// Request has the tip as its Base. The gates run until one fails.
	Request worker.GateRequest
	// Green says for each gate whether it is known to pass on the tip.
	Green []bool
}

// Screen has a worker run the gates, in the place of an attempt. The report is that worker's word, and a failure's
// output is only the changed files that it named. Without a machine there is no report: no worker could, and Notes has what is worth telling.
func (r *Runner) Screen(ctx context.Context, s Screening) (report worker.GateReport, machine string) {
	key := screenPrefix + strings.ToLower(rand.Text()[:12])
	r.screenings.Store(key, nil)
	defer r.screenings.Delete(key)
	var t activityInput
	j := r.screenJob(s)
	changes, err := r.Repo.Changes(ctx, j.Tip, j.Commit)
	if j.Paths = git.Paths(changes); err == nil {
		t, err = r.send(ctx, key, j, j.Tip, j.Commit)
	}
	for try := 1; err == nil && try <= screenTries; try++ {
		var got screenResult
		t.ID = fmt.Sprintf("%s-%d", r.Site.workflowID(key), try)
		err = r.runScreening(ctx, t, &got)
		timeout, timedOut := errors.AsType[*temporal.TimeoutError](err)
		refusal, refused := errors.AsType[*temporal.ApplicationError](err)
		switch {
		case timedOut && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START:
			return report, "" // all are busy, or gone
		case timedOut:
			err = nil // that one is lost
		case refused && refusal.Type() == "ActivityNotRegisteredError":
			r.watcher.tellOnce("old", "A worker's ralph-fanout is too old to screen units, and only runs attempts; install this version there.")
			err = nil
		case refused:
			r.watcher.tellOnce("refused", "A screening was left to others: "+line(refusal.Message(), 2000))
			err = nil
		case err == nil && got.RedTip != "":
			name := machineName(got.Machine)
			r.watcher.tellOnce("red "+name, fmt.Sprintf("The worker %s screens nothing, since the branch itself is red there: %s. Its own output has the details.", name, line(got.RedTip, 600)))
		case err == nil:
			if report, err = sanitizeScreening(got, s.Request.Gates, j.Paths); err == nil {
				return report, machineName(got.Machine)
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		r.watcher.tellOnce("failed", "A screening could not run on the fleet, and is left to this machine: "+line(err.Error(), 2000))
	}
	return worker.GateReport{}, ""
}

// runScreening waits for one worker's answer. A screening holds nothing that was paid for, so one that is not awaited is ended.
func (r *Runner) runScreening(ctx context.Context, t activityInput, got *screenResult) error {
	run, err := r.start(ctx, screenWorkflowName, t)
	if err == nil {
		err = run.Get(ctx, got)
	}
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); err != nil && !ended {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = r.client.TerminateWorkflow(ending, t.ID, "", "nobody waits for it") // or else it ends with its gates
	}
	return err
}

// screenJob puts the text of each gate's prompt in the place of its path on this machine.
func (r *Runner) screenJob(s Screening) screenJob {
	q := s.Request
	j := screenJob{Provision: provision{r.Setup, r.SetupTimeout, r.Project, r.Keep}, Run: r.Site.ID, Commit: q.Commit, Tip: q.Base, Timeout: q.Timeout,
		Ratchets: each(q.Ratchets, func(r worker.Ratchet) ratchetRecord { return ratchetRecord(r) })}
	if q.Reruns != nil {
		j.Flaky, j.Needs, j.Serial = q.Reruns.Flaky, q.Reruns.Needs, q.Reruns.Serial
	}
	numbers := map[string]int{}
	for i, g := range q.Gates {
		own := screenGate{Gate: gateRecord(g), Green: i < len(s.Green) && s.Green[i]}
		own.Gate.Env = slices.DeleteFunc(slices.Clone(g.Env), func(variable string) bool {
			path, is := strings.CutPrefix(variable, promptVariable)
			if is && numbers[path] == 0 {
				content, _ := os.ReadFile(path) // a codemod has none
				j.Prompts = append(j.Prompts, secret.Mask(string(content)))
				numbers[path] = len(j.Prompts)
			}
			if is {
				own.Prompt = numbers[path]
			}
			return is
		})
		j.Gates = append(j.Gates, own)
	}
	return j
}

// sanitizeScreening makes a report out of our own gates, and of how far the worker says that they got.
func sanitizeScreening(in screenResult, gates []worker.Gate, paths []string) (report worker.GateReport, err error) {
	if ran := len(in.Took); ran > len(gates) || ran == 0 && in.Failed || ran < len(gates) && !in.Failed {
		return report, fmt.Errorf("the worker %s ran %d of %d gates", machineName(in.Machine), ran, len(gates))
	}
	for i, took := range in.Took {
		v := worker.Verdict{Gate: gates[i], Took: min(max(0, took), screenLimit)}
		if in.Failed && i == len(in.Took)-1 {
			v.Failure = &worker.Failure{Gate: v.Gate.Command, Reason: gate.Gate(v.Gate).Name() + " failed on the worker " + machineName(in.Machine)}
			for _, n := range first(in.Named, len(paths)) {
				if n >= 0 && n < len(paths) {
					v.Failure.Output += paths[n] + "\n"
				}
			}
		}
		report.Verdicts = append(report.Verdicts, v)
	}
	return report, nil
}
