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
	prd *PRD
	// sites are where the stories stand: in JSON, their objects, which are yet to be opened.
	sites []hujson.Value
	index map[string]int
	tasks []checklist.Task // by story, in Markdown
	// taskMaster says that the stories are that tool's tasks.
	taskMaster bool
	// outlined counts the bytes that indent the stories' outlines.
	outlined int
	err      error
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

// Branch returns the branchName of a PRD that has parsed before, without reading its stories.
func Branch(data []byte) (string, error) {
	d, err := locate(data, "")
	if err != nil {
		return "", err
	}
	return d.prd.Branch, d.err
}

func parse(data []byte, tag string) (*document, error) {
	d, err := locate(data, tag)
	if err != nil || d.markdown {
		return d, err
	}
	d.taskMaster = d.prd.Tag != "" || d.isTaskMaster()
	d.prd.Stories = make([]Story, len(d.sites))
	priorities := make([]float64, len(d.sites))
	for i := 0; i < len(d.sites) && d.err == nil; i++ {
		priorities[i] = d.readStory(i)
	}
	if d.err == nil && d.taskMaster {
		d.resolveSubtasks()
	}
	if d.err == nil {
		d.setPriorities(priorities)
		d.checkGraph()
	}
	return d, d.err
}

// locate is as much of parse as marking needs: of JSON, it finds the stories and does not read them.
func locate(data []byte, tag string) (*document, error) {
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
	if d.sites, err = d.storyList(top); err != nil {
		tagged, tagErr := d.tagList(top, tag)
		if tagged == nil {
			return nil, cmp.Or(tagErr, explainForeign(data, err))
		}
		d.sites = tagged
	}
	if tag != d.prd.Tag && tag != "" {
		return nil, errNoTags
	}
	if len(d.sites) > maxStories {
		return nil, errTooMany(len(d.sites))
	}
	d.readProject(top)
	return d, nil
}

// fields are those of story i, parsed anew.
func (d *document) fields(i int) []field { return fieldsOf(d.open(&d.sites[i])) }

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

// readStory returns the story's priority as the file gives it.
func (d *document) readStory(i int) (priority float64) {
	s, v, fields := &d.prd.Stories[i], &d.sites[i], d.fields(i)
	if !isObject(*v) {
		d.fail(v, `story %d is not an object; write it as {"id": "US-001", "title": "..."}`, i+1)
		return 0
	}
	s.ID, _ = d.storyID(fields)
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
	dependencies := d.all(fields, dependencyKeys...)
	s.DependsOn = d.dependencies(dependencies)
	d.prd.Declared = d.prd.Declared || len(dependencies) > 0
	priority = d.priority(fields)
	var mark *field
	if mark, s.Done = d.doneMark(fields); mark != nil {
		d.checkMark(mark)
	}
	if !s.Done {
		s.Aside, s.Deferred = aside(fields)
	}
	for _, f := range fields {
		d.outlined += outlineIndents(f.value, 1)
	}
	if d.outlined > maxOutlineBytes {
		d.fail(v, "indented for agents, the stories up to here take more than the limit of 32 MB; flatten what is nested in them")
		return 0
	}
	s.Text, s.Wording = describe(fields, mark)
	if d.taskMaster {
		d.describeTask(s, fields, mark)
	}
	s.Notes = notesOf(fields)
	if s.Wording == "" {
		d.fail(v, `story %d says nothing to do; give it a "title", or remove it`, i+1)
	}
	s.compact()
	return priority
}

// storyID returns a story's own id and its value, if it has one.
func (d *document) storyID(fields []field) (string, *hujson.Value) {
	for _, f := range d.all(fields, idKeys...) {
		if id := d.identifier(f.name, f.value); id != "" {
			return id, f.value
		}
	}
	return "", nil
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
			if named := d.all(fieldsOf(d.open(&item)), "command", "cmd", "run"); len(named) > 0 {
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
	word, _ := scalar(mark.value)
	return mark, doneWords[fold(word)]
}

func (d *document) checkMark(mark *field) {
	word, ok := scalar(mark.value)
	_, known := doneWords[fold(word)]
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
}
