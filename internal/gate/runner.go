package gate

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Runner runs gates in one worktree.
type Runner struct {
	// Dir is the worktree's root, and Tree the id of the tree that it holds, if the verdicts are to be kept.
	Dir, Tree string
	// Timeout limits each gate; zero means no limit.
	Timeout time.Duration
	// Log, if set, gets each command and its output.
	Log *logfile.Log
	// Exec runs a process, and ends whatever that leaves running.
	Exec func(context.Context, proc.Spec) (proc.Exit, error)
	// Files lists the tree's paths, and must be set to run a ratchet.
	Files func(context.Context) ([]string, error)
	// Compare says what a ratchet is judged by. Without it, every finding is new.
	Compare func(Gate) Comparison
}

// Run runs one gate. An error means that it was interrupted or could not start, and so has no verdict.
func (r Runner) Run(ctx context.Context, g Gate) (Verdict, error) {
	section := logfile.NewExcerpt()
	if r.Log != nil {
		section = r.Log.Section("$ " + g.Command)
	}
	output, whole := io.Writer(section), new(wholeOutput)
	if g.Ratchet {
		output = io.MultiWriter(section, whole)
	}
	exit, err := r.Exec(ctx, proc.Spec{Args: proc.Shell(g.Command), Dir: r.Dir, Env: g.Env, Stdout: output, Timeout: r.Timeout})
	excerpt := section.End()
	// Paths from the root mean the same in every worktree.
	relative := strings.NewReplacer(r.Dir+"/", "").Replace
	v := Verdict{Tree: r.Tree, Gate: g.ID()}
	switch {
	case exit.Canceled:
		return v, ctx.Err()
	case err != nil:
		return v, err
	case g.Ratchet:
		return r.readRatchet(ctx, g, exit, whole, func() string { return finding.Extract(relative(section.Captured())) })
	case exit.TimedOut:
		v.Reason = g.Name() + " timed out after " + text.Duration(r.Timeout)
	case exit.Code != 0:
		v.Reason = fmt.Sprintf("%s exited %d", g.Name(), exit.Code)
	default:
		v.Passed = true
	}
	captured := section.Captured()
	v.Report = finding.Parse(finding.Output{Text: captured, ExitCode: exit.Code, Command: g.Command, Root: r.Dir})
	if v.Tests = testsOf(v.Report); v.Passed {
		v.Output = relative(excerpt)
		return v, nil
	}
	v.Output = finding.Extract(relative(captured))
	v.Findings = finding.Read(v.Output)
	return v, nil
}

func testsOf(r finding.Report) *int {
	if !r.Counted {
		return nil
	}
	return &r.Tests
}

// RunUntilFailure runs gates in order, since one may use what an earlier one built.
func (r Runner) RunUntilFailure(ctx context.Context, gates []Gate) (verdicts []Verdict, err error) {
	for _, g := range gates {
		v, err := r.Run(ctx, g)
		if err != nil {
			return nil, err
		}
		if verdicts = append(verdicts, v); !v.Passed {
			break
		}
	}
	return verdicts, nil
}
