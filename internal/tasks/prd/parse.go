package prd

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A document is a PRD together with where each story stands in its source.
type document struct {
	*source
	prd   *PRD
	sites []site // by story
	index map[string]int
	tasks []checklist.Task // by story, in Markdown
	// taskMaster says that the stories are that tool's tasks.
	taskMaster bool
	// outlined counts the bytes that indent the stories' outlines.
	outlined int
	err      error
}

// A site holds the parts of a story that edits and errors point at.
type site struct {
	object, id   *hujson.Value
	mark         *field
	dependencies []field
	priority     float64
}

// Parse reads a PRD in any dialect and checks its graph. Errors give the line
// and column where there is one, but not the file's name.
func Parse(data []byte) (*PRD, error) { return ParseTag(data, "") }

// ParseTag is Parse for one tag of a Task Master file, or for "" the default one. Where there is no default, the error is a *Choice.
func ParseTag(data []byte, tag string) (*PRD, error) {
	d, err := parse(data, tag)
	if err != nil {
		return nil, err
	}
	return d.prd, nil
}

func parse(data []byte, tag string) (*document, error) {
	src, err := readSource(data)
	if err != nil {
		return nil, explainForeign(data, err)
	}
	d := &document{source: src, prd: &PRD{}}
	if d.markdown && tag != "" {
		return nil, errNoTags
	} else if d.markdown {
		return d, d.readChecklist()
	}
	top := fieldsOf(&d.root)
	list, err := d.storyList(top)
	if err != nil {
		tagged, tagErr := d.tagList(top, tag)
		if tagged == nil {
			return nil, cmp.Or(tagErr, explainForeign(data, err))
		}
		list = tagged
	}
	if tag != d.prd.Tag && tag != "" {
		return nil, errNoTags
	}
	if len(list) > maxStories {
		return nil, errTooMany(len(list))
	}
	d.taskMaster = d.prd.Tag != "" || isTaskMaster(list)
	d.readProject(top)
	d.prd.Stories, d.sites = make([]Story, len(list)), make([]site, len(list))
	for i := 0; i < len(list) && d.err == nil; i++ {
		d.readStory(i, &list[i])
	}
	if d.err == nil && d.taskMaster {
		d.resolveSubtasks()
	}
	if d.err == nil {
		d.setPriorities()
		d.checkGraph()
	}
	return d, d.err
}

func (d *document) storyList(top []field) ([]hujson.Value, error) {
	if list := elementsOf(&d.root); len(list) > 0 {
		return list, nil
	}
	candidates := d.all(top, listKeys...)
	empty := d.root.Value.Kind() == '['
	for _, f := range candidates {
		list := elementsOf(f.value)
		if slices.ContainsFunc(list, isObject) {
			return list, nil
		}
		empty = empty || f.value.Value.Kind() == '[' && len(list) == 0
	}
	if empty {
		return nil, errors.New("no stories: the story list is empty; add some, or draft them with `ralph-fanout prd new`")
	}
	return nil, errors.New(`no top-level story list; put the stories, an object each, in an array named "userStories" (or "stories", "tasks" or "features")`)
}

func (d *document) readProject(top []field) {
	p := d.prd
	p.Project, p.Description = d.firstText(top, projectKeys...), d.firstText(top, descriptionKeys...)
	for _, f := range d.all(top, "project") {
		inner := fieldsOf(f.value)
		if name := d.firstText(inner, projectKeys...); name != "" {
			p.Project = name
		}
		if p.Description == "" {
			p.Description = d.firstText(inner, descriptionKeys...)
		}
	}
	for _, f := range d.all(top, branchKeys[0]) {
		if kind := f.value.Value.Kind(); kind != '"' && kind != 'n' {
			d.refuse(f.name, f.value, `a name such as "ralph/my-feature"`)
		}
	}
	p.Branch = d.firstText(top, branchKeys...)
	// A top-level "gates" holds milestones, not commands.
	p.Gates = d.commands(d.all(top, "qualitygates"))
}

