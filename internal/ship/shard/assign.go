package shard

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// The ways to split a run.
const (
	ByOwner = "owner"
	ByDir   = "dir"
)

// An Assigner keeps a Split in line with the run's outstanding changes.
type Assigner struct {
	*state.Split
	// Branch is the run's.
	Branch string
	Owners func(path string) []string
}

// Assign finds every change a shard. Those that have one stay there.
func (a Assigner) Assign(changes []Change) {
	for _, group := range a.group(a.place(changes)) {
		a.add(group.name, state.Files, group.changes...)
	}
	a.refresh(changes)
}

// Join puts one shard in the place of several.
func (a Assigner) Join(shards []*state.Shard, changes []Change) *state.Shard {
	joined := a.add("joined", state.Files)
	for _, s := range shards {
		joined.Changes, s.Changes = append(joined.Changes, s.Changes...), nil
	}
	a.refresh(changes)
	return joined
}

// add makes a shard. Its branch is beside the run's, since git cannot have one below it.
func (a Assigner) add(name string, step state.Kind, changes ...Change) *state.Shard {
	a.Made++
	s := &state.Shard{Name: name, Step: step, State: state.ShardWaiting,
		Branch: strings.TrimSuffix(fmt.Sprintf("%s-%d-%s", a.Branch, a.Made, planner.Slug(name)), "-")}
	for _, c := range changes {
		s.Changes = append(s.Changes, c.Key)
	}
	a.Shards = append(a.Shards, s)
	return s
}

// refresh makes each shard say what it now holds, and drops those with neither changes nor a request.
func (a Assigner) refresh(changes []Change) {
	contents := Contents(a.Shards, changes)
	for _, s := range a.Shards {
		if s.State == state.ShardMerged {
			continue
		}
		s.Changes, s.Units, s.Owners = nil, nil, a.ownersOf(contents[s])
		for _, c := range contents[s] {
			s.Changes, s.Units = append(s.Changes, c.Key), append(s.Units, c.Units...)
		}
		s.Units = distinct(s.Units)
	}
	a.Shards = slices.DeleteFunc(a.Shards, func(s *state.Shard) bool { return s.State == state.ShardWaiting && len(s.Changes) == 0 })
}

// place puts the changes that belong with a step, or with a unit that has a shard, there. It returns the new ones that are left.
func (a Assigner) place(changes []Change) (rest []Change) {
	homes, ofUnit, steps, places := homesOf(a.Shards), map[string]*state.Shard{}, map[state.Kind]*state.Shard{}, map[*state.Shard]int{}
	for i, s := range a.Shards {
		if places[s] = i; s.State != state.ShardMerged {
			steps[s.Step] = s
			for _, unit := range s.Units {
				ofUnit[unit] = s
			}
		}
	}
	firstStep := slices.IndexFunc(changes, func(c Change) bool { return c.Step == state.Before })
	// holders are the shards of the latest changes to each tie; nil is one that is yet to be made.
	holders := map[tie]*state.Shard{}
	for i, c := range changes {
		home, step := homes[c.Key], c.Step
		var under []*state.Shard
		for _, t := range c.wants() {
			if holder, held := holders[t]; held {
				under = append(under, holder)
			}
		}
		if i < firstStep {
			step = state.Before
		} else if last := steps[state.After]; step == state.Files && last != nil && Live(last) && slices.Contains(under, last) {
			step = state.After
		}
		switch {
		case home != nil:
		case step != state.Files:
			if steps[step] == nil {
				steps[step] = a.add(string(step), step)
			}
			home = steps[step]
		case len(c.Units) > 0 && ofUnit[c.Units[0]] != nil:
			// A shard can wait only for older ones, so it cannot take what builds on a newer.
			own := ofUnit[c.Units[0]]
			if !Live(own) || !slices.ContainsFunc(under, func(s *state.Shard) bool { return s == nil || Live(s) && places[s] > places[own] }) {
				home = own
			}
		}
		if home == nil {
			rest = append(rest, c)
		} else if homes[c.Key] == nil {
			home.Changes = append(home.Changes, c.Key)
		}
		for _, t := range c.holds() {
			holders[t] = home
		}
	}
	return rest
}

type group struct {
	name    string
	changes []Change
	files   int
}

// group packs changes into shards-to-be, those of one name together.
func (a Assigner) group(changes []Change) (groups []group) {
	byName := map[string][][]Change{}
	for _, set := range tied(changes) {
		name := a.name(set)
		byName[name] = append(byName[name], set)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sets := byName[name]
		slices.SortStableFunc(sets, func(x, y []Change) int { return cmp.Compare(x[0].Paths[0], y[0].Paths[0]) })
		last := -1
		for _, set := range sets {
			files := len(Paths(set))
			if files > a.MaxFiles {
				// Its parts wait for each other, so nothing else goes with them.
				for _, part := range a.cut(set) {
					groups = append(groups, group{name: a.name(part), changes: part})
				}
				continue
			}
			if last < 0 || groups[last].files+files > a.MaxFiles {
				last, groups = len(groups), append(groups, group{name: name})
			}
			groups[last].changes, groups[last].files = append(groups[last].changes, set...), groups[last].files+files
		}
	}
	return groups
}

// cut divides changes in their order. One commit is never divided.
func (a Assigner) cut(changes []Change) (parts [][]Change) {
	seen := map[string]bool{}
	for _, c := range changes {
		added := len(slices.DeleteFunc(slices.Clone(c.Paths), func(path string) bool { return seen[path] }))
		if len(parts) == 0 || added > 0 && len(seen)+added > a.MaxFiles {
			parts, seen = append(parts, nil), map[string]bool{}
		}
		for _, path := range c.Paths {
			seen[path] = true
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], c)
	}
	return parts
}

// tied divides changes into sets that have no tie in common.
func tied(changes []Change) (sets [][]Change) {
	parents, holders := make([]int, len(changes)), map[tie]int{}
	root := func(i int) int {
		for parents[i] != i {
			parents[i] = parents[parents[i]]
			i = parents[i]
		}
		return i
	}
	for i, c := range changes {
		parents[i] = i
		for _, t := range c.wants() {
			if holder, held := holders[t]; held {
				parents[root(i)] = root(holder)
			}
		}
		for _, t := range c.holds() {
			holders[t] = i
		}
	}
	places := map[int]int{}
	for i, c := range changes {
		if _, seen := places[root(i)]; !seen {
			places[root(i)], sets = len(sets), append(sets, nil)
		}
		sets[places[root(i)]] = append(sets[places[root(i)]], c)
	}
	return sets
}

// name is the same for changes that go together. Reverts keep apart, since fewer gates apply to them.
func (a Assigner) name(changes []Change) string {
	name := cmp.Or(strings.Join(a.ownersOf(changes), " "), "unowned")
	if a.By == ByDir {
		name = commonDir(Paths(changes))
	}
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Revert }) {
		return "revert in " + name
	}
	return name
}

func (a Assigner) ownersOf(changes []Change) (owners []string) {
	for _, path := range Paths(changes) {
		owners = append(owners, a.Owners(path)...)
	}
	return distinct(owners)
}

func commonDir(paths []string) string {
	dir := path.Dir(paths[0])
	for _, p := range paths {
		for dir != "." && !strings.HasPrefix(p, dir+"/") {
			dir = path.Dir(dir)
		}
	}
	if dir == "." {
		return "top level"
	}
	return dir
}

// Paths are the files that changes touch, sorted.
func Paths(changes []Change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Paths...)
	}
	return distinct(paths)
}

func distinct(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
