// Package agent runs one attempt of a coding agent, or of a shell command that
// stands in for one, and classifies how it ended. Whether the work is any good
// is for the gates to say.
package agent

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// Bounds on what a Report holds.
const (
	maxAnswer = 1 << 20 // An answer may be a whole PRD.
	maxStderr = 4 << 10
	maxReason = 300
)

// A driver knows one agent. Each attempt gets a new one.
type driver interface {
	// spec returns the program, what it needs in its environment, its input
	// and the writer that follows its output.
	spec() proc.Spec
	// report classifies the attempt once the process is gone. Its Usage is
	// ignored: that comes from attempt.used.
	report(exit proc.Exit, stderr string) Report
}

// Run runs the agent through run. An attempt that fails is a Report; an error
// means that the agent could not be run at all.
func Run(ctx context.Context, run proc.RunFunc, o Options) (Report, error) {
	return runWith(ctx, run, o, defaultIntervals)
}

// InSlot runs agents in a worktree of a pool.
func InSlot(slot *worktree.Slot) proc.RunFunc {
	return func(ctx context.Context, s proc.Spec) (proc.Exit, error) {
		exit, err := slot.Run(ctx, worktree.Command{Args: s.Args, Env: s.Env, Unset: s.Unset, Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr, Timeout: s.Timeout})
		return proc.Exit(exit), err
	}
}

func runWith(ctx context.Context, run proc.RunFunc, o Options, p intervals) (Report, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a := newAttempt(o, stop)
	defer a.removeScratch()
	d, err := newDriver(a)
	if err != nil {
		return Report{}, err
	}
	spec := d.spec()
	if a.scratchErr != nil {
		return Report{}, fmt.Errorf("write the agent's settings: %w", a.scratchErr)
	}
	stderr := logfile.NewTail(maxStderr)
	spec.Dir = o.Dir
	spec.Env = append(spec.Env, o.Env...)
	spec.Stdout = io.MultiWriter(&a.wrote, spec.Stdout)
	spec.Stderr = io.MultiWriter(&a.wrote, stderr, a.Log, &sink{w: spec.Stderr})

	var watchdog sync.WaitGroup
	watchdog.Go(func() { a.watch(ctx, p) })
	exit, err := run(ctx, spec)
	stop()
	watchdog.Wait()
	if err != nil {
		return Report{}, fmt.Errorf("run the agent: %w", err)
	}
	return a.finish(d, exit, text.Clean(string(stderr.Bytes()))), nil
}

// refusal is the ending and reason of an agent that needs a person.
func refusal(name, cause, remedy string) (Ending, string) {
	return Refused, name + ": " + strings.TrimSuffix(oneLine(cause), ".") + "; " + remedy
}

// oneLine makes an agent's words fit for a reason or an action.
func oneLine(s string) string {
	return text.Head(text.Line(secret.Mask(s)), maxReason)
}

// withDetail appends detail to reason, if there is any.
func withDetail(reason, detail string) string {
	if detail = oneLine(detail); detail != "" {
		return reason + ": " + detail
	}
	return reason
}

// A sink lets an agent's two outputs share a writer that may be nil, and keeps
// that writer's trouble from cutting off the others.
type sink struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *sink) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w != nil {
		_, _ = s.w.Write(p)
	}
	return len(p), nil
}
