package prd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Task Master keeps several lists in one file, each under a tag: {"master": {"tasks": [...]}}.
// Its older files have one list, and are read as any PRD is.

// DefaultTag is the tag that Task Master starts with.
const DefaultTag = "master"

// A Choice is the error for several lists, of which the user must pick one.
type Choice struct {
	Question string
	Options  []string
	message  string
}

func (c *Choice) Error() string { return c.message }

var errNoTags = errors.New("this is not a Task Master file with tags; drop --tag")

// tagList returns the tasks of a tag, or for "" those of the default or only one that has any. It returns nil in a file without tags.
func (d *document) tagList(top []field, tag string) ([]hujson.Value, error) {
	lists := map[string][]hujson.Value{}
	var names, filled []string
	for _, f := range top {
		tasks := d.all(fieldsOf(f.value), "tasks")
		if len(tasks) == 0 || tasks[0].value.Value.Kind() != '[' {
			continue
		}
		if _, twice := lists[f.name]; twice {
			d.fail(f.value, "the tag %s is given twice; remove one", showID(f.name))
		}
		if lists[f.name], names = elementsOf(tasks[0].value), append(names, f.name); len(lists[f.name]) > 0 {
			filled = append(filled, f.name)
		}
	}
	_, known := lists[tag]
	switch {
	case d.err != nil || len(names) == 0:
		return nil, d.err
	case tag != "" && !known:
		return nil, fmt.Errorf("no tag %s; the file has %s", showID(tag), text.List(names))
	case tag != "":
	case len(filled) == 1:
		tag = filled[0]
	case len(filled) == 0:
		tag = names[0]
	case slices.Contains(filled, DefaultTag):
		tag = DefaultTag
	default:
		return nil, &Choice{"Which tag?", filled, fmt.Sprintf("it has several tags (%s); name the one you mean with --tag", text.List(filled))}
	}
	if len(lists[tag]) == 0 {
		return nil, fmt.Errorf("no stories: the tag %s has no tasks; add some, or name another with --tag", showID(tag))
	}
	d.prd.Tag = tag
	d.prd.OtherTags = slices.DeleteFunc(filled, func(name string) bool { return name == tag })
	return lists[tag], nil
}

// isTaskMaster tells Task Master's tasks, in a file without tags, by a field that only it writes.
func (d *document) isTaskMaster() bool {
	for i := range d.sites {
		if slices.ContainsFunc(d.fields(i), func(f field) bool { return f.name == "testStrategy" }) {
			return true
		}
	}
	return false
}

// describeTask gives a task its text, and its subtasks as criteria.
func (d *document) describeTask(s *Story, fields []field, mark *field) {
	shown, worded := withSubtasks(fields)
	s.Text, _ = describe(shown, mark)
	_, s.Wording = describe(worded, mark)
	if len(s.Criteria) == 0 {
		s.Criteria = d.texts(d.all(shown, "subtasks", "teststrategy"), "title", "description")
	}
}

// withSubtasks returns a task's fields as its agent should see them: without the subtasks that are set aside,
// or Task Master's notes on splitting it. In worded, the subtasks also lack their bookkeeping.
func withSubtasks(fields []field) (shown, worded []field) {
	for _, f := range fields {
		if slices.Contains(expansionKeys, f.folded) {
			continue
		}
		if f.folded != "subtasks" || len(elementsOf(f.value)) == 0 {
			shown, worded = append(shown, f), append(worded, f)
			continue
		}
		var wanted, bare hujson.Array
		for _, subtask := range elementsOf(f.value) {
			if word, _ := aside(fieldsOf(&subtask)); word != "" {
				continue
			}
			wanted.Elements = append(wanted.Elements, subtask)
			if object, ok := subtask.Value.(*hujson.Object); ok {
				subtask.Value = &hujson.Object{Members: slices.DeleteFunc(slices.Clone(object.Members), func(m hujson.ObjectMember) bool {
					name, _ := scalar(&m.Name)
					return slices.Contains(unwordedKeys, fold(name)) || fold(name) == "parentid"
				})}
			}
			bare.Elements = append(bare.Elements, subtask)
		}
		if len(wanted.Elements) > 0 {
			shown = append(shown, field{f.name, f.folded, &hujson.Value{Value: &wanted}})
			worded = append(worded, field{f.name, f.folded, &hujson.Value{Value: &bare}})
		}
	}
	return shown, worded
}

// resolveSubtasks turns a dependency on a subtask, such as 3.2, into one on its task.
func (d *document) resolveSubtasks() {
	known := map[string]bool{}
	for _, s := range d.prd.Stories {
		known[s.ID] = true
	}
	for i := range d.prd.Stories {
		s, seen := &d.prd.Stories[i], map[string]bool{}
		var ids []string
		for _, id := range s.DependsOn {
			if task, _, _ := strings.Cut(id, "."); !known[id] && known[task] {
				if id = task; id == s.ID {
					continue
				}
			}
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
		s.DependsOn = ids
	}
}
