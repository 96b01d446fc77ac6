package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/imports"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// A prdSource is the source whose units are stories. The user may edit its file at any time.
type prdSource struct {
	// spec has the file's path from root, and the branchName that makes it this run's.
	spec        state.Source
	root        string
	independent bool
	history     history
	// marking says that this process has begun to keep the marks.
	marking bool
	// warnings go with the first plan.
	warnings []string
	// withdrawn are the stories that were set aside after they had landed. Their marks stay as the user wrote them.
	withdrawn map[string]bool

	// seen is the file when it was last read, and content and last what it held when it was last whole.
	seen    os.FileInfo
	content []byte
	last    planner.Plan
	// marked says that content has gained marks since, and that last is still its plan.
	marked bool
}

func (o Options) openPRD(spec state.Source, begins bool) (_ Source, err error) {
	if begins {
		if spec.Path == "" {
			if spec.Path, err = prd.Find(o.Root, o.Prefix); err != nil {
				if spec.Path, err = o.choose(err); err != nil {
					return nil, err
				}
			}
		}
		spec.Path = o.fromRoot(spec.Path)
	}
	p := &prdSource{spec: spec, root: o.Root, independent: o.Settings.Independent,
		history: history(filepath.Join(string(o.Store), "prds", text.Hash(o.Root, spec.Path)))}
	if begins {
		p.content, p.last, err = p.read(nil)
		if err != nil {
			if p.spec.Tag, err = o.choose(err); err == nil {
				p.content, p.last, err = p.read(nil)
			}
		}
		if p.spec.Tag == "" && len(p.last.OtherTags) > 0 {
			p.warnings = []string{fmt.Sprintf("this run takes the tag %s of %s; for %s, pass --tag",
				text.Name(p.last.Tag), text.Name(spec.Path), text.List(p.last.OtherTags))}
		}
		p.spec.Feature, p.spec.Tag = p.last.Branch, p.last.Tag
	}
	return p, err
}

// choose puts to the user the choice that err asks for. It returns err if that is no choice, or nobody is there.
func (o Options) choose(err error) (string, error) {
	if choice, ok := errors.AsType[*prd.Choice](err); ok && o.Choose != nil {
		return o.Choose(choice.Question, choice.Options)
	}
	return "", err
}

func (p *prdSource) Spec() state.Source { return p.spec }

func (p *prdSource) Supersedes(run *state.Run) bool { return supersedes(p.last, run) }

func (p *prdSource) Recover() { prd.Sweep(p.file()) }

func (*prdSource) Imports(context.Context, planner.Plan, string) (*imports.Graph, error) {
	return nil, nil
}

func (p *prdSource) file() string { return filepath.Join(p.root, p.spec.Path) }

func (p *prdSource) read(run *state.Run) ([]byte, planner.Plan, error) {
	p.seen, _ = os.Stat(p.file()) // before the read, so that no change goes unseen
	onlyMarked := p.marked && prd.Holds(p.file(), p.content)
	if p.marked = false; onlyMarked {
		plan := p.last
		plan.Warnings, plan.Documents = nil, p.documents()
		return p.content, plan, nil
	}
	content, err := prd.Load(p.file())
	if err != nil {
		return nil, planner.Plan{}, err
	}
	plan, err := planner.PRD(planner.PRDOptions{Content: content, Tag: p.spec.Tag, Independent: p.independent, Earlier: unitsOf(run)})
	if err != nil {
		err = fmt.Errorf("%s: %w", text.Name(p.spec.Path), err)
	}
	plan.Documents = p.documents()
	return content, plan, err
}

// unitsOf returns all the units that run has had, if there is a run.
func unitsOf(run *state.Run) []planner.Unit {
	if run == nil {
		return nil
	}
	units := make([]planner.Unit, 0, len(run.Units))
	for _, u := range slices.AppendSeq(slices.Clone(run.Units), run.Former()) {
		units = append(units, planner.Unit{ID: u.ID, Title: u.Title, Wording: u.TaskHash, Done: u.Landing != ""})
	}
	return units
}

func (p *prdSource) Name() (slug, branch string) {
	if tag := p.spec.Tag; tag != "" {
		if slug = planner.Slug(tag); slug == "" || tag == prd.DefaultTag {
			slug = "tasks"
		}
		return slug + "-" + text.Hash(p.spec.Path, p.spec.Feature, tag)[:4], cmp.Or(p.spec.Feature, "ralph/"+slug)
	}
	slug = cmp.Or(planner.Slug(p.last.Project), "prd")
	if isMarkdown(p.spec.Path) {
		slug = cmp.Or(p.markdownSlug(), "tasks")
	}
	return cmp.Or(planner.Slug(filepath.Base(p.spec.Feature)), slug) + "-" + text.Hash(p.spec.Path, p.spec.Feature)[:4], cmp.Or(p.spec.Feature, "ralph/"+slug)
}

