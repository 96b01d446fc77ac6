package bisect

import "slices"

// A Job is gates to run in order, in a worktree of their own, on the commit at Height.
type Job struct {
	Height int
	Gates  []Gate
}

// Run takes the search to its end, and returns it with the step that ends it.
//
// verify runs up to Jobs jobs side by side, and returns for each its first failure, or nil. Several may
// have one height. land moves the branch from one height to another, and is never called during verify.
// An error of either ends the search, and Landed is then where the branch is.
func (s Search) Run(verify func([]Job) ([]*Failure, error), land func(from, to int) error) (Search, Step, error) {
	for {
		steps := s.steps()
		if last := steps[0]; last.Action == Finish || last.Action == BlameUnit || last.Action == BlameTip {
			return s, last, nil
		}
		jobs := s.jobsOf(steps)
		failures, err := verify(jobs)
		if err != nil {
			return s, Step{}, err
		}
		then := s
		for _, step := range steps {
			then = then.after(step, firstFailure(step, jobs, failures))
		}
		if then.Landed > s.Landed {
			if err := land(s.Landed, then.Landed); err != nil {
				return s, Step{}, err
			}
		}
		s = then
	}
}

// jobsOf gives each step a job, and spreads a verification over those that are left.
func (s Search) jobsOf(steps []Step) (jobs []Job) {
	spare := s.Jobs - len(steps)
	for _, step := range steps {
		parts := [][]Gate{step.Gates}
		if step.Action == Verify && spare > 0 {
			parts = spread(s.lists(step.Height), 1+spare)
			spare -= len(parts) - 1
		}
		for _, gates := range parts {
			jobs = append(jobs, Job{Height: step.Height, Gates: gates})
		}
	}
	return jobs
}

// firstFailure returns the failure that a step would have ended with in one job.
func firstFailure(step Step, jobs []Job, failures []*Failure) (first *Failure) {
	for i, f := range failures {
		if f != nil && jobs[i].Height == step.Height && (first == nil || slices.Index(step.Gates, f.Gate) < slices.Index(step.Gates, first.Gate)) {
			first = f
		}
	}
	return first
}
