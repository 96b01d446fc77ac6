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
	_, err := rewrite(path, tag, func(d *document) ([]splice, error) { return d.setDependencies(edges) })
	return err
}

func (d *document) setDependencies(edges map[string][]string) ([]splice, error) {
	if d.markdown {
		return nil, ErrChecklistEdges
	}
	name := "dependsOn"
	if i := slices.IndexFunc(d.sites, func(at site) bool { return len(at.dependencies) > 0 }); i >= 0 {
		name = d.sites[i].dependencies[0].name
	}
	var splices []splice
	for _, id := range slices.Sorted(maps.Keys(edges)) {
		i, known := d.index[id]
		if !known {
			return nil, fmt.Errorf("unknown id %s: the PRD has no such story; if it has just changed, try again", showID(id))
		}
		list, err := d.idList(id, edges[id])
		if err != nil {
			return nil, err
		}
		at := d.sites[i]
		if len(at.dependencies) == 0 {
			splices = append(splices, d.addMember(at.object, name, list)...)
		} else if !slices.Equal(d.prd.Stories[i].DependsOn, edges[id]) {
			// Several spellings in one story add up, so the others are emptied.
			for _, f := range at.dependencies {
				splices, list = append(splices, replace(f.value, list)), "[]"
			}
		}
	}
	return splices, nil
}

// idList writes each id as its own story does: a string or a number.
func (d *document) idList(of string, ids []string) (string, error) {
	literals := make([]string, len(ids))
	for n, id := range ids {
		i, known := d.index[id]
		if !known {
			return "", fmt.Errorf("story %s cannot depend on unknown id %s; if the PRD has just changed, try again", showID(of), showID(id))
		}
		literals[n] = id
		if v := d.sites[i].id; v != nil {
			literals[n] = string(v.Value.(hujson.Literal))
		}
	}
	return "[" + strings.Join(literals, ", ") + "]", nil
}
