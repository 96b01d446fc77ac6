package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/imports"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

const maxGraphBytes = 64 * text.MB

// An ordering is what --order asks of a migration.
type ordering struct {
	// by is "imports", a file, or "" for no order. origin names the setting.
	by, origin string
	// begins is false when a run is carried on. It then keeps the order of a file, which may have been a pipe.
	begins bool
	jobs   int
	stdin  io.Reader
	// graph is that of the commit base, once it has been read.
	graph *imports.Graph
	base  string
}

func (o Options) ordering(begins bool) *ordering {
	order := &ordering{by: o.Settings.Order, origin: o.Settings.Origin("order"), begins: begins, jobs: o.Settings.Jobs, stdin: o.Stdin}
	if order.by == "none" {
		order.by = ""
	}
	return order
}

// fromFile reports whether the graph is another tool's.
func (o *ordering) fromFile() bool { return o.by != "" && o.by != "imports" }

func (m migration) Imports(ctx context.Context, plan planner.Plan, base string) (*imports.Graph, error) {
	o := m.order
	if o.graph != nil && (o.base == base || o.fromFile() && o.begins) {
		return o.graph, nil
	}
	repo, err := git.Open(ctx, m.glob.Repo)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	var graph *imports.Graph
	if planned := slices.Concat(filesOf(plan)...); o.fromFile() && o.begins {
		graph, err = o.readGraph(ctx, repo, base, imports.Place{Root: repo.Root, Dir: m.glob.Dir, Planned: planned})
	} else {
		graph, err = imports.Read(ctx, repo, base, planned)
	}
	if err == nil {
		o.graph, o.base = graph, base
	}
	return graph, err
}

func filesOf(plan planner.Plan) (files [][]string) {
	for _, u := range plan.Units {
		if u.Done {
			u.Files = nil // they were deleted
		}
		files = append(files, u.Files)
	}
	return files
}

func (o *ordering) readGraph(ctx context.Context, repo *git.Repo, base string, place imports.Place) (*imports.Graph, error) {
	const wanted = "`imports`, `none`, or a file with the output of `madge --json` or `ruff analyze graph`"
	entries, err := repo.Files(ctx, base)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		place.Files = append(place.Files, entry.Path)
	}
	var content string
	if o.by == "-" {
		content, err = text.ReadAll(o.stdin, maxGraphBytes)
	} else {
		content, err = text.ReadFileUpTo(o.by, maxGraphBytes)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no file %s; give %s", o.origin, text.Name(o.by), wanted)
	case errors.Is(err, text.ErrTooLarge):
		return nil, fmt.Errorf("%s: %w; make the graph of fewer folders", o.origin, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w; give %s", o.origin, err, wanted)
	}
	graph, err := imports.Parse(content, place)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot use %s: %w; give %s", o.origin, text.Name(o.by), err, wanted)
	}
	return graph, nil
}

// inOrder has each unit of plan follow those that it imports, and gives priority to the most depended on.
func (m migration) inOrder(ctx context.Context, plan planner.Plan, run *state.Run, base string) (planner.Plan, error) {
	switch o := m.order; {
	case o.by == "":
		return plan, nil
	case o.fromFile() && !o.begins:
		return asJournalled(plan, run), nil
	}
	graph, err := m.Imports(ctx, plan, base)
	if err != nil {
		return plan, err
	}
	files := filesOf(plan)
	order := graph.Order(files)
	var ids []string
	taken := map[string]bool{}
	for _, u := range plan.Units {
		ids, taken[u.ID] = append(ids, u.ID), true
	}
	for _, name := range order.Links {
		id := "via " + name
		for taken[id] {
			id += "+"
		}
		ids, taken[id] = append(ids, id), true
	}
	for node, follows := range order.Follows {
		var named []string
		for _, to := range follows {
			named = append(named, ids[to])
		}
		if node < len(plan.Units) {
			plan.Units[node].Follows = named
		} else {
			plan.Links = append(plan.Links, planner.Link{ID: ids[node], Follows: named})
		}
	}
	for place, unit := range order.Sequence {
		plan.Units[unit].Priority = place
	}
	if m.order.begins {
		unknown := slices.DeleteFunc(slices.Concat(files...), graph.Has)
		plan.Warnings = append(plan.Warnings, m.order.warnings(plan, unknown, order.Broken)...)
	}
	return plan, nil
}

// warnings say where the order falls short, or is dear. unknown are the files that the graph lacks.
func (o *ordering) warnings(plan planner.Plan, unknown []string, broken int) (warnings []string) {
	switch {
	case len(unknown) == 0:
	case o.fromFile():
		warnings = append(warnings, fmt.Sprintf("%s lacks %s, which will wait for nothing; make the graph again, of all the files to migrate", text.Name(o.by), text.List(unknown)))
	default:
		warnings = append(warnings, fmt.Sprintf("only the imports of JavaScript, TypeScript, Python and Go are read, so %s will wait for nothing; give a graph with --order FILE", text.List(unknown)))
	}
	if broken > 0 {
		warnings = append(warnings, fmt.Sprintf("the order leaves out %s to break cycles, so some files start before one that they import; --dry-run shows what each waits for", text.Count(broken, "import")))
	}
	const few = 20
	if shape := sched.Forecast(plan.Units, o.jobs, plan.Links...); shape.Units > few && shape.SpeedUp < float64(min(o.jobs, shape.Units))/2 {
		warnings = append(warnings, fmt.Sprintf("a chain of %d units that import each other keeps about %.1f of the %d workers busy; --order none is faster, but migrates files beside their imports", len(shape.Chain), shape.SpeedUp, o.jobs))
	}
	return warnings
}

// asJournalled gives plan the order that run has.
func asJournalled(plan planner.Plan, run *state.Run) planner.Plan {
	for i := range plan.Units {
		u := &plan.Units[i]
		if u.Priority = len(run.Units); run.Unit(u.ID) != nil {
			u.Follows, u.Priority = run.Named(run.Unit(u.ID).Follows), run.Unit(u.ID).Rank
		}
	}
	for _, link := range run.Links {
		plan.Links = append(plan.Links, planner.Link{ID: link.ID, Follows: run.Named(link.Follows)})
	}
	return plan
}

// firstUnits keeps, in plan order, the units that have started, and then those that would start first, up to limit.
// None of the latter follows a unit that is left out. With knownFirst, no new unit takes the place of one that the run has.
func firstUnits(units []planner.Unit, limit int, run *state.Run, knownFirst bool) []planner.Unit {
	kept := map[string]bool{}
	for _, u := range units {
		if started(run.Unit(u.ID)) {
			kept[u.ID] = true
		}
	}
	inTurn := slices.SortedStableFunc(slices.Values(units), func(a, b planner.Unit) int { return cmp.Compare(a.Priority, b.Priority) })
	for _, onlyKnown := range []bool{knownFirst, false} {
		for _, u := range inTurn {
			if len(kept) < limit && (!onlyKnown || run.Unit(u.ID) != nil) {
				kept[u.ID] = true
			}
		}
	}
	return slices.DeleteFunc(units, func(u planner.Unit) bool { return !kept[u.ID] })
}

func started(u *state.Unit) bool { return u != nil && len(u.History) > 0 }
