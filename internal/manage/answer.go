package manage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// maxAnswer bounds an answer, which every later prompt repeats.
const maxAnswer = 8000

// Answer answers the open questions of the units that name stands for. It returns those that got the answer.
func Answer(ctx context.Context, o Options, name, answer string) (*state.Run, []string, error) {
	if answer = strings.TrimSpace(text.Clean(answer)); answer == "" {
		return nil, nil, errors.New("the answer is empty; give it after the unit, or leave all questions to the agents with `ralph-fanout resume --no-questions`")
	} else if len(answer) > maxAnswer {
		return nil, nil, fmt.Errorf("the answer has %d bytes, and may have %d, since every later prompt repeats it; commit the details to the run's branch, and name that file", len(answer), maxAnswer)
	}
	s, err := look(ctx, o.Flags)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	units, err := s.Run.Choose([]string{name}, s.Repo.Prefix)
	if err != nil {
		return nil, nil, err
	}
	var answers []state.Answer
	for _, u := range units {
		if u.State == state.Asking {
			answers = append(answers, state.Answer{Unit: u.ID, Key: u.Last().Key, Text: answer})
		}
	}
	if len(answers) == 0 {
		return nil, nil, notAsking(s.Run, name, units)
	}
	r, err := s.deliver(ctx, o, state.Order{Answers: answers}, func(r *state.Run) bool { return !slices.ContainsFunc(answers, r.Awaits) })
	if err != nil {
		return nil, nil, err
	}
	var answered []string
	for _, a := range answers {
		if slices.ContainsFunc(r.Decisions, func(d state.Decision) bool { return d.Answer == a }) {
			answered = append(answered, a.Unit)
		} else {
			o.Warn(fmt.Sprintf("%s had moved on before the answer came, so it was not recorded; give it with `%s --hint TEXT`", text.Name(a.Unit), view.Command(r, "retry", a.Unit)))
		}
	}
	return r, answered, nil
}

func notAsking(r *state.Run, name string, units []*state.Unit) error {
	why := "no unit that matches " + text.Name(name) + " has an open question"
	if len(units) == 1 {
		why = fmt.Sprintf("%s is %s, and has no open question", text.Name(units[0].ID), units[0].State)
	}
	if len(r.Asking) > 0 {
		return fmt.Errorf("%s; these have one: %s", why, text.List(state.IDs(r.Asking)))
	}
	return fmt.Errorf("%s; to guide a unit all the same, use `%s --hint TEXT`", why, view.Command(r, "retry", units[0].ID))
}
