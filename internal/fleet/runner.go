package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// cancelWithin is how long an interrupted attempt gets to bring its edits back. The whole command has 10 s to end.
const cancelWithin = 7 * time.Second

// Options configure a Runner.
type Options struct {
	Site   Site
	Remote Remote
	Repo   *git.Repo
	// Local checks what a worker only claims.
	Local *worker.Local
	Logs  logfile.Dir
	// Setup provisions the workers' worktrees.
	Setup        string
	SetupTimeout time.Duration
	// Project is the folder that the default set-up is for.
	Project string
	// Keep are the globs of caches that stay in them.
	Keep []string
}

// A Runner is the worker.Runner that sends attempts to a fleet. It is safe for concurrent use.
//
// A result that is Unsaved is of an attempt that could be neither collected nor
// stopped. Attach can still do so later.
type Runner struct {
	Options
	client    client.Client
	workflows sdk.Worker
	transport *transport
	stop      context.CancelFunc
	watcher   watcher
	// checking admits one local check at a time, so that they share a worktree.
	checking sync.Mutex
	// screenings holds the keys of those in flight.
	screenings sync.Map
}

// Open connects to the server and the remote. The caller must Close the runner.
func Open(ctx context.Context, o Options) (*Runner, error) {
	c, err := o.Site.Server.connect(ctx, "", o.Remote)
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	r := &Runner{Options: o, client: c, stop: stop, transport: newTransport(life, o.Repo, o.Remote, true), watcher: newWatcher()}
	// The short time-out hands a killed coordinator's workflows to the next.
	r.workflows = sdk.New(c, r.ownQueue(), sdk.Options{LocalActivityWorkerOnly: true, StickyScheduleToStartTimeout: time.Second,
		MaxConcurrentWorkflowTaskPollers: 8, DeadlockDetectionTimeout: 10 * time.Second})
	r.workflows.RegisterWorkflowWithOptions(attemptWorkflow, workflow.RegisterOptions{Name: workflowName})
	r.workflows.RegisterWorkflowWithOptions(screenWorkflow, workflow.RegisterOptions{Name: screenWorkflowName})
	if err := r.workflows.Start(); err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot poll Temporal at %s: %w; check that your login may", o.Site.Server.Address, err)
	}
	return r, nil
}

func (r *Runner) ownQueue() string { return "ralph-fanout-run-" + r.Site.ID }

// Close lets go of the server. Attempts under way go on.
func (r *Runner) Close() {
	r.stop()
	stopped := make(chan struct{})
	go func() {
		r.workflows.Stop()
		r.client.Close()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(300 * time.Millisecond): // Stop says goodbye to a server that may be gone
	}
}

// Run implements worker.Runner.
func (r *Runner) Run(ctx context.Context, request worker.Request, report func(worker.Progress)) (worker.Result, error) {
	report(worker.Progress{Stage: worker.StagePrepare})
	t, err := r.dispatch(ctx, request)
	if ctx.Err() != nil {
		return worker.Result{Outcome: worker.Interrupted}, nil
	} else if err != nil {
		return worker.Result{Outcome: worker.Interrupted}, err
	}
	return r.follow(ctx, request, report, func() (client.WorkflowRun, error) { return r.start(ctx, workflowName, t) })
}

func (r *Runner) start(ctx context.Context, name string, t activityInput) (client.WorkflowRun, error) {
	o := client.StartWorkflowOptions{ID: t.ID, TaskQueue: r.ownQueue(), EnableEagerStart: true,
		// A start that is repeated, because its answer was lost, finds the first.
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		WorkflowIDReusePolicy:    enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE}
	if name == screenWorkflowName {
		o.WorkflowExecutionTimeout = screenLimit // nobody attaches to a killed coordinator's
	}
	return r.client.ExecuteWorkflow(ctx, o, name, t)
}

// Attach is Run for an attempt that an earlier process began. It starts nothing:
// one that the server does not know was interrupted. With a ctx that has ended, it cancels the attempt.
func (r *Runner) Attach(ctx context.Context, request worker.Request, report func(worker.Progress)) (worker.Result, error) {
	report(worker.Progress{Stage: worker.StagePrepare})
	return r.follow(ctx, request, report, func() (client.WorkflowRun, error) { return nil, nil })
}

// Tidy deletes the remote's refs of the attempts that have been collected, and of the screenings that are over.
func (r *Runner) Tidy(ctx context.Context, collected map[string]bool) error {
	return r.transport.remove(ctx, r.Site.refs(), func(ref string) bool {
		key := r.Site.keyOf(ref)
		_, inFlight := r.screenings.Load(key)
		return inFlight || !collected[key] && !strings.HasPrefix(key, screenPrefix)
	})
}

