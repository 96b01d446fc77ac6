package checklist

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/markdown"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	space = `[ \t\x{a0}]`
	// number is T001, FIX-12a, 3 or 9.2a.1.
	number = `(?:[A-Z]{1,10}-|T)?\d{1,9}[a-z]?(?:\.\d{1,9}[a-z]?){0,9}`
)

var (
	lineEnd  = regexp.MustCompile(`\r\n?|\n`)
	listItem = regexp.MustCompile(`^\s*(?:[-*+•]|\d+[.)])\s`)
	// boxed captures a numbered list's number, the mark, an optional task's star and the label.
	boxed = regexp.MustCompile(`^` + space + `*(?:[-*+•]|(\d{1,9})[.)])` + space + `*\[` + space + `*?([ \t\x{a0}xX~-]?)` + space + `*\](?:(\\?\*)?` + space + `+(\S.*)|(\*\*\S.*|[^\s(\[:*].*))`)
	// numberedLabel captures the number, what ends it and the rest.
	numberedLabel = regexp.MustCompile(`^[*_\[\x60]*(?:Task\s+)?(` + number + `)([.:)]?)[*_\]\x60]*([.:]?)(?:\s+[-–—]\s+|\s+|$)(.*)`)
	tags          = regexp.MustCompile(`^(?:\s*[*\x60]*\[(?:P|[A-Z]{2,5}\d*)\][*\x60]*(?:\s+|$))+`)
	criteriaTitle = regexp.MustCompile(`(?i)^[^a-z]*((acceptance|success)\s+criteria|definition\s+of\s+done)[^a-z]*(\(.*\)[^a-z]*)?$`)
	storyTitle    = regexp.MustCompile(`(?i)^[^a-z]*(us-?|(user\s+)?story\s*)\d`)
	rule          = regexp.MustCompile(`^\s*([-*_]\s*){3,}$`)
)

// An outline is a file's sections, and the boxes in them that are tasks or groups of tasks.
type outline struct {
	lines    []markdown.Line
	title    string
	sections []*section
	items    []*item
	// criteria says that some boxes are labelled as criteria, and storyCriteria that those are a story's.
	criteria, storyCriteria bool
}

// A section is a heading and its own prose. The first has no heading but the file's title.
type section struct {
	parent               *section
	level                int
	title, summary       string
	prose                []string
	hasTasks, aboutOrder bool
}

// An item is a box with the lines below it.
type item struct {
	section *section
	group   *item
	isGroup bool

	line, indent, start, end int
	mark                     string
	optional, parallel       bool
	// label is its first line after the box, and rest that without the id and the tags.
	label, id, rest, summary string
	body, criteria           []string
}

