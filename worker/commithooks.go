package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// commitHooks puts the work and its subject before the user's pre-commit and
// commit-msg hooks. The message that they leave becomes that of the work's commit.
func (a *attempt) commitHooks(ctx context.Context) error {
	dir, err := a.hooksDir()
	if err != nil {
		return err
	}
	before := a.work
	_, err = a.commitHook(ctx, dir, "pre-commit")
	// Many hooks refuse in order to say that they have reformatted something.
	if _, refused := errors.AsType[*rejection](err); refused {
		if changes, _ := a.repo.Changes(ctx, before, a.work); len(changes) > 0 { // failing that, the refusal stands
			_, err = a.commitHook(ctx, dir, "pre-commit")
		}
	}
	if err != nil {
		return err
	}

	file := a.logs.Prompt(a.request.Key) + ".message"
	if err := os.WriteFile(file, []byte(a.request.Subject+"\n"), 0o600); err != nil {
		return err
	}
	defer os.Remove(file)
	ran, err := a.commitHook(ctx, dir, "commit-msg", file)
	if refusal, ok := errors.AsType[*rejection](err); ok {
		refusal.Reason += " on the subject `" + text.Head(a.request.Subject, 200) + "`, which --message sets"
	}
	if err != nil || !ran {
		return err
	}
	message, _ := text.ReadFile(file) // one that the hook removed is empty
	if message = strings.TrimSpace(text.Clean(message)); message == "" {
		return reject("the commit-msg hook left an empty message", "")
	}
	work, err := a.repo.ReadCommit(ctx, a.work)
	if err != nil {
		return err
	}
	if a.work, err = a.repo.WriteCommit(ctx, git.Commit{Tree: work.Tree, Parent: work.Parent, Message: message}); err != nil {
		return err
	}
	return a.saveWork(ctx)
}

// commitHook runs the hooks of one name, if there are any, with the work staged. Their edits join the work.
func (a *attempt) commitHook(ctx context.Context, dir, name string, args ...string) (ran bool, err error) {
	if err := a.checkoutWork(ctx); err != nil {
		return false, err
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(a.slot.Dir(), dir)
	}
	configured, err := a.repo.HookCommands(ctx, name)
	if err != nil {
		return false, err
	}
	command := hookCommand(configured, filepath.Join(dir, name), args)
	if command == "" {
		return false, nil
	}
	if name == "pre-commit" {
		// Hooks such as lint-staged keep a backup on the stash, which all worktrees share.
		select {
		case a.preCommitLock <- struct{}{}:
			defer func() { <-a.preCommitLock }()
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	if err := a.beginEdits(ctx); err != nil {
		return false, err
	}
	failure, err := a.runGate(ctx, Gate{Command: command, Label: "hook", Env: append(a.unit(a.request).Env(), "GIT_EDITOR=:")})
	// If the hook broke the worktree, the snapshot says so.
	_ = a.slot.RemoveUnstaged(context.WithoutCancel(ctx))
	if err := errors.Join(a.snapshot(ctx), err); err != nil || failure == nil {
		return true, err
	}
	// The command is a path on this machine.
	failure.Gate, failure.Reason = name, "the "+name+" hook"+failure.Reason[strings.LastIndexByte(failure.Reason, '`')+1:]
	return true, &rejection{*failure}
}

// hookCommand runs hooks as git does: those of the configuration, and then the file if it is executable.
func hookCommand(configured []string, file string, args []string) string {
	var words string
	for _, arg := range args {
		words += " " + placeholder.Quote(arg)
	}
	var commands []string
	for _, script := range configured {
		if len(args) > 0 {
			script += ` "$@"`
		}
		commands = append(commands, "/bin/sh -c "+placeholder.Quote(script)+" hook"+words)
	}
	if info, _ := os.Stat(file); info != nil && !info.IsDir() && info.Mode()&0o111 != 0 {
		commands = append(commands, placeholder.Quote(file)+words)
	}
	return strings.Join(commands, " && ")
}
