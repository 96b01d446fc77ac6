package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// RunsBaseline reports whether the tip's gates are tried before work starts on it.
// They are not once only a migration's last step is left, which has gates of its own.
func RunsBaseline(r *state.Run, p Policy) bool { return p.CheckGates && !OnlyLastStepLeft(r) }

// OnlyLastStepLeft reports whether a migration has come to its --after task.
func OnlyLastStepLeft(r *state.Run) bool {
	last := r.Units[len(r.Units)-1]
	return last.Kind == state.After && (last.Ready() || last.State == state.Queued)
}

// A Baseline is how the shared gates fare on the branch's tip.
type Baseline struct {
	Red []worker.Failure
	// Unreadable are the ratchets whose findings cannot be told.
	Unreadable []worker.Failure
	// Setup is the set-up command's failure, if it came to no gate at all.
	Setup *worker.Failure
	// Differences says why what failed might pass in the user's checkout.
	Differences string
}

// A Judgement is what follows from a baseline. The zero value lets the run go on.
type Judgement struct {
	Pause *state.Stop
	// Remedy is set when the pause is a fault of the run's set-up.
	Remedy string
	// Warning is set when the run goes on from a red tip.
	Warning string
}

// JudgeBaseline decides whether work can start on the tip.
func JudgeBaseline(r *state.Run, p Policy, b Baseline) Judgement {
	failures := slices.Concat(b.Unreadable, b.Red)
	if b.Setup != nil {
		failures = []worker.Failure{*b.Setup}
	}
	if len(failures) == 0 {
		return Judgement{}
	}
	pause := redTip(r, failures...)
	pause.Detail += b.Differences
	switch {
	case r.Sync != nil && p.SameTask:
		return Judgement{Pause: pause}
	case b.Setup != nil:
		return Judgement{Pause: pause, Remedy: "If it fails in a fresh clone too, fix it, or name the right command with --setup."}
	case len(b.Unreadable) > 0:
		return Judgement{Pause: pause, Remedy: worker.RatchetRemedy}
	case p.SameTask && !slices.ContainsFunc(b.Red, func(f worker.Failure) bool { return !LacksProgram(f) }):
		return Judgement{Pause: pause, Remedy: "No unit could land, since " + ProgramRemedy + "."}
	case p.SameTask:
		return Judgement{Pause: pause, Remedy: "No unit could land. Our worktree holds the commit, its dependencies and what --copy and --setup add.\n" +
			"If the gate fails in your checkout too, commit a fix, narrow the gate with a placeholder such as {file}, or pass --no-baseline." + ratchetOffer(b.Red) + sameToolAdvice(r)}
	// Stories and tasks often start red by design; a gate that has turned red is another matter.
	case slices.ContainsFunc(failures, func(f worker.Failure) bool { return r.Green[f.Gate] }):
		return Judgement{Pause: pause}
	}
	return Judgement{Warning: pause.Detail + "\nThe agent is told, and its work must make that pass." + ratchetOffer(b.Red)}
}

// ProgramRemedy is for a failure of which LacksProgram holds.
const ProgramRemedy = "a program is missing in the worktree: install it, install the project's dependencies with --setup, or name another gate with --gate"

// LacksProgram reports whether a gate failed before it could check anything.
func LacksProgram(f worker.Failure) bool {
	return strings.HasSuffix(f.Reason, "exited 127") || strings.HasSuffix(f.Reason, "exited 126") || strings.HasSuffix(f.Output, ": No module named pytest")
}

// sameToolAdvice is for a burn-down, whose tool is often among the detected gates. As a second ratchet it would tolerate nothing.
func sameToolAdvice(r *state.Run) string {
	if r.BaseFindings == nil {
		return ""
	}
	return "\nIf the gate only reports what this run is to fix, leave it out: name the other gates with --gate."
}

func ratchetOffer(red []worker.Failure) string {
	if flags := RatchetFlags(red...); flags != "" {
		return "\nTo accept the errors that are there and refuse only new ones, add " + flags + "."
	}
	return ""
}

// RatchetFlags are the flags that make ratchets of the red gates whose errors can be read.
func RatchetFlags(red ...worker.Failure) string {
	var flags []string
	for _, f := range red {
		switch {
		case strings.Contains(f.Reason, "` timed out after "):
		case len(finding.Parse(finding.Output{Text: f.Output, ExitCode: 1, Command: f.Gate}).Findings) == 0:
		case strings.Contains(f.Reason, "`"+f.Gate+"`"):
			flags = append(flags, "--ratchet '"+strings.ReplaceAll(f.Gate, "'", `'\''`)+"'")
		default: // it is long, or holds a secret
			flags = append(flags, "--ratchet with the gate's command")
		}
	}
	return strings.Join(slices.Compact(flags), " ")
}

// redTip is the pause for gates that fail on the branch itself.
func redTip(r *state.Run, failures ...worker.Failure) *state.Stop {
	var parts []string
	for _, f := range failures {
		part := fmt.Sprintf("%s at the tip of %s (%.10s), without any unit's work", f.Reason, r.Branch, r.Tip)
		if s := r.Sync; s != nil && r.Tip == s.Onto {
			part = fmt.Sprintf("%s on %s (%.10s), without any unit's work", f.Reason, s.Name, r.Tip)
		} else if s != nil {
			part = fmt.Sprintf("%s on %s with the commits replayed so far (%.10s)", f.Reason, s.Name, r.Tip)
		} else if r.Green[f.Gate] {
			part += "; it passed there before"
		}
		part += finding.Quote(f.Output)
		parts = append(parts, part)
	}
	return paused(state.PauseBaseline, strings.Join(parts, "\n"))
}
