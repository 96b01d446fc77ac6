package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// run returns a command's masked output, and how it failed or "".
func (c *checker) run(ctx context.Context, command Command) (output, ending string, err error) {
	// proc drops these, but here they describe our own unit.
	unit := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(entry, "RALPH_") })
	excerpt := logfile.NewExcerpt()
	spec := proc.Spec{Args: proc.Shell(command.Command), Dir: c.Worktree, Env: slices.Concat(unit, c.Env, command.Env), Stdout: excerpt, Timeout: c.Timeout}
	exit, err := c.supervisor.Run(ctx, spec)
	if errors.Is(err, syscall.EPERM) {
		exit, err = runUnsupervised(ctx, spec)
	}
	switch {
	case err != nil || ctx.Err() != nil:
		return "", "", errors.Join(err, ctx.Err())
	case exit.TimedOut:
		ending = "timed out after " + text.Duration(c.Timeout)
	case exit.Code != 0:
		ending = fmt.Sprintf("exited %d", exit.Code)
	}
	excerpt.End()
	return strings.ReplaceAll(excerpt.Captured(), c.Worktree+"/", ""), ending, nil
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
