package main

import (
	"context"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/ship"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// withMarks returns the commit to push: the branch's tip, or one on top of it with the PRD's marks.
func (c *prCmd) withMarks(ctx context.Context, o ship.Options) (string, error) {
	had := ship.LastMarks(ctx, o) != ""
	wanted := had
	if c.WithPRD != nil {
		wanted = *c.WithPRD
	}
	if had && !wanted && !c.DryRun {
		if err := ship.ForgetMarks(ctx, o); err != nil {
			return "", err
		}
	}
	marks, err := ship.FindMarks(ctx, o)
	switch {
	case err != nil && wanted:
		return "", fmt.Errorf("cannot add the PRD's marks: %w; push without them with --no-with-prd", err)
	case len(marks.Stories) == 0:
	case !wanted:
		o.Warn(fmt.Sprintf("%s on %s still shows %s as open, so whoever runs it after the merge would build that again; `%s --with-prd` adds a last commit with the marks",
			text.Name(marks.Path), o.Run.Branch, text.List(marks.Stories), view.Command(o.Run, "pr")))
	case c.DryRun:
		fmt.Printf("Would add a last commit that marks %s done in %s.\n", text.List(marks.Stories), text.Name(marks.Path))
	default:
		return ship.CommitMarks(ctx, o, marks)
	}
	return o.Tip, nil
}
