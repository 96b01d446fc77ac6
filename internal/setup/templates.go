package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// maxCommandBytes is just under what Linux takes as one argument.
const maxCommandBytes = 120 << 10

// CheckTemplates fills in every template for every unit, so that none can fail later.
func (s *Setup) CheckTemplates(plan planner.Plan, tip string) error {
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
		if task, literal := s.Task(&u); !literal {
			if _, err := placeholder.Prompt(task, values); err != nil {
				return fmt.Errorf("in the prompt: %w", err)
			}
		}
		c, codemod := s.Checks(&u, tip), set.Codemod
		if c.FreeGates {
			codemod = ""
		}
		if c.FreeGates && len(c.Gates)+len(c.Ratchets) == 0 && !set.NoGates {
			return fmt.Errorf("nothing would check the --%s task; list its gates under `## Quality Commands` in its file", s.Source.Kind(u))
		}
		for _, template := range slices.Concat(c.RatchetCommands(), c.Gates, c.MergeGates, c.Fix, []string{c.DoneWhen, set.AgentCmd, set.ModelCmd, codemod}) {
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
func (s *Setup) valuesInCheckout(id string, files []string) placeholder.Values {
	return placeholder.Values{ID: id, Files: files, Pkg: placeholder.Pkg(func(name string) bool {
		_, err := os.Stat(filepath.Join(s.Repo.Root, name))
		return err == nil
	})}
}

// checkSubjects fills in --message for every unit.
func (s *Setup) checkSubjects() error {
	for _, u := range s.Plan.Units {
		if _, err := s.customSubject(s.Source.Kind(u), u.ID, u.Title, u.Files); err != nil {
			return fmt.Errorf("in %s: %w", s.Settings.Origin("message"), err)
		}
	}
	return nil
}

// customSubject is what --message makes of a unit, or "" where it does not apply.
func (s *Setup) customSubject(kind state.Kind, id, title string, files []string) (string, error) {
	template := s.Settings.Message
	if template == "" {
		return "", nil
	}
	subject, err := placeholder.Subject(template, text.Head(text.Line(cmp.Or(title, id)), 200), s.valuesInCheckout(id, files))
	switch {
	case err != nil && (kind == state.Before || kind == state.After):
		return "", nil // the template is about files, and these have none
	case err == nil && subject == "":
		return "", errors.New("the subject is empty; give it some text")
	}
	return subject, err
}

// Subject is the first line of the message of a unit's commit.
func (s *Setup) Subject(u *state.Unit) string {
	comment := text.Head(text.Line(secret.Mask(u.Hint)), 100)
	switch {
	case !u.Commenting:
		return s.TaskSubject(u)
	case s.Settings.Message != "":
		return s.TaskSubject(u) + " (review: " + comment + ")"
	case u.Kind == state.Story:
		return fmt.Sprintf("fix: [%s] - %s", text.Name(u.ID), comment)
	}
	return "Review of " + text.Name(u.ID) + ": " + comment
}

// TaskSubject is the Subject of the commit that does the unit's task.
func (s *Setup) TaskSubject(u *state.Unit) string {
	// The plan was checked; a unit that came since and does not fit gets the default.
	if subject, _ := s.customSubject(u.Kind, u.ID, u.Title, u.CurrentFiles()); subject != "" {
		return subject
	}
	switch u.Kind {
	case state.Files:
		name := u.ID
		if files := u.CurrentFiles(); len(files) == 1 && !strings.HasSuffix(name, "/") {
			name = files[0] // an id outlasts a rename
		}
		if s.Spec.ErrorsFrom != "" {
			return "Fix the findings in " + text.Name(name)
		}
		return "Migrate " + text.Name(name)
	case state.Story:
		return fmt.Sprintf("feat: [%s] - %s", text.Name(u.ID), text.Head(text.Line(cmp.Or(u.Title, u.ID)), 200))
	case state.Loop, state.Before, state.After:
	}
	return u.Title
}

// Template returns the gate or formatter of a unit that command was made from, or "" if it had no placeholders.
func (s *Setup) Template(u *planner.Unit, tip, command string) string {
	checks := s.Checks(u, tip)
	if template := templateOf(command, slices.Concat([]string{checks.DoneWhen}, checks.RatchetCommands(), checks.Gates, checks.MergeGates, s.Settings.Fix)); template != command {
		return template
	}
	return ""
}

var placeholders = regexp.MustCompile(`\\\{(?:files?|dir|stem|pkg|id)\\\}`)

// templateOf returns the template that command was made from, or else command.
// It matches rather than fills in, because the unit may have renamed its files.
func templateOf(command string, templates []string) string {
	if command == "" || slices.Contains(templates, command) {
		return command
	}
	best := ""
	for _, template := range templates {
		// Not anchored at the start, where variables are set for awkward names.
		pattern := `(?s)` + placeholders.ReplaceAllString(regexp.QuoteMeta(template), ".*") + `$`
		if matched, _ := regexp.MatchString(pattern, command); matched && len(template) > len(best) { // quoted, so valid
			best = template
		}
	}
	return cmp.Or(best, command)
}
