package run

import (
	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// questions is what u's prompt for the agent a says of asking, and of the answers so far.
func (s *Session) questions(u *state.Unit, a worker.Agent) prompt.Questions {
	mayAsk := sched.MayAsk(u, s.policy())
	q := prompt.Questions{MayAsk: a.IsModel() && mayAsk, MustDecide: a.IsModel() && !mayAsk, Unanswered: u.Question}
	for _, d := range s.Run.Decisions {
		q.Decisions = append(q.Decisions, prompt.Decision{Unit: d.Unit, Question: d.Question, Answer: d.Text})
	}
	return q
}
