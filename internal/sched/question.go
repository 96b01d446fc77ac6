package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// maxQuestions are all that one unit may ask.
const maxQuestions = 3

// MayAsk reports whether u's next question would be put to the user.
func MayAsk(u *state.Unit, p Policy) bool { return !p.NoQuestions && u.Questions < maxQuestions }

// afterQuestion lets a unit wait for its answer, at no attempt. A question that was not allowed costs one, so that asking has an end.
func afterQuestion(u *state.Unit, p Policy, result worker.Result) state.Move {
	reason := "the agent asked: "
	if !MayAsk(u, p) {
		reason = "the agent asked instead of deciding: "
	} else if !exhausted(u, p, result.Dollars()) {
		return AfterAttempt(u, result)
	}
	return AfterFailure(u, p, state.Failure{Reason: reason + text.Head(result.Question, 300)}, result.Dollars())
}

// Answered returns the events that make decisions of those answers whose questions are still open.
func Answered(r *state.Run, answers []state.Answer) (events []state.Event) {
	for _, a := range answers {
		if r.Awaits(a) {
			events = append(events, state.Event{Answer: &a, Move: &state.Move{Unit: a.Unit, To: state.Pending, Reason: "answered", Cause: state.CauseAnswered}})
		}
	}
	return events
}

// withdrawQuestions returns to work the units that need not wait for an answer: the user has rewritten the
// task, which the canaries then test afresh, or has left it to the agents.
func withdrawQuestions(r *state.Run, p Policy, now state.Approach) (moves []state.Move) {
	for _, u := range r.Asking {
		switch {
		case u.Approach.Task != now.Task:
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Reason: "the task has changed", Renew: true, Fresh: u.Kind == state.Files})
		case p.NoQuestions:
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Reason: "the agent is to decide"})
		}
	}
	return moves
}

// asking counts the units with open questions that this command is for.
func asking(r *state.Run) int {
	return len(slices.DeleteFunc(slices.Clone(r.Asking), (*state.Unit).Excluded))
}

// questionPause is how a run ends that can do no more without its user.
func questionPause(r *state.Run) *state.Stop {
	if len(r.Asking) == 0 {
		return paused(state.PauseQuestion, "No question is open any more, so the run can carry on.")
	}
	detail := "The run waits for the answer to 1 question"
	if len(r.Asking) > 1 {
		detail = fmt.Sprintf("The run waits for the answers to %d questions", len(r.Asking))
	}
	if n := r.Unstarted(); n > 0 {
		detail += ", with " + text.Count(n, "unit") + " still to start"
	}
	return paused(state.PauseQuestion, detail+".")
}
