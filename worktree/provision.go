package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A SetupError is a set-up command that failed.
type SetupError struct {
	Command string
	Exit    Exit
	Output  string
}

func (e *SetupError) Error() string {
	if e.Exit.TimedOut {
		return fmt.Sprintf("set-up `%s` timed out", text.Line(e.Command))
	}
	return fmt.Sprintf("set-up `%s` exited %d", text.Line(e.Command), e.Exit.Code)
}

// provision gives the checked-out commit its untracked files and dependencies.
func (s *Slot) provision(ctx context.Context) error {
	from, err := s.pool.sources()
	if err != nil {
		return err
	}
	if !s.copied {
		if err := s.copyFiles(ctx, from); err != nil {
			return err
		}
	}
	lease, own := s.lease, s.pool.options.Setup
	installed, due := lease.Installed, own != lease.Setup
	if installed == "" {
		if err := s.bring(ctx, from.modules); err != nil {
			return err
		}
		installed, due = from.head, own != "" || len(from.modules) == 0
	}
	// Without a set-up command, nothing depends on what the manifests say.
	command := own
	if due || s.changes(ctx, installed, s.at, deps.IsManifest) {
		if command == "" {
			command = deps.Setup(func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(s.dir, name)) })
		}
		if command != "" {
			if err := s.install(ctx, command); err != nil {
				return err
			}
		}
	}
	lease.Installed, lease.Setup = s.at, own
	return lease.save()
}

// install runs the set-up command. What it creates stays in the worktree and
// out of every snapshot; what it does to tracked files is undone.
func (s *Slot) install(ctx context.Context, command string) error {
	s.lease.Installed = "" // until it has succeeded
	if err := s.lease.save(); err != nil {
		return err
	}
	logPath := s.dir + ".setup.log"
	_ = os.Remove(logPath) // only the latest is of use
	log, err := logfile.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	section := log.Section("$ " + command)
	exit, err := s.Run(ctx, Command{Args: proc.Shell(command), Stdout: section, Timeout: s.pool.options.SetupTimeout})
	output := section.End()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	_, others, err := s.tree.Stray(ctx)
	if err != nil {
		return err
	}
	earlier := setOf(s.ignored)
	s.provide(slices.DeleteFunc(others, func(name string) bool { return earlier[name] && dependencyFolder(name) == "" })...)
	if err := errors.Join(s.lease.save(), s.restore(ctx, s.at), s.tree.Detach(ctx, s.at)); err != nil {
		return err
	}
	if err := errors.Join(s.tree.KeepInSubmodules(ctx), s.syncSubmodules(ctx)); err != nil {
		return err
	}
	if exit.Code != 0 || exit.TimedOut {
		return &SetupError{Command: command, Exit: exit, Output: output}
	}
	return nil
}
