package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type answerCmd struct {
	Unit string   `arg:"" help:"The unit that asks: its id, or a glob for all that match."`
	Text []string `arg:"" sep:"none" help:"Your answer. Every later prompt gets it."`
	whichRun
}

func (c *answerCmd) Run(ctx context.Context, flags config.Layer) error {
	r, answered, err := manage.Answer(ctx, manageOptions(flags), c.Unit, strings.Join(c.Text, " "))
	if err != nil {
		return err
	}
	if len(answered) == 0 {
		return exitFailed
	}
	fmt.Printf("Answered %s.\n", text.List(answered))
	if r.State == state.Active && slices.ContainsFunc(answered, func(id string) bool { return r.Unit(id) != nil && r.Unit(id).Excluded() }) {
		fmt.Println("The live run is limited to other units. Once it has ended:", view.Command(r, "resume"))
	}
	if len(r.Asking) > 0 {
		fmt.Printf("Still open: %s\n  %s\n", view.Question(r.Asking[0]), view.AnswerCommand(r, r.Asking[0]))
	}
	printNextStep(r)
	return nil
}
