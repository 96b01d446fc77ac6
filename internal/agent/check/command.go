package check

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func (c *checker) runner(w work) gate.Runner {
	return gate.Runner{Dir: c.Worktree, Tree: w.tree, Timeout: c.Timeout, Exec: c.exec,
		Files: func(ctx context.Context) ([]string, error) { return c.scratch().Paths(ctx, w.tree) },
		Compare: func(g gate.Gate) gate.Comparison {
			comparison := c.Comparisons[g.OnBase()]
			comparison.Changes = w.changes
			return comparison
		}}
}

func (c *checker) exec(ctx context.Context, spec proc.Spec) (proc.Exit, error) {
	// proc drops these, but here they describe our own worktree. Those of the unit come with each gate.
	unit := c.Unit.Env()
	ours := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !strings.HasPrefix(name, "RALPH_") || slices.ContainsFunc(unit, func(e string) bool { return strings.HasPrefix(e, name+"=") })
	})
	spec.Env = slices.Concat(ours, spec.Env)
	exit, err := c.supervisor.Run(ctx, spec)
	if errors.Is(err, syscall.EPERM) {
		exit, err = runUnsupervised(ctx, spec)
	}
	return exit, errors.Join(err, ctx.Err())
}

// runUnsupervised is for a sandbox that forbids the supervisor's socket. What
// leaves the command's group lives until the agent's own supervisor ends it.
func runUnsupervised(ctx context.Context, spec proc.Spec) (proc.Exit, error) {
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
	}
	cmd := proc.Command(ctx, spec.Args[0], spec.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Dir, spec.Stdout, spec.Stdout
	cmd.Env = slices.Concat(cmd.Env, spec.Env, []string{"PWD=" + spec.Dir})
	if err := cmd.Run(); cmd.ProcessState == nil {
		return proc.Exit{}, err
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually nothing is left
	exit := proc.Exit{Code: cmd.ProcessState.ExitCode(), TimedOut: errors.Is(ctx.Err(), context.DeadlineExceeded)}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	return exit, nil
}
