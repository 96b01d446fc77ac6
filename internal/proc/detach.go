package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// backgroundVariable tells a process that Background started it.
	backgroundVariable = "RALPH_FANOUT_INTERNAL_BACKGROUND"
	readyFD            = 3
)

// startDir is the folder from which our arguments' paths start. Without one, the current folder must do.
var startDir, _ = os.Getwd()

// A Starter is the process that waits, in the foreground, for this one to detach.
type Starter struct{ ready *os.File }

// StartedBy returns this process's Starter, or nil if Background did not start it.
func StartedBy() *Starter {
	if os.Getenv(backgroundVariable) == "" {
		return nil
	}
	_ = os.Unsetenv(backgroundVariable) // the name is valid
	syscall.CloseOnExec(readyFD)
	return &Starter{os.NewFile(readyFD, "ready")}
}

// Background starts this program again, with the same arguments, folder and streams, in a
// session of its own. It returns 0 once that process has detached, or else its exit code.
func Background(ctx context.Context) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	ready, theirs, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer ready.Close()
	cmd := &exec.Cmd{Path: self, Args: os.Args, Dir: startDir, Env: append(os.Environ(), backgroundVariable+"=1"), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(os.Interrupt) })()
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		return 0, nil
	}
	_ = cmd.Wait() // it has said why
	return cmd.ProcessState.ExitCode(), nil
}

// Detach lets go of the starter's streams, appends all further output to the file
// at path, and lets the starter exit.
func (s *Starter) Detach(path string) error {
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	if err := errors.Join(unix.Dup2(int(null.Fd()), 0), unix.Dup2(int(log.Fd()), 1), unix.Dup2(int(log.Fd()), 2)); err != nil {
		return err
	}
	_, _ = s.ready.Write([]byte{1}) // a starter that has gone needs no word
	return s.ready.Close()
}
