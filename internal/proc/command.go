// Package proc is the only starter of processes.
//
// Our own short helpers start with [Command]. Everything that the user or an
// agent chose runs under a [Supervisor], which ends the command's whole tree
// even if we are killed.
package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// helperGrace is how long a helper may outlive its context, or its children
// may hold its output open.
const helperGrace = 5 * time.Second

// Command prepares a short helper such as git. It gets its own session, so it
// can neither prompt on our terminal nor be cut short by Ctrl+C there.
// Cancelling ctx terminates its group, which lets git remove its lock files.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = Environ()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = helperGrace
	cmd.Cancel = func() error {
		err := syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		if errors.Is(err, syscall.ESRCH) {
			return os.ErrProcessDone
		}
		return err
	}
	return cmd
}

// Shell returns the arguments that run command through sh.
func Shell(command string) []string {
	// The full path works under any PATH; "--" admits a command that starts with a dash.
	return []string{"/bin/sh", "-c", "--", command}
}

// OnPath reports whether a program of this name can be started.
func OnPath(name string) bool { return Find(name) != "" }

// Find returns the path of the program that would be started by this name, or "".
func Find(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	return path
}
