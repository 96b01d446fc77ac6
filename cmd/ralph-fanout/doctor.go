package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/doctor"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type doctorCmd struct {
	Patterns   []string `arg:"" optional:"" sep:"none" name:"pattern" help:"The files that you mean to migrate; the first fills in the gates' placeholders."`
	Tag        string   `placeholder:"NAME" help:"The tag of a Task Master file (default: master, or the only one)."`
	ErrorsFrom string   `show:"always" group:"Files" placeholder:"CMD" help:"Only files in which this compiler or linter reports findings."`
	config.Common
}

func (c *doctorCmd) Run(ctx context.Context, flags config.Layer) error {
	var report struct {
		Problems int              `json:"problems"`
		Checks   []doctor.Finding `json:"checks"`
	}
	out := os.Stdout
	if c.JSON {
		out = os.Stderr
	}
	command, hasSource := doctor.Examine(ctx, doctor.Options{Patterns: c.Patterns, Tag: c.Tag, Flags: flags, Found: func(f doctor.Finding) {
		if report.Checks = append(report.Checks, f); f.Status == doctor.Problem {
			report.Problems++
		}
		fmt.Fprint(out, showFinding(out, f))
	}})
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.JSON {
		if err := printJSON(report); err != nil {
			return err
		}
	}
	if report.Problems > 0 {
		fmt.Fprintf(out, "\n%s would stop a run.\n", text.Count(report.Problems, "problem"))
		return exitUsage
	}
	for _, pattern := range c.Patterns {
		command += " " + placeholder.Quote(pattern)
	}
	if c.Tag != "" {
		command += " --tag " + placeholder.Quote(c.Tag)
	}
	if c.ErrorsFrom != "" {
		command += " --errors-from " + placeholder.Quote(secret.Mask(c.ErrorsFrom))
	}
	if !hasSource {
		command += " 'PATTERN'"
	}
	fmt.Fprintf(out, "\nNo problems. Next: %s %s --dry-run\n", program(flags), text.Line(command))
	return nil
}

func showFinding(out *os.File, f doctor.Finding) string {
	const indent = "                         "
	s := fmt.Sprintf("%-11s  %-10s  %s", strings.ReplaceAll(string(f.Status), "_", " "), f.Check, text.Line(f.Detail))
	if f.Seconds > 0 {
		s += fmt.Sprintf(" (%.1fs)", f.Seconds)
	}
	s = term.Hang(out, s, indent)
	if f.Output != "" {
		s += "\n" + strings.TrimRight(text.Indent(text.Clean(finding.Brief(f.Output, 12, 2000)), indent+"| "), "\n")
	}
	if f.Remedy != "" {
		s += "\n" + term.Hang(out, indent+"-> "+view.Advice(text.Line(f.Remedy)), indent+"   ")
	}
	return s + "\n"
}