func (d *document) readStory(i int, v *hujson.Value) {
	s, at, fields := &d.prd.Stories[i], &d.sites[i], fieldsOf(v)
	at.object = v
	if !isObject(*v) {
		d.fail(v, `story %d is not an object; write it as {"id": "US-001", "title": "..."}`, i+1)
		return
	}
	for _, f := range d.all(fields, idKeys...) {
		if s.ID = d.identifier(f.name, f.value); s.ID != "" {
			at.id = f.value
			break
		}
	}
	if s.ID == "" {
		s.ID, s.Anonymous = strconv.Itoa(i+1), true
	}
	s.Title = text.Line(d.firstText(fields, titleKeys...))
	if s.Title == "" {
		first, _, _ := strings.Cut(d.firstText(fields, "description", "summary", "story", "task", "feature"), "\n")
		s.Title = text.Line(first)
	}
	for _, f := range d.all(fields, criteriaKeys...) {
		if len(s.Criteria) == 0 {
			s.Criteria = d.texts([]field{f}, "text", "description", "criterion", "title")
		}
	}
	s.Files = d.texts(d.all(fields, "files"), "path", "file")
	s.Gates = d.commands(d.all(fields, gateKeys...))
	at.dependencies = d.all(fields, dependencyKeys...)
	s.DependsOn = d.dependencies(at.dependencies)
	d.prd.Declared = d.prd.Declared || len(at.dependencies) > 0
	at.priority = d.priority(fields)
	at.mark, s.Done = d.doneMark(fields)
	if !s.Done {
		s.Aside, s.Deferred = aside(fields)
	}
	for _, f := range fields {
		d.outlined += outlineIndents(f.value, 1)
	}
	if d.outlined > maxOutlineBytes {
		d.fail(v, "indented for agents, the stories up to here take more than the limit of 32 MB; flatten what is nested in them")
		return
	}
	s.Text, s.Wording = describe(fields, at.mark)
	if d.taskMaster {
		d.describeTask(s, fields, at.mark)
	}
	s.Notes = notesOf(fields)
	if s.Wording == "" {
		d.fail(v, `story %d says nothing to do; give it a "title", or remove it`, i+1)
	}
}

func (d *document) identifier(name string, v *hujson.Value) string {
	if kind := v.Value.Kind(); kind != '"' && kind != '0' && kind != 'n' {
		d.refuse(name, v, `a story's id, such as "US-001" or 1`)
		return ""
	}
	id, _ := scalar(v)
	return id
}

func (d *document) dependencies(fields []field) []string {
	var ids []string
	seen := map[string]bool{"": true}
	for _, f := range fields {
		for _, item := range items(f.value) {
			if id := d.identifier(f.name, &item); !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids
}

// commands is strict, since what it returns gets run and what it drops goes unchecked.
func (d *document) commands(fields []field) []string {
	var commands []string
	for _, f := range fields {
		for _, item := range items(f.value) {
			if named := d.all(fieldsOf(&item), "command", "cmd", "run"); len(named) > 0 {
				item = *named[0].value
			}
			if kind := item.Value.Kind(); kind != '"' && kind != 'n' {
				d.refuse(f.name, &item, `a list of commands, such as ["npm test"]`)
			} else if command, _ := scalar(&item); command != "" {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// doneMark finds the field that says whether a story is done. Beside "passes",
// a "status" is only a remark: Ralph loops read and set "passes" alone.
func (d *document) doneMark(fields []field) (mark *field, done bool) {
	marks := d.all(fields, doneKeys...)
	if len(marks) == 0 {
		return nil, false
	}
	// A null says nothing, so another spelling may speak.
	mark = &marks[max(0, slices.IndexFunc(marks, func(f field) bool { return f.value.Value.Kind() != 'n' }))]
	word, ok := scalar(mark.value)
	done, known := doneWords[fold(word)]
	if _, setAside := asideWords[fold(word)]; setAside || d.taskMaster && mark.folded == "status" {
		known = true // to Task Master, any other status is open
	}
	// fold would take -1 for 1.
	if !ok || !known || strings.HasPrefix(word, "-") {
		want := "true or false"
		if mark.folded == "status" {
			want = `"done" or "pending"`
		}
		d.refuse(mark.name, mark.value, want)
	}
	return mark, done
}