// dispatch puts the job on the remote.
func (r *Runner) dispatch(ctx context.Context, request worker.Request) (activityInput, error) {
	// A worker masks only the secrets that it knows. It also staggers its own starts.
	request.Prompt, request.Shared, request.Delay = secret.Mask(request.Prompt), secret.Mask(request.Shared), 0
	if v := request.Verifier; v != nil {
		request.Verifier = &worker.Verifier{Agent: v.Agent, Task: secret.Mask(v.Task), Shared: secret.Mask(v.Shared), Criteria: v.Criteria}
	}
	return r.send(ctx, request.Key, job{Request: encodeRequest(request), Setup: r.Setup, SetupTimeout: r.SetupTimeout, Keep: r.Keep, Project: r.Project}, request.Base, request.Prior)
}

// send pushes a job with the commits that it needs. other may be "".
func (r *Runner) send(ctx context.Context, key string, job any, base, other string) (activityInput, error) {
	t := activityInput{Protocol: protocol, ID: r.Site.workflowID(key), Remote: r.Remote.name, Queue: r.Site.Server.queue(r.Remote), Ref: r.Site.refs() + key}
	content, err := exact.Marshal(job)
	if err != nil {
		return t, err
	}
	if t.Commit, err = r.Repo.WriteTransfer(ctx, map[string][]byte{jobFile: content}, base, other); err != nil {
		return t, err
	}
	return t, r.transport.push(ctx, map[string]string{t.Ref: t.Commit, r.Site.refs() + baseKey: base})
}

// follow sees an attempt through, from start to its checked result.
func (r *Runner) follow(ctx context.Context, request worker.Request, report func(worker.Progress), start func() (client.WorkflowRun, error)) (worker.Result, error) {
	id := r.Site.workflowID(request.Key)
	stopWatching := r.watch(id, request.Unit, report)
	// grace outlasts an interruption by the time that a cancellation gets.
	grace, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelWithin, giveUp) })()

	var got activityResult
	var run client.WorkflowRun
	err := throughOutage(ctx, func() (err error) {
		run, err = start()
		return err
	})
	if err == nil || ctx.Err() != nil {
		defer context.AfterFunc(ctx, func() {
			// The wait below finds out whether it worked.
			_ = throughOutage(grace, func() error { return r.client.CancelWorkflow(grace, id, "") })
		})()
		err = throughOutage(grace, func() error {
			if run == nil {
				return r.client.GetWorkflow(grace, id, "").Get(grace, &got)
			}
			return run.Get(grace, &got)
		})
	}
	last := stopWatching()
	interrupted := worker.Result{Outcome: worker.Interrupted, Usage: last.Usage, Machine: last.Machine}
	_, ended := errors.AsType[*temporal.WorkflowExecutionError](err)
	switch {
	case err == nil:
	case isNotFound(err), temporal.IsCanceledError(err), temporal.IsTerminatedError(err), ended && ctx.Err() != nil:
		return interrupted, nil
	case ended:
		return interrupted, explain(request.Unit, err)
	case grace.Err() != nil:
		interrupted.Unsaved = true
		r.watcher.tell("Not every worker has confirmed the stop, so an agent may still be running. `ralph-fanout resume` collects its work.")
		return interrupted, nil
	default:
		interrupted.Unsaved = true
		return interrupted, fmt.Errorf("no usable answer from Temporal for %s: %w", text.Name(request.Unit), err)
	}

	interrupted.Machine = machineName(got.Machine)
	err = r.transport.fetch(grace, replyRef(r.Site.refs()+request.Key, got.Try))
	if err == nil {
		var result worker.Result
		if result, err = r.receive(grace, request, got); result.Outcome != "" {
			return result, err
		}
	} else {
		interrupted.Unsaved = true
	}
	if grace.Err() != nil {
		interrupted.Unsaved = true
		return interrupted, nil
	}
	return interrupted, fmt.Errorf("the result of %s from the worker %s was not accepted: %w", text.Name(request.Unit), interrupted.Machine, err)
}

// explain says why a workflow failed.
func explain(unit string, err error) error {
	if temporal.IsTimeoutError(err) {
		return fmt.Errorf("%d workers in turn were lost while running %s; check that it does not exhaust their memory", maxTries, text.Name(unit))
	}
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(line(cause.Message(), 2000))
	}
	return fmt.Errorf("the workflow of %s failed: %w", text.Name(unit), err)
}
