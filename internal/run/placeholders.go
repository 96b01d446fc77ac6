package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// checkPlaceholders fills in every template for every unit, so that none can fail later.
func (s *Session) checkPlaceholders(plan planner.Plan) error {
	set := s.Settings
	if placeholder.Has(set.Setup) {
		return fmt.Errorf("%s runs for a worktree and not for a unit, so it cannot hold a placeholder", set.Origin("setup"))
	}
	plain := false
	for _, u := range plan.Units {
		// One file has a value for every placeholder, and harmless names are all alike.
		harmless := u.Task == "" && len(u.Files) == 1 && placeholder.Quote(u.Files[0]) == u.Files[0]
		if harmless && plain {
			continue
		}
		plain = plain || harmless
		values := s.valuesInCheckout(u.ID, u.Files)
		if task, literal := s.task(&u); !literal {
			if _, err := placeholder.Prompt(task, values); err != nil {
				return fmt.Errorf("in the prompt: %w", err)
			}
		}
		c, codemod := s.checks(&u), set.Codemod
		if c.FreeGates {
			codemod = ""
		}
		if c.FreeGates && len(c.Gates) == 0 && !set.NoGates {
			return fmt.Errorf("nothing would check the --%s task; list its gates under `## Quality Commands` in its file", s.source.kind(u))
		}
		for _, template := range slices.Concat(c.Gates, c.MergeGates, c.Fix, []string{c.DoneWhen, set.AgentCmd, codemod}) {
			command, err := placeholder.Command(template, values)
			if err != nil {
				return fmt.Errorf("in `%s`: %w", text.Line(template), err)
			}
			if len(command) > maxCommandBytes {
				return fmt.Errorf("`%s` is too long a command for the unit %s; make smaller units with --batch", text.Line(template), text.Name(u.ID))
			}
		}
	}
	return nil
}

// valuesInCheckout fills in placeholders for a unit as the user's checkout has it.
func (s *Session) valuesInCheckout(id string, files []string) placeholder.Values {
	return placeholder.Values{ID: id, Files: files, Pkg: placeholder.Pkg(func(name string) bool {
		_, err := os.Stat(filepath.Join(s.repo.Root, name))
		return err == nil
	})}
}
