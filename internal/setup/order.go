package setup

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// follows numbers what each unit follows, as the journal keeps it, and returns the links that they use.
func (s *Setup) follows() (units [][]int, links []state.Link) {
	units = make([][]int, len(s.Plan.Units))
	if !slices.ContainsFunc(s.Plan.Units, func(u planner.Unit) bool { return len(u.Follows) > 0 }) {
		return units, nil
	}
	numbers, unnumbered := map[string]int{}, map[string][]string{}
	for i, u := range s.Plan.Units {
		numbers[u.ID] = i
	}
	for _, link := range s.Plan.Links {
		unnumbered[link.ID] = link.Follows
	}
	var number func(ids []string) []int
	number = func(ids []string) (follows []int) {
		for _, id := range ids {
			if next, isLink := unnumbered[id]; isLink {
				delete(unnumbered, id)
				link := state.Link{ID: id, Follows: number(next)}
				numbers[id], links = len(s.Plan.Units)+len(links), append(links, link)
			}
			if n, planned := numbers[id]; planned {
				follows = append(follows, n)
			}
		}
		return follows
	}
	for i, u := range s.Plan.Units {
		units[i] = number(u.Follows)
	}
	return units, links
}

// Links are the plan's, as the journal keeps them.
func (s *Setup) Links() []state.Link {
	_, links := s.follows()
	return links
}
