package worker

import (
	"context"
	"errors"
	"sync"

	"github.com/sourcegraph/conc/panics"
	"github.com/sourcegraph/conc/pool"
)

// PoolOptions configure Serve. The callbacks are called from many goroutines.
type PoolOptions struct {
	Runner Runner
	// Jobs is the most attempts that run at once; zero means one.
	Jobs int
	// OnProgress may be nil.
	OnProgress func(key string, progress Progress)
	// OnResult is called exactly once for each request, unless it is nil.
	OnResult func(key string, result Result, err error)
}

// A Job is a request and the context that interrupts it, which may be nil.
type Job struct {
	Context context.Context
	Request Request
}

// Serve runs the jobs until the channel is closed and the last of them has ended.
// A panic in one attempt is that attempt's error. A nil channel has no jobs.
func Serve(jobs <-chan Job, o PoolOptions) {
	if jobs == nil {
		return
	}
	if o.OnResult == nil {
		o.OnResult = func(string, Result, error) {}
	}
	if o.OnProgress == nil {
		o.OnProgress = func(string, Progress) {}
	}
	workers := pool.New().WithMaxGoroutines(max(1, o.Jobs))
	for job := range jobs {
		if o.Runner == nil {
			o.OnResult(job.Request.Key, Result{}, errors.New("cannot run an attempt without PoolOptions.Runner"))
			continue
		}
		if job.Context == nil {
			job.Context = context.Background()
		}
		// Each begins before the next, since their order is their priority.
		begun := make(chan struct{})
		begin := sync.OnceFunc(func() { close(begun) })
		workers.Go(func() {
			var result Result
			var err error
			key := job.Request.Key
			if panicked := panics.Try(func() {
				defer begin()
				result, err = o.Runner.Run(job.Context, job.Request, func(p Progress) { begin(); o.OnProgress(key, p) })
			}); panicked != nil {
				err = panicked.AsError()
			}
			o.OnResult(key, result, err)
		})
		<-begun
	}
	workers.Wait()
}
