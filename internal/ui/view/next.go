package view

import (
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// A Step is something that the user can do next.
type Step struct {
	Purpose string
	// Command is empty when Purpose says it all.
	Command string
}

// NextSteps lists the ways on from the run's present state.
func NextSteps(r *state.Run) []Step {
	var steps []Step
	if r.Sync == nil && slices.ContainsFunc(r.Units, func(u *state.Unit) bool { return u.Landing != "" }) {
		steps = append(steps, Step{"Review the branch", Git() + " log -p --reverse " + placeholder.Quote(fmt.Sprintf("%.10s..%s", r.Base, r.Branch))})
	}
	failed := r.In(state.Failed)
	if len(failed) > 0 {
		steps = append(steps, Step{"Read a failure", Command(r, "logs", failed[0].ID)})
	}
	if r.Sync != nil && r.State != state.Active {
		steps = append(steps, Step{"The branch has not moved, since its sync is not over. To give that up", Command(r, "sync") + fmt.Sprintf(" --onto %.10s", r.Sync.OldBase)})
	}
	if len(r.Asking) > 0 {
		steps = append(steps, Step{"Answer a question", AnswerCommand(r, r.Asking[0])})
	}
	if len(r.Asking) > 1 && r.Asking[0].Kind == state.Files { // they have one task, so they tend to ask the same
		steps = append(steps, Step{"Or give all of them one answer", Command(r, "answer", "**") + " 'TEXT'"})
	}
	resume := Command(r, "resume")
	switch {
	case r.State == state.Active && len(failed) > 0:
		return append(steps, Step{"Retry what failed, while the rest goes on", Command(r, "retry")})
	case r.State == state.Active:
		return steps
	case r.Reason == state.PauseCanary:
		return append(steps,
			Step{Purpose: "Fix the prompt, the agent or the gates, and repeat your command"},
			Step{"Or try the next units as canaries", resume},
			Step{"Or release them all", resume + " --canary 0"})
	case r.Sync != nil && r.Reason == state.PauseBaseline:
		steps = append(steps, Step{"Make the gate pass on " + r.Sync.Name + ", or mend your own commits on the branch; then", Command(r, "sync")})
	case r.Sync != nil && r.Reason == state.PauseSync:
		steps = append(steps, Step{"Once that is put right", Command(r, "sync")})
	case len(r.Asking) > 0 && (r.Reason == state.PauseQuestion || r.Reason == state.PauseBreaker):
		steps = append(steps, Step{"Then carry on", resume}, Step{"Or let the agents decide, and leave notes", resume + " --no-questions"})
	case r.Reason == state.PauseSquashed:
		steps = append(steps, Step{"Count those units as landed, and carry on", resume})
	case r.Reason == state.PauseBaseline:
		steps = append(steps, Step{"Make the gate pass on the branch, then", resume})
	case r.Reason == state.PauseAudit:
		steps = append(steps, Step{"Commit a fix to the branch, then audit it again", resume})
	case r.Reason == state.PauseGates:
		steps = append(steps, Step{"Name a gate", resume + " --gate 'COMMAND'"}, Step{"Or land unchecked work", resume + " --no-gates"})
	case r.Reason == state.PauseIterations:
		return append(steps, Step{"Carry on with as many iterations again", resume})
	case r.Reason == state.PauseBudget:
		steps = append(steps, Step{"Raise the budget, which counts the whole run", resume + " --budget USD"})
	case r.Reason == state.PauseForecast:
		steps = append(steps, Step{"Carry on with a new forecast", resume}, Step{"Or with a budget for the whole run", resume + " --budget USD"})
	case r.Reason == state.PauseOverage:
		steps = append(steps, Step{"Once the limit has reset", resume}, Step{"Or pay for the overage, up to a budget", resume + " --budget USD"})
	case r.Reason == state.PauseLimit:
		steps = append(steps, Step{"Once the limit has reset", resume}, Step{"Or with another agent meanwhile", resume + " --fallback-agent NAME"})
	case r.Reason == state.PauseAgent, r.Reason == state.PauseError:
		steps = append(steps, Step{"Once that is put right", resume})
	case r.State != state.Finished:
		steps = append(steps, Step{"Carry on", resume})
	}
	if len(failed) > 0 {
		steps = append(steps, Step{"Retry what failed", Command(r, "retry")})
	}
	return steps
}
