package setup

import "github.com/ralph-fanout/ralph-fanout/internal/state"

// follows numbers what each unit follows, as the journal keeps it, and returns the links that they use.
func (s *Setup) follows() (units [][]int, links []state.Link) {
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
	for _, u := range s.Plan.Units {
		units = append(units, number(u.Follows))
	}
	return units, links
}

// Links are the plan's, as the journal keeps them.
func (s *Setup) Links() []state.Link {
	_, links := s.follows()
	return links
}
