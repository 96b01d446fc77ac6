package planner

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
)

// PRDOptions describe a PRD to plan.
type PRDOptions struct {
	// Content is the file's.
	Content []byte
	// Tag chooses among the lists of a Task Master file. Without it, that is "master" or the only one.
	Tag string
	// Independent frees the stories of a PRD that declares no dependencies.
	Independent bool
	// Earlier are the units of this run's previous plan, Done where the run landed
	// them. Stories without ids keep the ids that they had there.
	Earlier []Unit
}

// PRD makes a unit of each story, in the file's order.
func PRD(o PRDOptions) (Plan, error) {
	p, err := prd.ParseTag(o.Content, o.Tag)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Project: p.Project, Description: p.Description, Branch: p.Branch, Gates: p.Gates, Tag: p.Tag, OtherTags: p.OtherTags,
		Sequential: !p.Declared && !o.Independent, Units: make([]Unit, len(p.Stories))}
	var anonymous []*Unit
	for i, s := range p.Stories {
		u := Unit{ID: s.ID, DependsOn: slices.Clone(s.DependsOn), Priority: s.Priority, Title: s.Title, Task: s.Text, Notes: s.Notes,
			Wording: digest(s.Wording), Criteria: s.Criteria, Gates: s.Gates, Done: s.Done, Aside: s.Aside, Deferred: s.Deferred}
		for _, file := range s.Files {
			u.Files = append(u.Files, path.Clean(file))
		}
		if plan.Units[i] = u; s.Anonymous {
			anonymous = append(anonymous, &plan.Units[i])
		}
	}
	keepIDs(plan.Units, anonymous, o.Earlier)
	if plan.Sequential {
		sequence(plan.Units, o.Earlier)
	} else if !o.Independent {
		stage(p, plan.Units, o.Earlier)
	}
	if !p.Checklist {
		plan.Links = orderPastAside(plan.Units)
	}
	return plan, nil
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:8])
}

// keepIDs matches stories without ids to earlier units by their text, since
// their positions shift when the user adds or removes one.
func keepIDs(units []Unit, anonymous []*Unit, earlier []Unit) {
	if len(anonymous) == 0 || len(earlier) == 0 {
		return
	}
	taken := map[string]bool{}
	for _, u := range units {
		taken[u.ID] = true
	}
	for _, u := range anonymous {
		delete(taken, u.ID)
	}
	renamed := map[string]string{}
	for _, key := range []func(Unit) string{func(u Unit) string { return u.Wording }, func(u Unit) string { return u.Title }} {
		free := map[string][]string{}
		for _, e := range earlier {
			if !taken[e.ID] {
				free[key(e)] = append(free[key(e)], e.ID)
			}
		}
		for _, u := range anonymous {
			if ids := free[key(*u)]; len(ids) > 0 && renamed[u.ID] == "" {
				renamed[u.ID], taken[ids[0]], free[key(*u)] = ids[0], true, ids[1:]
			}
		}
	}
	// New text in an open story's place is that story reworded. A landed story's id is never passed on.
	for _, e := range earlier {
		taken[e.ID] = taken[e.ID] || e.Done
	}
	next := max(len(units), len(earlier))
	for _, u := range anonymous {
		if renamed[u.ID] == "" {
			id := u.ID
			for taken[id] {
				next++
				id = strconv.Itoa(next)
			}
			renamed[u.ID], taken[id] = id, true
		}
	}
	for i := range units {
		u := &units[i]
		u.ID = cmp.Or(renamed[u.ID], u.ID)
		for j, id := range u.DependsOn {
			u.DependsOn[j] = cmp.Or(renamed[id], id)
		}
	}
}

// sequence puts each story after the one before it in priority order. Those that
// the run landed keep their place, so that marking one does not change the plan.
func sequence(units, earlier []Unit) {
	landed := map[string]bool{}
	for _, e := range earlier {
		landed[e.ID] = e.Done
	}
	var order []*Unit
	for i := range units {
		if u := &units[i]; !u.Done && u.Aside == "" || landed[u.ID] {
			order = append(order, u)
		}
	}
	slices.SortStableFunc(order, func(a, b *Unit) int { return cmp.Compare(a.Priority, b.Priority) })
	for i := 1; i < len(order); i++ {
		order[i].After = []string{order[i-1].ID}
	}
}

// stage puts each task of a checklist after those of the stage before its own.
func stage(p *prd.PRD, units, earlier []Unit) {
	landed := map[string]bool{}
	for _, e := range earlier {
		landed[e.ID] = e.Done
	}
	var before []string
	for _, tasks := range p.Stages(func(i int) bool { return !units[i].Done && units[i].Aside == "" || landed[units[i].ID] }) {
		var ids []string
		for _, i := range tasks {
			// They share one list where they can, since there may be 500 in each stage.
			after, declared := before, func(id string) bool { return slices.Contains(units[i].DependsOn, id) }
			if slices.ContainsFunc(after, declared) {
				after = slices.DeleteFunc(slices.Clone(after), declared)
			}
			if ids = append(ids, units[i].ID); len(after) > 0 {
				units[i].After = slices.Clip(after)
			}
		}
		before = ids
	}
}
