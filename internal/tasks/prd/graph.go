package prd

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// checkGraph indexes the stories and refuses duplicate ids, unknown ones and cycles.
func (d *document) checkGraph() {
	stories := d.prd.Stories
	d.index = make(map[string]int, len(stories))
	for i, s := range stories {
		if first, taken := d.index[s.ID]; taken {
			why := ""
			if s.Anonymous || stories[first].Anonymous {
				why = " (a story without an id goes by its position)"
			}
			d.fail(&d.sites[i], "duplicate id %s, first used at %s%s; give each story its own id",
				showID(s.ID), d.position(d.sites[first].StartOffset), why)
			return
		}
		d.index[s.ID] = i
	}
	for i, s := range stories {
		for _, id := range s.DependsOn {
			if _, known := d.index[id]; !known {
				d.fail(d.dependencySite(i), "story %s depends on unknown id %s; correct or remove that dependency%s",
					showID(s.ID), showID(id), d.suggest(id, s.ID))
				return
			}
		}
	}
	if cycle := d.cycle(); cycle != nil {
		var path []string
		for _, i := range append(cycle, cycle[0]) {
			path = append(path, showID(stories[i].ID))
		}
		if len(path) > 40 {
			path = slices.Concat(path[:20], []string{"(" + text.Count(len(path)-25, "more story") + ")"}, path[len(path)-5:])
		}
		d.fail(d.dependencySite(cycle[0]), "dependency cycle: %s; remove one of these dependencies", strings.Join(path, " -> "))
	}
}

// dependencySite is where story i names its dependencies.
func (d *document) dependencySite(i int) *hujson.Value {
	if named := d.all(d.fields(i), dependencyKeys...); len(named) > 0 {
		return named[0].value
	}
	return &d.sites[i]
}

func showID(id string) string { return text.Name(text.Head(id, 100)) }

// suggest offers only another spelling of the same id: numbered ids are all
// within a letter or two of each other, so nearness says nothing.
func (d *document) suggest(unknown, self string) string {
	unknown = fold(unknown)
	for _, s := range d.prd.Stories {
		if s.ID != self && fold(s.ID) == unknown {
			return "; did you mean " + showID(s.ID) + "?"
		}
	}
	return ""
}

// cycle returns the stories of some cycle, each depending on the next. The
// search keeps its own stack, since a chain can be as long as the PRD.
func (d *document) cycle() []int {
	stories := d.prd.Stories
	followed := make([]int, len(stories))
	onPath := make([]bool, len(stories))
	var path []int
	for start := range stories {
		path = append(path, start)
		for len(path) > 0 {
			i := path[len(path)-1]
			onPath[i] = followed[i] < len(stories[i].DependsOn)
			if !onPath[i] {
				path = path[:len(path)-1]
				continue
			}
			next := d.index[stories[i].DependsOn[followed[i]]]
			followed[i]++
			if onPath[next] {
				return path[slices.Index(path, next):]
			}
			path = append(path, next)
		}
	}
	return nil
}
