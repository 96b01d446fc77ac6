package checklist

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	maxTasks = 10_000
	// maxContext bounds what a task repeats of each section and group around it.
	maxContext = 1500
)

// A List is a Markdown file whose boxes are tasks.
type List struct {
	// Description is the sections that hold no task.
	Title, Description string
	Tasks              []Task
	// Parallel says that the file tells what may run side by side.
	Parallel bool
}

// A Task is a box that is neither a group of tasks nor a criterion.
type Task struct {
	// ID is the file's number for it, or else its position.
	ID, Title string
	// Text is the task with its surroundings, and Wording what of it says what to do.
	Text, Wording       string
	Criteria, DependsOn []string
	// Files are those that another task of its stage names too.
	Files []string
	// Stage is lower for earlier tasks, and the same for those that may run side by side.
	Stage int
	Done  bool
	// Aside is "optional", "skipped" or "deferred" for a task that is to be left alone.
	Aside string
	// Start and End are the offsets in the source of the mark between its brackets.
	Start, End int
}

// Errors for Markdown that is no task list.
var (
	ErrNoTasks = errors.New("no tasks: write each as `- [ ] what to do`; if the stories are headings, use `ralph-fanout prd convert`")
	ErrStories = errors.New("its boxes are the acceptance criteria of stories, and no tasks; make a PRD of it with `ralph-fanout prd convert`")
)

var (
	// aboutOrder titles a section for whoever picks the tasks, which no agent does.
	aboutOrder    = regexp.MustCompile(`(?i)execution order|dependency graph|^\W*(parallel (execution|example|opportunit)|implementation strategy|format:|task summary|user story dependencies)`)
	saysDeferred  = regexp.MustCompile(`(?i)\b(deferred|postponed)\b`)
	specKitNumber = regexp.MustCompile(`^T\d{3}`)
)

// Read finds the tasks in source, which may have any line endings.
func Read(source string) (*List, error) {
	o, err := readOutline(source)
	if err != nil {
		return nil, err
	}
	var items []*item
	numbered := false
	for _, it := range o.items {
		if !it.isGroup {
			items, numbered = append(items, it), numbered || it.id != ""
		}
	}
	switch {
	case o.storyCriteria && !numbered, o.criteria && len(items) == 0:
		return nil, ErrStories
	case len(items) == 0:
		return nil, ErrNoTasks
	case len(items) > maxTasks:
		return nil, errors.New("more than the limit of 10,000 tasks; split it into several files")
	}
	l := &List{Title: o.title, Description: o.description(), Tasks: make([]Task, len(items))}
	for i, id := range uniqueIDs(items) {
		l.Tasks[i] = items[i].task(id)
	}
	return l, l.order(items, o.lines)
}

// SpecKit reports whether most tasks are numbered as spec-kit does it.
func (l *List) SpecKit() bool {
	others := slices.DeleteFunc(slices.Clone(l.Tasks), func(t Task) bool { return specKitNumber.MatchString(t.ID) })
	return 2*len(others) < len(l.Tasks)
}

// uniqueIDs leaves a number to the first task that has it, since people begin again at 1 in each section.
func uniqueIDs(items []*item) []string {
	ids, taken := make([]string, len(items)), map[string]bool{"": true}
	for i, it := range items {
		if !taken[it.id] {
			ids[i], taken[it.id] = it.id, true
		}
	}
	for i := range ids {
		for id := strconv.Itoa(i + 1); ids[i] == ""; id += "b" {
			if !taken[id] {
				ids[i], taken[id] = id, true
			}
		}
	}
	return ids
}

func (it *item) task(id string) Task {
	t := Task{ID: id, Title: it.title(), Criteria: it.criteria, Done: it.mark == "x", Start: it.start, End: it.end}
	own := strings.TrimSpace(it.label + "\n" + paragraphs(it.body))
	var around []string
	for g := it; g != nil; g = g.group {
		if !t.Done {
			t.Aside = cmp.Or(t.Aside, g.aside())
		}
		if g != it && len(around) < 3 {
			around = append(around, g.context())
		}
	}
	for s := it.section; s.parent != nil; s = s.parent {
		around = append(around, s.context())
	}
	slices.Reverse(around)
	if t.Text = own; len(around) > 0 {
		t.Text += "\n\nIt is one task of the following, whose other tasks are not yours:\n\n" + text.Indent(strings.Join(around, "\n\n"), "> ")
	}
	// The heading tells apart tasks of the same words. Its numbers and emoji are bookkeeping.
	t.Wording = text.Line(strings.Map(keepLetter, text.Head(it.section.title, 200)) + ": " + dependsClause.ReplaceAllString(it.rest+"\n"+Set(strings.Join(it.body, "\n"), nil), ""))
	return t
}

func keepLetter(r rune) rune {
	if unicode.IsLetter(r) {
		return r
	}
	return -1
}

func (it *item) aside() string {
	switch {
	case it.mark == "~" && saysDeferred.MatchString(it.label):
		return "deferred"
	case it.mark == "~":
		return "skipped"
	case it.optional:
		return "optional"
	}
	return ""
}

// title is the task's first paragraph, cut at a word.
func (it *item) title() string {
	title := it.rest
	for _, l := range it.body {
		if l = strings.TrimSpace(l); l == "" || len(title) > 200 || listItem.MatchString(l) || strings.HasPrefix(l, "```") {
			break
		}
		title += " " + l
	}
	if !strings.Contains(title, "/**") && !strings.Contains(title, "**/") {
		title = strings.ReplaceAll(title, "**", "")
	}
	title = text.Line(cmp.Or(strings.TrimSpace(title), it.label))
	if runes := []rune(title); len(runes) > 100 {
		title = string(runes[:100])
		if space := strings.LastIndexByte(title, ' '); space > 50 {
			title = title[:space]
		}
		title += "…"
	}
	return title
}

func (it *item) context() string {
	if it.summary == "" {
		it.summary = text.Head(strings.TrimSpace(it.label+"\n"+paragraphs(it.body)), maxContext)
	}
	return it.summary
}

func (s *section) context() string {
	if s.summary == "" {
		s.summary = text.Head(s.text(), maxContext)
	}
	return s.summary
}

func (s *section) text() string {
	if s.parent == nil {
		return paragraphs(s.prose)
	}
	return strings.TrimSpace(strings.Repeat("#", s.level) + " " + s.title + "\n" + paragraphs(s.prose))
}

func (o *outline) description() string {
	var parts []string
	for _, s := range o.sections {
		s.aboutOrder = aboutOrder.MatchString(s.title) || s.parent != nil && s.parent.aboutOrder
		if s.parent == nil || !s.hasTasks && !s.aboutOrder {
			parts = append(parts, s.text())
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// paragraphs joins lines, without runs of blank ones.
func paragraphs(lines []string) string {
	lines = slices.CompactFunc(slices.Clone(lines), func(a, b string) bool { return a == "" && b == "" })
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}
