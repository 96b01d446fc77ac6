package run

import (
	"context"
	"errors"
	"testing"
)

func TestMergeJobsServeTheLandingFirst(t *testing.T) {
	jobs := newMergeJobs(2)
	if a, b := <-jobs.join(false), <-jobs.join(false); a != 0 || b != 1 {
		t.Fatalf("got the jobs %d and %d, want 0 and 1", a, b)
	}
	screening, landing, secondLanding := jobs.join(false), jobs.join(true), jobs.join(true)
	for i, next := range []<-chan int{landing, secondLanding, screening} {
		if len(next) > 0 {
			t.Fatalf("waiter %d has a job while none is free", i)
		}
		if jobs.free(1); len(next) == 0 || <-next != 1 {
			t.Fatalf("waiter %d did not get the job that came free", i)
		}
	}
}

func TestMergeJobsOutlastACanceledWait(t *testing.T) {
	jobs := newMergeJobs(1)
	held := <-jobs.join(false)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := jobs.take(ctx, true); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want it canceled", err)
	}
	jobs.free(held)
	if job, err := jobs.take(t.Context(), false); job != 0 || err != nil {
		t.Errorf("got job %d, %v", job, err)
	}
}
