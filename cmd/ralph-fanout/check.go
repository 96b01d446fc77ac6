package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
)

// But for Against, the flags are migrate's settings, whose values arrive through the flags' layer.
type checkCmd struct {
	Patterns []string `arg:"" optional:"" sep:"none" name:"pattern" help:"The migration's globs (default: patterns in the settings file)."`
	Against  *string  `placeholder:"REF" help:"Count only the offenders that are new since HEAD left this branch."`
	DoneWhen string   `placeholder:"CMD" help:"Proof that a file is done. Without it, every picked file is an offender."`
	JSON     bool     `name:"json" help:"Print JSON."`

	Exclude    []string `group:"Files" sep:"none" placeholder:"GLOB" help:"Leave out matching files. Repeatable."`
	Grep       string   `group:"Files" placeholder:"REGEX" help:"Only files whose content matches."`
	FilesFrom  string   `group:"Files" placeholder:"FILE" help:"Take paths from a file, one a line; - is standard input."`
	ErrorsFrom string   `group:"Files" placeholder:"CMD" help:"Only files in which this compiler or linter reports findings."`
	GroupBy    string   `group:"Files" oneof:"dir" placeholder:"dir" help:"Run --done-when for a folder at a time."`
	Batch      int      `group:"Files" placeholder:"N" help:"Run --done-when for this many files at a time."`
	Limit      int      `group:"Files" placeholder:"N" help:"Has no effect: every file is checked."`

	Jobs        int           `group:"Worktrees" short:"j" placeholder:"N" help:"The most runs of --done-when at once (default: 4)."`
	GateTimeout time.Duration `group:"Worktrees" placeholder:"TIME" help:"Time limit of each command (default: 20m)."`
	Setup       string        `group:"Worktrees" placeholder:"CMD" help:"Provision a worktree (default: install from the lockfile)."`
	Copy        []string      `group:"Worktrees" sep:"none" placeholder:"GLOB" help:"Untracked files to bring into worktrees. Repeatable."`
	WorktreeDir string        `group:"Worktrees" placeholder:"DIR" help:"Where they are made (default: your cache folder)."`
}

func (c *checkCmd) Run(ctx context.Context, flags config.Layer) error {
	o := manage.CheckOptions{Patterns: c.Patterns, Flags: flags, Stdin: os.Stdin}
	if c.Against != nil {
		if o.Against = *c.Against; o.Against == "" {
			return errors.New("--against is empty; name a branch such as origin/main, or drop it to count every offender")
		}
	}
	checked, err := manage.Check(ctx, o)
	if err != nil {
		return err
	}
	for _, warning := range checked.Warnings {
		term.Warn(warning)
	}
	if c.JSON {
		err = printJSON(checked)
	} else {
		for _, offender := range checked.Offenders {
			fmt.Println(text.Name(offender.File))
		}
	}
	fmt.Fprint(os.Stderr, checkSummary(checked))
	if err == nil && len(checked.Offenders) > 0 {
		return exitFailed
	}
	return err
}

func checkSummary(c manage.Checked) string {
	noun, known := "offender", ""
	if c.MergeBase != "" {
		noun, known = "new offender", fmt.Sprintf(", and %d already at the merge base %.10s", c.Known, c.MergeBase)
	}
	s := fmt.Sprintf("%s among %s at %.10s%s.\n", text.Count(len(c.Offenders), noun), text.Count(c.Picked, "picked file"), c.Commit, known)
	if len(c.Offenders) > 0 {
		first := c.Offenders[0]
		s += fmt.Sprintf("%s: %s\n", text.Name(first.File), first.Reason)
		if first.Output != "" {
			s += text.Indent(first.Output, "    ") + "\n"
		}
	}
	return s
}
