package prd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// SetDependencies gives each story in edges exactly the dependencies listed
// for it, in the file's own spelling. It writes nothing if that makes a cycle.
func SetDependencies(path, tag string, edges map[string][]string) error {
	return rewrite(path, tag, func(d *document) ([]splice, error) { return d.setDependencies(edges) })
}

func (d *document) setDependencies(edges map[string][]string) ([]splice, error) {
	if d.markdown {
		return nil, ErrChecklistEdges
	}
	name := "dependsOn"
	for i := range d.sites {
		if named := d.all(d.fields(i), dependencyKeys...); len(named) > 0 {
			name = named[0].name
			break
		}
	}
	var splices []splice
	literals := make([]string, len(d.sites))
	for i, s := range d.prd.Stories {
		// An id is written as its own story does: a string or a number.
		if _, v := d.storyID(d.fields(i)); v != nil {
			literals[i] = string(v.Value.(hujson.Literal))
		} else {
			literals[i] = s.ID
		}
	}
	for _, id := range slices.Sorted(maps.Keys(edges)) {
		i, known := d.index[id]
		if !known {
			return nil, fmt.Errorf("unknown id %s: the PRD has no such story; if it has just changed, try again", showID(id))
		}
		list, err := d.idList(id, edges[id], literals)
		if err != nil {
			return nil, err
		}
		if named := d.all(d.fields(i), dependencyKeys...); len(named) == 0 {
			splices = append(splices, d.addMember(&d.sites[i], name, list)...)
		} else if !slices.Equal(d.prd.Stories[i].DependsOn, edges[id]) {
			// Several spellings in one story add up, so the others are emptied.
			for _, f := range named {
				splices, list = append(splices, replace(f.value, list)), "[]"
			}
		}
	}
	return splices, nil
}

// idList writes ids with the literals of their stories.
func (d *document) idList(of string, ids, literals []string) (string, error) {
	list := make([]string, len(ids))
	for n, id := range ids {
		i, known := d.index[id]
		if !known {
			return "", fmt.Errorf("story %s cannot depend on unknown id %s; if the PRD has just changed, try again", showID(of), showID(id))
		}
		list[n] = literals[i]
	}
	return "[" + strings.Join(list, ", ") + "]", nil
}
