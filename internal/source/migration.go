package source

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// The limits of --files-from.
const (
	maxListBytes = 32 * text.MB
	maxListed    = 1_000_000
)

// The errors of a migration for which no file is named.
var (
	ErrNoPattern = errors.New("name the files to migrate, as in `ralph-fanout migrate 'src/**/*.js'`, or list them with --files-from, or as `patterns` in ralph-fanout.toml")
	ErrEmptyList = errors.New("--files-from gave no paths; list one a line")
)

// mostUnits is the largest plan that the planner makes.
const mostUnits = 100_000

// A migration is the source whose units are files, with perhaps a step before them and one after.
type migration struct {
	fixed
	glob          planner.GlobOptions
	before, after string
	// grepFrom names the setting, when a filter that the user did not type could explain an empty plan.
	grepFrom string
	// store has the runs that are begun already.
	store state.Store
	order *ordering
}

func (o Options) openMigration(spec state.Source, begins bool) (m migration, err error) {
	if begins {
		err = o.selectFiles(&spec)
	}
	m = migration{fixed: fixed{spec}, store: o.Store, order: o.ordering(begins), before: spec.Before, after: spec.After, glob: planner.GlobOptions{Repo: o.Root, Dir: spec.Dir, Patterns: spec.Patterns,
		Files: spec.Files, Exclude: spec.Exclude, Grep: spec.Grep, GroupBy: spec.GroupBy, Batch: spec.Batch, Limit: spec.Limit}}
	m.glob.Precautions = o.Settings.Origin("exclude") != "--exclude"
	if origin := o.Settings.Origin("grep"); o.Settings.Grep != "" && origin != "--grep" {
		m.grepFrom = origin
	}
	return m, err
}

// Name is the same with and without spaces around the listed paths, unless a run was named with them.
func (m migration) Name() (slug, branch string) {
	slug = m.glob.Slug()
	runs, _ := m.store.List() // opening the run reports any trouble
	if !slices.ContainsFunc(runs, func(run state.Open) bool { return strings.HasPrefix(run.ID, slug+"-") }) {
		m.glob.Files = slices.Clone(m.glob.Files)
		for i, line := range m.glob.Files {
			m.glob.Files[i] = strings.TrimSpace(line)
		}
		slug = m.glob.Slug()
	}
	return slug, "ralph/" + slug
}

func (migration) Kind(u planner.Unit) state.Kind {
	if u.Task == "" {
		return state.Files
	}
	return state.Kind(strings.TrimSuffix(u.ID, stepSuffix))
}

func (m migration) Plan(ctx context.Context, run *state.Run, base string) (planner.Plan, error) {
	o, limit := m.glob, m.glob.Limit
	o.Base = base
	switch {
	case limit == 0:
	case m.order.by != "" || slices.ContainsFunc(run.Units, started):
		o.Limit = mostUnits // which units stay does not go by their paths alone
	case m.after != "":
		o.Limit++ // to see whether any is left out
	}
	var plan planner.Plan
	var err error
	if run.LeftFirstBase(base) {
		plan, err = m.planAgain(ctx, run, base)
	} else {
		plan, err = planner.Glob(ctx, o)
	}
	if err != nil && m.grepFrom != "" {
		return plan, fmt.Errorf("%w (the files are filtered by %s)", err, m.grepFrom)
	} else if err != nil {
		return plan, err
	}
	if plan, err = m.inOrder(ctx, plan, run, base); err != nil {
		return plan, err
	}
	all := len(plan.Units)
	if limit > 0 {
		plan.Units = firstUnits(plan.Units, limit, run, run.LeftFirstBase(base))
	}
	if len(plan.Units) < all && m.after != "" {
		m.after = ""
		plan.Warnings = append(plan.Warnings, "--limit leaves files out, so the --after task waits for a run of them all")
	}
	return m.addSteps(plan)
}

// stepSuffix tells a step from a file of the same name.
const stepSuffix = " task"

func (m migration) addSteps(plan planner.Plan) (planner.Plan, error) {
	for _, step := range []struct {
		kind state.Kind
		path string
	}{{state.Before, m.before}, {state.After, m.after}} {
		if step.path == "" {
			continue
		}
		task, err := readTaskFile(filepath.Join(m.glob.Repo, step.path))
		if err != nil {
			return plan, fmt.Errorf("--%s: %w", step.kind, err)
		}
		u := planner.Task(string(step.kind), task)
		if slices.ContainsFunc(plan.Units, func(other planner.Unit) bool { return other.ID == u.ID }) {
			u.ID += stepSuffix
		}
		for i := range plan.Units {
			if step.kind == state.Before {
				plan.Units[i].DependsOn = []string{u.ID}
			} else {
				u.DependsOn = append(u.DependsOn, plan.Units[i].ID)
			}
		}
		if step.kind == state.Before {
			plan.Units = slices.Insert(plan.Units, 0, u)
		} else {
			plan.Units = append(plan.Units, u)
		}
	}
	return plan, nil
}

// selectFiles fixes the filters in the source, since they are part of what the run is.
func (o Options) selectFiles(spec *state.Source) error {
	chosen := o.Settings.Selection
	spec.Exclude, spec.Grep, spec.GroupBy, spec.Batch, spec.Limit = chosen.Exclude, chosen.Grep, chosen.GroupBy, chosen.Batch, chosen.Limit
	spec.Before, spec.After, spec.ErrorsFrom = o.fromRoot(chosen.Before), o.fromRoot(chosen.After), chosen.ErrorsFrom
	if len(spec.Patterns) == 0 && chosen.FilesFrom == "" && len(o.Settings.Patterns) > 0 {
		// They are from the root, so that the command means one run wherever it is typed.
		spec.Patterns, spec.Dir = o.Settings.Patterns, ""
	}
	var list string
	var err error
	switch chosen.FilesFrom {
	case "":
		if len(spec.Patterns) == 0 && spec.ErrorsFrom == "" {
			return ErrNoPattern
		}
		return nil
	case "-":
		list, err = text.ReadAll(o.Stdin, maxListBytes)
	default:
		list, err = text.ReadFileUpTo(chosen.FilesFrom, maxListBytes)
	}
	if errors.Is(err, text.ErrTooLarge) {
		return fmt.Errorf("%s: %w; split the list, or use a pattern", o.Settings.Origin("files-from"), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w; give a file with one path a line, or - for standard input", o.Settings.Origin("files-from"), err)
	}
	for line := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '\n' || r == 0 }) {
		if spec.Files = append(spec.Files, line); len(spec.Files) > maxListed {
			return fmt.Errorf("%s: more than the limit of 1,000,000 paths; split the list, or use a pattern", o.Settings.Origin("files-from"))
		}
	}
	if len(spec.Files)+len(spec.Patterns) == 0 {
		return ErrEmptyList
	}
	return nil
}