func (*prdSource) Kind(planner.Unit) state.Kind { return state.Story }

func (p *prdSource) Plan(_ context.Context, run *state.Run, _ string) (planner.Plan, error) {
	content, plan, err := p.read(run)
	if err != nil {
		return plan, err
	}
	if plan.Branch != p.spec.Feature || supersedes(plan, run) {
		return plan, fmt.Errorf("%s now describes another feature than the run on %s; start that one with `ralph-fanout run`", text.Name(p.spec.Path), run.Branch)
	}
	var unmarked []string
	wasMarked := map[string]bool{}
	for _, u := range p.last.Units {
		wasMarked[u.ID] = u.Done
	}
	plan.Warnings, p.warnings, p.withdrawn = append(plan.Warnings, p.warnings...), nil, map[string]bool{}
	for _, u := range plan.Units {
		if known := run.Unit(u.ID); u.Aside != "" && known != nil && known.State == state.Landed {
			p.withdrawn[u.ID] = true
			continue
		}
		// The mark of a story that has only just landed, or did just before a crash, was never written, so nobody removed it.
		if landed := run.Unit(u.ID); !u.Done && landed != nil && landed.State == state.Landed && (wasMarked[u.ID] || !p.marking && !landed.Since.After(run.Settled)) {
			unmarked = append(unmarked, u.ID)
		}
	}
	if len(unmarked) > 0 {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s landed and is not marked in %s, so it is marked again; only `ralph-fanout retry ID` reruns a story",
			text.List(unmarked), text.Name(p.spec.Path)))
	}
	p.content, p.last = content, plan
	return plan, nil
}

// supersedes reports whether plan is the next feature rather than an edit of
// run's: stories have landed, and none of the run's is left but for its id.
func supersedes(plan planner.Plan, run *state.Run) bool {
	known := map[string]bool{}
	for _, u := range run.Units {
		known[u.TaskHash], known[u.Title] = true, u.Title != ""
	}
	return run.Count(state.Landed) > 0 && len(plan.Units) > 0 &&
		!slices.ContainsFunc(plan.Units, func(u planner.Unit) bool { return known[u.Wording] || known[u.Title] })
}

func (p *prdSource) Changed() bool {
	now, _ := os.Stat(p.file())
	if now == nil || p.seen == nil {
		return now != nil || p.seen != nil
	}
	return !os.SameFile(now, p.seen) || now.Size() != p.seen.Size() || !now.ModTime().Equal(p.seen.ModTime())
}

// ErrEdited says that the file is no longer what was planned from, so marking must wait for the next plan.
var ErrEdited = errors.New("the PRD has been edited")

func (p *prdSource) Follow(run *state.Run) (time.Duration, error) {
	p.marking = true
	var landed, dropped []int
	for i, u := range p.last.Units {
		switch known := run.Unit(u.ID); {
		case known == nil || p.withdrawn[u.ID]:
		case !u.Done && known.State == state.Landed:
			landed = append(landed, i)
		case u.Done && known.FalseMark:
			dropped = append(dropped, i)
		}
	}
	// A landed story keeps its place in the plan, so its mark changes nothing else there.
	planHolds := len(dropped) == 0 && !p.Changed() && !slices.ContainsFunc(landed, func(i int) bool { return p.last.Units[i].Aside != "" })
	p.marked = false
	if err := p.setMarks(dropped, false); err != nil {
		return 0, err
	}
	if err := p.setMarks(landed, true); err != nil {
		return 0, err
	}
	p.marked = planHolds && len(landed) > 0
	// A write takes time in proportion to the file, so in a large one landings share a write.
	return time.Duration(len(run.Units)/100) * 100 * time.Millisecond, p.history.keep(p.content)
}

// setMarks takes stories by their positions in the last plan.
func (p *prdSource) setMarks(stories []int, done bool) error {
	if len(stories) == 0 {
		return nil
	}
	content, err := prd.Mark(p.file(), prd.Marking{Content: p.content, Tag: p.spec.Tag, Stories: stories, Done: done})
	if errors.Is(err, prd.ErrSavedMeanwhile) || err != nil && p.Changed() {
		p.seen = nil
		return ErrEdited
	} else if err != nil {
		return fmt.Errorf("mark the landed stories in %s: %w", text.Name(p.spec.Path), err)
	}
	for _, i := range stories {
		p.last.Units[i].Done = done
	}
	p.content = content
	return nil
}
