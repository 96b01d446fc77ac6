package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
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

// provision gives the checked-out commit its copied files, its dependencies and what set-up derives.
func (s *Slot) provision(ctx context.Context) error {
	from, err := s.pool.sources()
	if err != nil {
		return err
	}
	if _, err := s.checkProvided(); err != nil {
		return err
	}
	changed, err := s.copyOnce(ctx, from)
	if err != nil {
		return err
	}
	commit, err := s.pool.repo.ReadCommit(ctx, s.at)
	if err != nil {
		return err
	}
	l, own := s.lease, s.pool.options.Setup
	if own != l.Setup {
		l.Installed, l.Steps, l.Setup = "", nil, own
	}
	need := deps.Need{Reinstalled: l.Installed == "", NewTree: l.Derived != commit.Tree}
	if need.Reinstalled {
		copied := setOf(l.Copied)
		if err := s.removeProvided(slices.DeleteFunc(s.Provided(), func(name string) bool { return copied[name] })); err != nil {
			return err
		}
		if err := s.copyFromCheckout(ctx, from.modules); err != nil {
			return err
		}
		changed = true
	}
	if need.NewManifests = s.changes(ctx, l.Installed, s.at, changesDependencies); need.Reinstalled && own == "" {
		need.Copied = s.project(ctx).Covers(from.modules)
		need.NewManifests = need.Copied && s.changes(ctx, from.head, s.at, changesDependencies)
	} else if need.Reinstalled {
		need.NewManifests = false
	}
	if need.Reinstalled || need.NewManifests {
		l.Steps = s.project(ctx).Steps(own, l.Steps)
	}
	due := deps.Due(l.Steps, need)
	if len(due) > 0 {
		err, changed = s.setUp(ctx, due, need), true
	}
	if changed {
		if err := s.fingerprintProvided(); err != nil {
			return err
		}
	}
	if err == nil {
		l.Installed, l.Derived = s.at, commit.Tree
	}
	return errors.Join(err, l.save())
}

// copyOnce brings in the files that the user asked for, once a process and after damage.
func (s *Slot) copyOnce(ctx context.Context, from sources) (changed bool, err error) {
	if s.copied {
		return false, nil
	}
	s.lease.Derived = "" // set-up may read them
	return true, s.copyFiles(ctx, from)
}

func changesDependencies(c git.Change) bool {
	return deps.IsManifest(c.Path) || deps.IsManifest(c.OldPath) || c.Mode == git.SubmoduleMode
}

func (s *Slot) project(ctx context.Context) deps.Project {
	return deps.Project{Dir: s.pool.options.Project,
		Read: func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(s.dir, name)) },
		Files: func() []string {
			files, _, _ := s.tree.Tracked(ctx) // the checkout has just read the index
			return files
		}}
}

// DeriveCommand is the part of the set-up that makes files from tracked ones, as a shell command, or "".
func (s *Slot) DeriveCommand() string {
	if s.lease == nil {
		return ""
	}
	var commands []string
	for _, i := range deps.Due(s.lease.Steps, deps.Need{NewTree: true}) {
		if step := s.lease.Steps[i]; !step.Broken {
			commands = append(commands, step.Command)
		}
	}
	if len(commands) > 1 {
		return "(" + strings.Join(commands, "\n) && (") + "\n)"
	}
	return strings.Join(commands, "")
}

// setUp runs the steps that are due. What they make stays in the worktree and
// out of every snapshot; what they do to tracked files is undone.
func (s *Slot) setUp(ctx context.Context, due []int, need deps.Need) error {
	l := s.lease
	// Until it has succeeded.
	if l.Derived = ""; need.Reinstalled || need.NewManifests {
		l.Installed = ""
	}
	if err := s.removeProvided(l.Outputs); err != nil {
		return err
	}
	l.Outputs = nil
	logPath := s.dir + ".setup.log"
	_ = os.Remove(logPath) // only the latest is of use
	log, err := logfile.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	var failed error
	for _, i := range due {
		if failed = s.runStep(ctx, log, &l.Steps[i]); failed != nil {
			break
		}
	}
	if _, ok := errors.AsType[*SetupError](failed); failed != nil && !ok {
		return failed
	}
	s.noteReused(l.Outputs...)
	if err := errors.Join(s.restore(ctx), s.tree.KeepInSubmodules(ctx), s.syncSubmodules(ctx)); err != nil {
		return err
	}
	return failed
}

func (s *Slot) runStep(ctx context.Context, log *logfile.Log, step *deps.Step) error {
	before := s.takeInventory()
	section := log.Section("$ " + step.Command)
	exit, err := s.Run(ctx, Command{Args: proc.Shell(step.Command), Stdout: section, Timeout: s.pool.options.SetupTimeout})
	output := section.End()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	made, wrote, err := s.madeSince(before)
	if err != nil {
		return err
	}
	passed := exit.Code == 0 && !exit.TimedOut
	step.Observe(wrote, passed)
	if step.Kind == deps.Deriving {
		s.lease.Outputs = append(s.lease.Outputs, made...)
	} else if step.Superseded {
		// The next step makes these again, and then they are known to be its own.
		if err := s.removeProvided(slices.DeleteFunc(made, func(name string) bool { return deps.IsInstalled(s.dir, name, s.files.has) })); err != nil {
			return err
		}
	}
	if passed {
		s.pool.passed.Store(step.Command, true)
	}
	// A step that we guessed, and that has never worked here, is left to the gates to miss.
	_, worked := s.pool.passed.Load(step.Command)
	if step.Broken = !passed && step.Guessed && !worked; passed || step.Broken || step.MayFail && !exit.TimedOut {
		return nil
	}
	return &SetupError{Command: step.Shown, Exit: exit, Output: output}
}
