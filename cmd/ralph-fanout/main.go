// Command ralph-fanout runs a large code change as many small ones.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`
	globalFlags

	Completion completionCmd `cmd:"" help:"Print the completion script for bash, zsh or fish."`

	Migrate migrateCmd `cmd:"" help:"Apply one task to every matching file."`
	Stories runCmd     `cmd:"" name:"run" help:"Run a PRD's stories along their dependencies."`
	Loop    loopCmd    `cmd:"" help:"Iterate one task until it is complete and the gates pass."`
	Retry   retryCmd   `cmd:"" help:"Run the failed units again, or the named ones."`
	Resume  resumeCmd  `cmd:"" help:"Carry on a paused or interrupted run."`
	Answer  answerCmd  `cmd:"" help:"Answer the question that a unit's agent has asked."`
	Sync    syncCmd    `cmd:"" help:"Move a run onto the tip of the branch that it began on."`
	Stop    stopCmd    `cmd:"" help:"Pause a live run."`
	Status  statusCmd  `cmd:"" help:"Show a live or finished run."`
	Logs    logsCmd    `cmd:"" help:"Show a unit's attempts."`
	Diff    diffCmd    `cmd:"" help:"Show a unit's change, landed or not."`
	Open    openCmd    `cmd:"" help:"Make a worktree with a unit's last attempt, and print its path."`
	Land    landCmd    `cmd:"" help:"Gate and land your own work on an opened unit."`
	Skip    skipCmd    `cmd:"" help:"Give units up, and free their dependents."`
	Revert  revertCmd  `cmd:"" help:"Take landed units off the branch, if the gates pass without them."`
	UI      uiCmd      `cmd:"" name:"ui" help:"Show a run in the browser."`
	Report  reportCmd  `cmd:"" help:"Print a run as Markdown, or write it as HTML or JUnit XML."`
	PR      prCmd      `cmd:"" name:"pr" help:"Push the branch, and open or update its pull request."`
	Check   checkCmd   `cmd:"" help:"List the files that a migration has left to do. For CI."`
	Clean   cleanCmd   `cmd:"" help:"Remove worktrees and run state. Branches stay."`
	Init    initCmd    `cmd:"" help:"Write a settings file and a prompt, blank or from a recipe."`
	Doctor  doctorCmd  `cmd:"" help:"Check git, the agent, a worktree and the gates. Spends nothing."`
	Prd     prdCmd     `cmd:"" help:"Check, draft, convert and order PRDs."`
	Worker  workerCmd  `cmd:"" help:"Run attempts for other machines, through Temporal."`
}

// An exitCode is an error that has been reported already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

const (
	exitFailed exitCode = 1
	exitUsage  exitCode = 2
	exitPaused exitCode = 3
)

func main() {
	ctx := watchSignals()
	err := execute(ctx, os.Args[1:])
	code, reported := errors.AsType[exitCode](err)
	if signalled, ok := errors.AsType[exitCode](context.Cause(ctx)); ok && err != nil {
		code = signalled
	} else if err != nil && !reported {
		term.Say(os.Stderr, "ralph-fanout: "+view.Advice(text.Clean(err.Error())))
		code = exitUsage
	}
	os.Exit(int(code))
}

const helpFlagText = "Show the help."

// exactString replaces kong's own mapper, which spoils file names that are not UTF-8.
func exactString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(token.String())
	}
	return err
}

func newParser(more ...kong.Option) *kong.Kong {
	options := []kong.Option{kong.Name("ralph-fanout"),
		kong.Description("Run a large code change as many small ones: each in its own worktree, gated, and landed on a branch."),
		kong.KindMapper(reflect.String, kong.MapperFunc(exactString)), kong.Vars{"version": versionLine()}}
	parser := kong.Must(&cli{}, append(options, more...)...)
	parser.Model.HelpFlag.Help = helpFlagText
	return parser
}

func execute(ctx context.Context, args []string) error {
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = slices.Concat(args[1:], []string{"--help"})
	case args[0] == completeCommand:
		return answerShell(ctx, args[1:])
	}
	// What is passed on to an agent looks like a flag of ours.
	for i := 0; i < len(args)-1 && args[i] != "--"; i++ {
		if args[i] == "--agent-arg" {
			args = slices.Concat(args[:i], []string{args[i] + "=" + args[i+1]}, args[i+2:])
		}
	}
	parsed, flags, err := parseInPlace(args)
	if err != nil {
		return err
	}
	parsed.BindTo(ctx, (*context.Context)(nil))
	return parsed.Run(flags)
}
