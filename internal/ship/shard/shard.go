// Package shard decides which of a run's commits go into which request, and which requests wait. It does no I/O.
package shard

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A Change is a commit of the run's branch: a unit's work, a comment on it, its revert, or a person's own.
type Change struct {
	// Key outlasts a rebase, which Commit does not.
	Key, Commit string
	// Units are those that it is about, and Needs those that they depend on, but for the steps.
	Units, Needs []string
	Paths        []string
	// Step is set for the work of a --before or --after step.
	Step state.Kind
	// Revert says that it takes work off.
	Revert bool
	// Undoes are the keys of the changes that it reverts. Cancelled says that it and others add up to nothing.
	Undoes    []string
	Cancelled bool
}

// A tie is a path or a unit. Changes that share one cannot merge in any order.
type tie struct{ path, unit string }

// holds are the ties that c is part of.
func (c Change) holds() (ties []tie) {
	for _, path := range c.Paths {
		ties = append(ties, tie{path: path})
	}
	for _, unit := range c.Units {
		ties = append(ties, tie{unit: unit})
	}
	return ties
}

// wants are the ties whose earlier holders c builds on.
func (c Change) wants() []tie {
	ties := c.holds()
	for _, unit := range c.Needs {
		ties = append(ties, tie{unit: unit})
	}
	return ties
}

// Live reports whether a shard may still merge.
func Live(s *state.Shard) bool { return s.State == state.ShardWaiting || s.State == state.ShardOpen }

// Outstanding leaves out the changes that have merged, and those that cancel each other before any of them has.
func Outstanding(shards []*state.Shard, changes []Change) []Change {
	merged, kept := map[string]bool{}, map[string]bool{}
	for _, s := range shards {
		for _, key := range s.Changes {
			merged[key] = merged[key] || s.State == state.ShardMerged
		}
	}
	for _, c := range changes {
		if merged[c.Key] || slices.ContainsFunc(c.Undoes, func(key string) bool { return merged[key] }) {
			kept[c.Key] = true
			for _, key := range c.Undoes {
				kept[key] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return merged[c.Key] || c.Cancelled && !kept[c.Key] })
}

// Contents gives each shard that has not merged its changes, in the branch's order.
func Contents(shards []*state.Shard, changes []Change) map[*state.Shard][]Change {
	homes, contents := homesOf(shards), map[*state.Shard][]Change{}
	for _, c := range changes {
		if s := homes[c.Key]; s != nil {
			contents[s] = append(contents[s], c)
		}
	}
	return contents
}

func homesOf(shards []*state.Shard) map[string]*state.Shard {
	homes := map[string]*state.Shard{}
	for _, s := range shards {
		if s.State != state.ShardMerged {
			for _, key := range s.Changes {
				homes[key] = s
			}
		}
	}
	return homes
}

// Blockers names, for each live shard that must wait, one shard that has to merge first.
func Blockers(shards []*state.Shard, changes []Change) map[*state.Shard]*state.Shard {
	contents, blockers, holders := Contents(shards, changes), map[*state.Shard]*state.Shard{}, map[tie]*state.Shard{}
	var before, other *state.Shard
	for _, s := range shards {
		// A comment on a step that has merged holds nothing up.
		if s.Step == state.Before && s.State != state.ShardMerged && len(contents[s]) > 0 {
			before = s
		} else if s.Step != state.After && Live(s) {
			other = s
		}
	}
	for _, s := range shards {
		switch {
		case !Live(s), s == before:
		case before != nil:
			blockers[s] = before
		case s.Step == state.After && other != nil:
			blockers[s] = other
		case s.Step != state.After:
			for _, c := range contents[s] {
				for _, t := range c.wants() {
					if holder := holders[t]; holder != nil && holder != s {
						blockers[s] = holder
					}
				}
			}
			for _, c := range contents[s] {
				for _, t := range c.holds() {
					holders[t] = s
				}
			}
		}
	}
	return blockers
}

// ToJoin returns the shards that can only go together: those that are red alone while no
// open request could cure that, and those that wait for them. The steps stay apart.
func ToJoin(shards []*state.Shard, red map[*state.Shard]bool, blockers map[*state.Shard]*state.Shard) (joined []*state.Shard) {
	for _, s := range shards {
		if s.State == state.ShardOpen {
			return nil
		}
		if s.State == state.ShardWaiting && s.Step == state.Files && (red[s] || slices.Contains(joined, blockers[s])) {
			joined = append(joined, s)
		}
	}
	if len(joined) < 2 {
		return nil
	}
	return joined
}
