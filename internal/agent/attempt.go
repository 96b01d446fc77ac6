package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const maxDenied = 20

// An attempt is what a driver has to work with. Its Options hold no nil, and its Prompt is the whole, Shared included.
type attempt struct {
	Options
	*attemptState
}

// An attemptState is an attempt's changing part. The watchdog shares the atomic
// fields; the others belong to whoever is calling the driver.
type attemptState struct {
	stop       func()
	capsBudget bool

	wrote    writeFlag
	latest   latestLine  // A command's output, which stands for its action.
	terminal atomic.Bool // The terminal event has come.
	lingered atomic.Bool // The process stayed after it, and we ended it.
	halted   atomic.Pointer[verdict]

	// While it is followed, spent belongs to session.
	session sessionFiles
	spent   Usage
	acted   bool // The model has used a tool.
	// betweenCalls says that it was stopped while no call to the model was under way, and has reported all the others.
	betweenCalls bool
	turnsTaken   int
	denials      []Denial
	scratchDir   string
	scratchErr   error
}

type verdict struct {
	ending Ending
	reason string
}

func newAttempt(o Options, stop func()) attempt {
	o.Prompt = o.Shared + o.Prompt
	o.Log, o.Raw = &sink{w: o.Log}, &sink{w: o.Raw}
	if o.OnAction == nil {
		o.OnAction = func(string) {}
	}
	if o.OnUsage == nil {
		o.OnUsage = func(Usage) {}
	}
	if o.Busy == nil {
		o.Busy = func() bool { return false }
	}
	if o.Permissions == "" {
		o.Permissions = Edits
	}
	return attempt{Options: o, attemptState: &attemptState{stop: stop}}
}

// act records a thing that the model does.
func (a attempt) act(action string) {
	a.acted = true
	a.show(action)
}

// show logs an action, and tells of it.
func (a attempt) show(action string) {
	fmt.Fprintln(a.Log, "> "+action)
	a.OnAction(action)
}

// describe names a use of a tool: "Edit src/a.ts", "Bash npm test".
func (a attempt) describe(tool, subject string) string {
	if a.Dir != "" {
		subject = strings.TrimPrefix(subject, a.Dir+"/")
	}
	return oneLine(tool + " " + subject)
}

// used takes the attempt's totals so far. It estimates a missing cost, and
// stops an agent that has reached a budget which it cannot keep to by itself.
func (a attempt) used(u Usage) {
	if u = u.bounded(); u.CostUSD == nil && a.Price != (Price{}) && u.InputTokens+u.OutputTokens > 0 {
		cost := (float64(u.InputTokens)*a.Price.Input + float64(u.OutputTokens)*a.Price.Output) / 1e6
		u.CostUSD, u.Estimated = new(min(cost, maxDollars)), true
	}
	u.Windows = slices.Clone(u.Windows)
	if reflect.DeepEqual(u, a.spent) {
		return
	}
	a.spent = u
	a.OnUsage(u)
	if !a.capsBudget && !a.terminal.Load() && a.BudgetUSD > 0 && u.CostUSD != nil && *u.CostUSD >= a.BudgetUSD {
		a.stopEarly(OverBudget, fmt.Sprintf("agent reached its budget of $%.2f", a.BudgetUSD))
	}
}

// turn counts a call to the model, and stops the agent at the first one beyond
// MaxTurns. It is for CLIs that have no such limit of their own.
func (a attempt) turn() {
	if a.turnsTaken++; a.MaxTurns > 0 && a.turnsTaken > a.MaxTurns {
		a.stopEarly(Failed, "agent reached its limit of "+text.Count(a.MaxTurns, "turn"))
	}
}

// deny records something that the model was not permitted to do.
func (a attempt) deny(d Denial) {
	if a.Dir != "" {
		// The next attempt may have another worktree.
		d.Action = strings.ReplaceAll(d.Action, a.Dir, ".")
		d.Flag = strings.ReplaceAll(d.Flag, a.Dir, ".")
	}
	if len(a.denials) < maxDenied && !slices.Contains(a.denials, d) {
		a.denials = append(a.denials, d)
	}
}

// concluded says that the terminal event has come. A process that stays is
// then ended, which cutShort does not hold against it.
func (a attempt) concluded() { a.terminal.Store(true) }

// reopened takes back concluded, for an agent that has gone back to work.
func (a attempt) reopened() { a.terminal.Store(false) }

// stopEarly ends the agent. The first ending given is what cutShort returns.
func (a attempt) stopEarly(ending Ending, reason string) {
	a.halted.CompareAndSwap(nil, &verdict{ending, reason})
	a.stop()
}

// cutShort classifies a process that we stopped before its end. ok is false for
// any other. A driver asks once it has seen that the agent did not succeed.
func (a attempt) cutShort(exit proc.Exit) (ending Ending, reason string, ok bool) {
	if v := a.halted.Load(); v != nil {
		return v.ending, v.reason, true
	}
	if exit.Canceled && !a.lingered.Load() {
		return Interrupted, "interrupted", true
	}
	return "", "", false
}

// finish returns the driver's report, with the usage and denials that it has recorded.
func (a attempt) finish(d driver, exit proc.Exit, stderr string) Report {
	r := d.report(exit, stderr)
	a.session.close()
	for _, denial := range r.Denied {
		a.deny(denial)
	}
	r.Usage, r.Denied, r.ResetAt = a.spent, a.denials, boundedTime(r.ResetAt)
	if r.Ending == Limited && r.ResetAt.IsZero() {
		r.ResetAt = boundedTime(spendCapReset(r.Reason))
	}
	r.Incomplete, r.MayBeAgentFault = a.unaccounted(r.Ending), a.mayBeAgentFault(r)
	return r
}

// scratch returns a private folder outside the worktree that lasts as long as
// the attempt. Call it from spec: Run then reports a failure to make it.
func (a attempt) scratch() string {
	if a.scratchDir == "" && a.scratchErr == nil {
		a.scratchDir, a.scratchErr = os.MkdirTemp("", "ralph-fanout-agent-")
	}
	return a.scratchDir
}

// scratchFile writes a file in the scratch folder and returns its path.
func (a attempt) scratchFile(name string, data []byte) string {
	path := filepath.Join(a.scratch(), name)
	if a.scratchErr == nil {
		a.scratchErr = os.WriteFile(path, data, 0o600)
	}
	return path
}

func (a attempt) removeScratch() {
	if a.scratchDir != "" {
		_ = os.RemoveAll(a.scratchDir) // It is among the system's temporary files.
	}
}
