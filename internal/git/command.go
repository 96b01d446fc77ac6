package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// pinned are the settings under which every command runs, so that the user's
// own configuration starts no hook or daemon and changes no output.
var pinned = options(
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "core.safecrlf=false",
	"core.fsync=committed,reference", // what the journal names must survive a power cut
	"gc.auto=0", "maintenance.auto=false", "submodule.recurse=false", "color.ui=false",
	"core.useReplaceRefs=false", "log.showSignature=false", "i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8",
)

var pinnedEnv = []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_FLUSH=1",
	"GIT_LITERAL_PATHSPECS=1", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0", "GIT_ICASE_PATHSPECS=0"}

func options(settings ...string) []string {
	var args []string
	for _, s := range settings {
		args = append(args, "-c", s)
	}
	return args
}

// A command is the surroundings of one git process.
type command struct {
	dir      string
	options  []string // before the subcommand
	env      []string
	stdin    string
	unpinned bool
	// hold is a locked file that the process inherits: if we are killed, the
	// lock lasts until the process has finished writing.
	hold *os.File
}

// run returns the command's output without its final newline, also on failure.
func (c command) run(ctx context.Context, args ...string) (string, error) {
	all := slices.Concat(pinned, c.options, args)
	if c.unpinned {
		all = all[len(pinned):]
	}
	return c.execute(ctx, "git", all, args)
}

// runScript runs a shell script that calls git, with git's options as its arguments. Errors call it name.
func (c command) runScript(ctx context.Context, name, script string) (string, error) {
	return c.execute(ctx, "/bin/sh", slices.Concat([]string{"-c", script, name}, pinned, c.options), []string{name})
}

func (c command) environ(ctx context.Context) []string {
	env := slices.Concat(proc.Environ(), pinnedEnv, c.env)
	if c.unpinned {
		return env
	}
	return append(env, c.withoutConfiguredHooks(ctx)...)
}

// execute runs program with all its arguments; an error names the subcommand in args.
func (c command) execute(ctx context.Context, program string, all, args []string) (string, error) {
	crashpoint.At(crashpoint.Git)
	defer crashpoint.At(crashpoint.Git)
	cmd := proc.Command(ctx, program, all...)
	cmd.Dir = c.dir
	cmd.Env = c.environ(ctx)
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	if c.hold != nil {
		cmd.ExtraFiles = []*os.File{c.hold}
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	out := strings.TrimSuffix(stdout.String(), "\n")
	switch {
	case err == nil || cmd.ProcessState != nil && cmd.ProcessState.Success():
		return out, nil
	case ctx.Err() != nil:
		return out, ctx.Err()
	}
	failure := newError(args, stderr.String(), err)
	if cmd.ProcessState != nil {
		failure.code = cmd.ProcessState.ExitCode()
	}
	return out, failure
}

// A commandError is a git process that failed, in git's own words.
type commandError struct {
	subcommand, message string
	code                int
}

func newError(args []string, stderr string, cause error) *commandError {
	for args[0] == "-c" {
		args = args[2:]
	}
	message := text.Line(text.Tail(stderr, 12, 2000))
	if message == "" {
		message = cause.Error()
	}
	return &commandError{subcommand: args[0], message: message, code: -1}
}

func (e *commandError) Error() string { return fmt.Sprintf("git %s: %s", e.subcommand, e.message) }

func exitCode(err error) int {
	if failure, ok := errors.AsType[*commandError](err); ok {
		return failure.code
	}
	return -1
}

// fields splits NUL-terminated output.
func fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// terminated is the input of a command that reads `-z --stdin`.
func terminated(paths []string) string { return strings.Join(paths, "\x00") + "\x00" }

// streamBigFiles keeps git from loading a large file whole to store or compare it.
const streamBigFiles = "core.bigFileThreshold=32m"