func readOutline(source string) (*outline, error) {
	raw := lineEnd.Split(source, -1)
	clean := make([]string, len(raw))
	for i, l := range raw {
		clean[i] = text.Clean(l)
	}
	// A rule typed right under a box is not meant as an underline.
	lines, err := markdown.Lines(strings.Join(clean, "\n"), listItem.MatchString)
	if err != nil {
		return nil, err
	}
	r := reader{outline: outline{lines: lines, sections: []*section{{}}}}
	r.section = r.sections[0]
	offset := 0
	for i, l := range lines {
		var it *item
		// A comment may have hidden the box.
		if !l.Code && l.Level == 0 && boxed.MatchString(l.Text) {
			if it = readItem(raw[i], offset, l); it == nil && boxed.MatchString(clean[i]) {
				return nil, fmt.Errorf("line %d: this task's box is among control characters, such as a terminal's colours; remove them", l.Number)
			}
		}
		r.add(l, it)
		if offset += len(raw[i]); strings.HasPrefix(source[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return &r.outline, nil
}

func readItem(raw string, offset int, l markdown.Line) *item {
	at, m := boxed.FindStringSubmatchIndex(raw), boxed.FindStringSubmatch(l.Text)
	if at == nil {
		return nil
	}
	it := &item{line: l.Number, indent: indentOf(l.Text), start: offset + at[4], end: offset + at[5],
		mark: strings.ToLower(m[2]), optional: m[3] != "", label: m[4] + m[5], id: m[1], rest: m[4] + m[5]}
	// The number of "3 retries at most" is no id.
	if n := numberedLabel.FindStringSubmatch(it.label); n != nil && (n[2]+n[3] != "" || strings.Trim(n[1], "0123456789") != "" && strings.ContainsAny(n[1], ".T-")) {
		it.id, it.rest = n[1], n[4]
	}
	lead := tags.FindString(it.rest)
	it.rest, it.parallel = it.rest[len(lead):], strings.Contains(lead, "[P]") || strings.HasSuffix(it.rest, " [P]")
	return it
}

func indentOf(line string) (columns int) {
	for _, c := range line {
		switch c {
		case ' ':
			columns++
		case '\t':
			columns += 4 - columns%4
		default:
			return columns
		}
	}
	return columns
}

// A reader builds an outline line by line.
type reader struct {
	outline
	section *section
	// open are the last item and the groups around it, outermost first.
	open []*item
	// owner is the item that took the last line, if any.
	owner                 *item
	afterBlank, afterCode bool
	// labelled says that the last line of prose announced criteria.
	labelled bool
}

func (r *reader) add(l markdown.Line, it *item) {
	blank := l.Text == "" || !l.Code && rule.MatchString(l.Text)
	switch {
	case l.Level > 0:
		r.addHeading(l)
	case blank:
		r.addText("")
	case it != nil:
		r.addItem(l, it)
	default:
		if continues := l.Code && r.afterCode || !r.afterBlank && !listItem.MatchString(l.Text) && !strings.HasPrefix(l.Text, "**"); !continues {
			r.owner = r.around(indentOf(l.Text))
		}
		if r.addText(l.Text); r.owner == nil && !l.Code && indentOf(l.Text) == 0 {
			r.labelled = criteriaTitle.MatchString(l.Text)
		}
	}
	r.afterBlank, r.afterCode = blank, l.Code
}

func (r *reader) addText(line string) {
	if r.owner == nil {
		r.section.prose = append(r.section.prose, line)
		return
	}
	indent := indentOf(line)
	r.owner.body = append(r.owner.body, strings.Repeat(" ", max(0, indent-r.owner.indent))+strings.TrimLeft(line, " \t"))
}

func (r *reader) addHeading(l markdown.Line) {
	r.open, r.owner, r.labelled = nil, nil, false
	if l.Level == 1 && r.title == "" && len(r.sections) == 1 && len(r.items) == 0 {
		r.title = text.Line(l.Title)
		return
	}
	parent := r.section
	for parent.level >= l.Level {
		parent = parent.parent
	}
	r.section = &section{parent: parent, level: l.Level, title: l.Title}
	r.sections = append(r.sections, r.section)
}

// around returns the item that a line of this indentation is nested in.
func (r *reader) around(indent int) *item {
	for i := len(r.open) - 1; i >= 0 && r.owner != nil; i-- {
		if indent >= r.open[i].indent+2 {
			return r.open[i]
		}
	}
	return nil
}

func (r *reader) addItem(l markdown.Line, it *item) {
	depth := len(r.open)
	for depth > 0 && (r.open[depth-1].id == "" || !strings.HasPrefix(it.id, r.open[depth-1].id+".")) {
		depth--
	}
	outer := r.around(it.indent)
	switch {
	case depth > 0:
		it.group = r.open[depth-1]
		it.group.isGroup = true
	case outer != nil:
		r.owner, outer.criteria = outer, append(outer.criteria, it.label)
		r.addText(l.Text)
		return
	case r.isCriterion(it):
		r.owner = nil
		r.addText(l.Text)
		return
	}
	it.section, r.owner = r.section, it
	r.items, r.open = append(r.items, it), append(r.open[:depth], it)
	for s := r.section; s != nil; s = s.parent {
		s.hasTasks = true
	}
}

// isCriterion reports whether an outermost box says when the work is done, and is no work itself.
func (r *reader) isCriterion(it *item) bool {
	is, inStory := r.labelled, false
	for s := r.section; s != nil; s = s.parent {
		title := text.Head(s.title, 200)
		is, inStory = is || criteriaTitle.MatchString(title), inStory || storyTitle.MatchString(title)
	}
	is = is && !specKitNumber.MatchString(it.id)
	r.criteria, r.storyCriteria = r.criteria || is, r.storyCriteria || is && inStory
	return is
}
