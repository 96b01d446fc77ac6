package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// ErrNoFindings is wrapped by the error of a burn-down that has nothing to do.
var ErrNoFindings = errors.New("no findings")

// A burndown is a migration of the files in which a command reports findings.
type burndown struct {
	migration
	count Counter
}

// A Counter runs a burn-down's command on a commit, and counts its findings by file.
// If none is in a tracked file, it returns the counts and an error.
type Counter func(ctx context.Context, commit string) (counts map[string]int, warnings []string, err error)

func (o Options) openBurndown(m migration) (Source, error) {
	if placeholder.Has(m.spec.ErrorsFrom) {
		return nil, fmt.Errorf("%s runs for the whole project and not for a unit, so it cannot hold a placeholder", o.Settings.Origin("errors-from"))
	}
	if len(m.glob.Files) == 0 && !slices.ContainsFunc(m.glob.Patterns, func(pattern string) bool { return !strings.HasPrefix(pattern, "!") }) {
		// The command runs at the root, wherever it was typed.
		m.glob.Patterns = append([]string{path.Join(o.Root, "**")}, m.glob.Patterns...)
	}
	return burndown{m, o.Count}, nil
}

// Name is made of the command's first words, as in errors-ruff-check-1a2b3c4d.
func (b burndown) Name() (slug, branch string) {
	words := []string{"errors"}
	for word := range strings.FieldsSeq(secret.Mask(b.spec.ErrorsFrom)) {
		if len(words) < 3 && !strings.Contains(word, "=") {
			words = append(words, path.Base(word))
		}
	}
	files, _ := b.migration.Name()
	slug = planner.Slug(strings.Join(words, " ")) + "-" + text.Hash(b.spec.ErrorsFrom, files)[:8]
	return slug, "ralph/" + slug
}

// Plan keeps to the findings that the run began with, so that its units stay the same.
func (b burndown) Plan(ctx context.Context, run *state.Run, base string) (plan planner.Plan, err error) {
	counts, warnings := run.BaseFindings, []string(nil)
	again := run.LeftFirstBase(base)
	if run.Keys == 0 || run.Base != base || counts == nil {
		if counts, warnings, err = b.count(ctx, base); err != nil && (!again || counts == nil) {
			return plan, err
		}
	}
	command := "`" + text.Line(secret.Mask(b.spec.ErrorsFrom)) + "`"
	if len(counts) == 0 && !again {
		return plan, fmt.Errorf("%s reports %w at %.10s", command, ErrNoFindings, base)
	}
	b.glob.Only = slices.AppendSeq([]string{}, maps.Keys(counts))
	slices.Sort(b.glob.Only)
	if plan, err = b.migration.Plan(ctx, run, base); err != nil {
		return plan, err
	}
	if !slices.ContainsFunc(plan.Units, func(u planner.Unit) bool { return len(u.Files) > 0 }) {
		others := slices.DeleteFunc(b.glob.Only, func(file string) bool { return file == "" })
		return planner.Plan{}, fmt.Errorf("%s reports %w in the files that you chose, only in %s", command, ErrNoFindings, text.List(others))
	}
	// A base that has some of the run's work has lost findings which still count as there before.
	counts = maps.Clone(counts)
	for file, before := range plan.Findings {
		counts[file] = max(counts[file], before)
	}
	plan.Findings, plan.Warnings = counts, append(warnings, plan.Warnings...)
	return plan, nil
}
