package fleet

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
)

// ServeOptions configure a worker.
type ServeOptions struct {
	Server  Server
	Remotes []Remote
	// Name is the machine's, as coordinators show it.
	Name string
	// Jobs and GateJobs are the most attempts and gates at once.
	Jobs, GateJobs int
	// Dir holds the clones and the worktrees.
	Dir string
	// Setup provisions the worktrees of runs that have no command of their own.
	Setup string
	// Copy are globs of the files in CopyFrom that every worktree gets.
	Copy     []string
	CopyFrom string
	// Drain, once closed, takes no more attempts and ends Serve after the last.
	Drain <-chan struct{}
	// Logf is called from many goroutines.
	Logf func(format string, args ...any)
}

// A machine is a worker process.
type machine struct {
	ServeOptions
	// ctx interrupts the attempts.
	ctx    context.Context
	client client.Client
	// slots holds a token for each running attempt or screening, of whichever remote.
	slots chan struct{}
	// tips holds a *tipMemory for each run that has screened here.
	tips sync.Map

	mu   sync.Mutex
	pace sched.StartLimiter
}

// Serve runs attempts until it has drained. When ctx ends it interrupts them, and still sends their edits back.
func Serve(ctx context.Context, o ServeOptions) error {
	c, err := o.Server.connect(ctx, fmt.Sprintf("%d@%s", os.Getpid(), o.Name), o.Remotes...)
	if err != nil {
		return err
	}
	defer c.Close()
	m := &machine{ServeOptions: o, ctx: ctx, client: c, slots: make(chan struct{}, o.Jobs)}
	var clones []*clone
	var pollers []sdk.Worker
	defer func() {
		var stopping sync.WaitGroup
		for _, p := range pollers {
			stopping.Go(p.Stop)
		}
		stopping.Wait()
		for _, cl := range clones {
			cl.close()
		}
	}()
	fatal := make(chan error, len(o.Remotes))
	for i, remote := range o.Remotes {
		if slices.ContainsFunc(o.Remotes[:i], remote.Is) {
			continue
		}
		cl, err := claimClone(ctx, o, remote)
		if err != nil {
			return err
		}
		// One poller, since each that a frozen machine leaves open swallows an attempt for lostAfter.
		p := sdk.New(c, o.Server.queue(remote), sdk.Options{DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: o.Jobs,
			MaxConcurrentActivityTaskPollers: 1, WorkerStopTimeout: math.MaxInt64, OnFatalError: func(err error) { fatal <- err }})
		p.RegisterActivityWithOptions(func(ctx context.Context, t activityInput) (activityResult, error) { return m.serve(ctx, cl, t) }, activity.RegisterOptions{Name: activityName})
		p.RegisterActivityWithOptions(func(ctx context.Context, t activityInput) (screenResult, error) { return m.screen(ctx, cl, t) }, activity.RegisterOptions{Name: screenActivityName})
		clones, pollers = append(clones, cl), append(pollers, p)
		if err := p.Start(); err != nil {
			return fmt.Errorf("cannot poll the queue %s: %w; check that your login may", o.Server.queue(remote), err)
		}
		o.Logf("Serving %s as %s, %d at once, from the queue %s", remote, o.Name, o.Jobs, o.Server.queue(remote))
	}
	select {
	case <-o.Drain:
		o.Logf("Draining: %d running; signal again to interrupt", len(m.slots))
	case <-ctx.Done():
	case err := <-fatal:
		return fmt.Errorf("the server no longer lets this worker poll: %w; check --namespace and your API key", err)
	}
	return nil
}
