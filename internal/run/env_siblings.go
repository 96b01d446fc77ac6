package run

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// storiesBeside are those that have begun and not landed, so that u's worktree lacks their work.
func storiesBeside(r *state.Run, u *state.Unit) (stories []prompt.Sibling) {
	for _, other := range slices.Concat(r.Running, r.Queue, r.Resuming, r.Asking) {
		if other != u {
			stories = append(stories, prompt.Sibling{ID: other.ID, Title: other.Title, Paths: other.Paths})
		}
	}
	return stories
}

// storiesSince are those that landed after the attempt before u's open one began, latest first.
func storiesSince(r *state.Run, u *state.Unit) (stories []prompt.Sibling) {
	if len(u.History) < 2 {
		return nil
	}
	began := u.History[len(u.History)-2].Started
	landed := slices.DeleteFunc(r.In(state.Landed), func(other *state.Unit) bool { return !other.Since.After(began) })
	slices.SortStableFunc(landed, func(a, b *state.Unit) int { return b.Since.Compare(a.Since) })
	for _, other := range landed {
		stories = append(stories, prompt.Sibling{ID: other.ID, Title: other.Title, Paths: other.Paths})
	}
	return stories
}
