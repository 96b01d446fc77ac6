package author

import (
	"slices"
	"strings"
)

type labelKind int

const (
	noLabel labelKind = iota
	otherLabel
	descriptionLabel
	criteriaLabel
	dependsLabel
	priorityLabel
	statusLabel
	branchLabel
)

var labelKinds = map[string]labelKind{
	"description": descriptionLabel, "priority": priorityLabel, "status": statusLabel,
	"acceptance criteria": criteriaLabel, "acceptance scenarios": criteriaLabel, "acceptance tests": criteriaLabel,
	"acceptance": criteriaLabel, "criteria": criteriaLabel, "ac": criteriaLabel, "done when": criteriaLabel, "definition of done": criteriaLabel,
	"dependencies": dependsLabel, "dependency": dependsLabel, "depends on": dependsLabel, "dependson": dependsLabel,
	"depends": dependsLabel, "blocked by": dependsLabel, "blockedby": dependsLabel,
	"branch": branchLabel, "branch name": branchLabel, "branchname": branchLabel, "feature branch": branchLabel,
}

// A label opens a field: `**Name:** value`, `Name: value`, an item like that, or a heading.
type label struct {
	kind  labelKind
	value string
}

var (
	labelled = pattern(`^([*_]*)([^:：\x60]{1,40}?)[*_]*\s*(?:[:：]([*_]*)(.*)|$)`)
	word     = pattern(`\pL+`)
	aside    = pattern(`\([^()]*\)`)
	listItem = pattern(`^([ \t]*)(?:[-*+•]|\d+[.)])\s+(?:\[([ xX]?)\]\s+)?(.*)`)
)

func readLabel(l line) label {
	s := strings.TrimSpace(l.text)
	if it, ok := readItem(l); l.level > 0 {
		s = l.title
	} else if ok {
		s = it.text
	}
	m := labelled().FindStringSubmatch(s)
	if l.code || m == nil {
		return label{}
	}
	name := strings.ToLower(strings.Join(word().FindAllString(aside().ReplaceAllString(m[2], ""), -1), " "))
	value := m[4]
	if m[1] == "" {
		value = m[3] + value // the emphasis is the value's own
	}
	if kind := labelKinds[name]; kind != noLabel {
		return label{kind, strings.TrimSpace(value)}
	}
	if l.level > 0 || m[1] != "" && !strings.ContainsAny(m[2], "*_") {
		return label{kind: otherLabel}
	}
	return label{}
}

type item struct {
	indent        int
	boxed, ticked bool
	text          string
	// more are its further lines, until readList has joined them to text.
	more []string
}

func readItem(l line) (item, bool) {
	m := listItem().FindStringSubmatchIndex(l.text)
	if l.code || m == nil || rule().MatchString(l.text) {
		return item{}, false
	}
	boxed := m[4] >= 0
	return item{indent: indentOf(l), boxed: boxed, ticked: boxed && strings.EqualFold(l.text[m[4]:m[5]], "x"), text: l.text[m[6]:]}, true
}

func indentOf(l line) int {
	s := strings.ReplaceAll(l.text, "\t", "    ")
	return len(s) - len(strings.TrimLeft(s, " "))
}

// fields are what a story's lines say.
type fields struct {
	description      []line
	criteria         []item
	depends          []line // nil without the field
	priority, status string
}

func readFields(lines []line) fields {
	var f fields
	// Without the label, a story's check boxes are its criteria.
	unlabelled := !slices.ContainsFunc(lines, func(l line) bool { return readLabel(l).kind == criteriaLabel })
	for i := 0; i < len(lines); i++ {
		l, label := lines[i], readLabel(lines[i])
		it, isItem := readItem(l)
		if it.boxed && label.kind != dependsLabel {
			label.kind = noLabel
		}
		switch {
		case label.kind == criteriaLabel:
			if label.value != "" {
				f.criteria = append(f.criteria, item{text: label.value})
			}
			items, used := readList(lines[i+1:], l)
			f.criteria, i = append(f.criteria, items...), i+used
		case label.kind == dependsLabel:
			f.depends = append(f.depends, line{number: l.number, text: label.value})
			if label.value == "" {
				items, used := readList(lines[i+1:], l)
				for _, it := range items {
					f.depends = append(f.depends, line{number: l.number, text: it.text})
				}
				i += used
			}
		case label.kind == priorityLabel && label.value != "":
			f.priority = label.value
		case label.kind == statusLabel && label.value != "":
			f.status = label.value
		case label.kind == descriptionLabel:
			f.description = append(f.description, line{text: label.value})
		case isItem && it.boxed && unlabelled:
			items, used := readList(lines[i:], line{})
			f.criteria, i = append(f.criteria, items...), i+max(used, 1)-1
		default:
			f.description = append(f.description, l)
		}
	}
	return f
}

// readList reads the items that follow a label, each with its continuation
// lines and nested items, and says how many lines they take. Before the first
// item, a line of prose is an item too.
func readList(lines []line, opener line) (items []item, used int) {
	_, openerIsItem := readItem(opener)
	inList, afterBlank, captioned := false, false, false
	defer func() {
		for i, it := range items {
			items[i].text, items[i].more = strings.Join(append([]string{it.text}, it.more...), "\n"), nil
		}
	}()
	for i, l := range lines {
		if l.blank() && !l.code {
			afterBlank = true
			continue
		}
		it, isItem := readItem(l)
		kind, last := readLabel(l).kind, len(items)-1
		nested := inList && indentOf(l) >= items[last].indent+2
		switch {
		case l.level > 0 && (opener.level == 0 || l.level <= opener.level || kind > otherLabel),
			!l.code && rule().MatchString(l.text),
			openerIsItem && indentOf(l) <= indentOf(opener) && (kind != noLabel && !it.boxed || !isItem),
			kind == dependsLabel && !nested,
			kind > otherLabel && !isItem && !nested:
			return items, used
		case nested:
			items[last].more = append(items[last].more, l.text[min(items[last].indent, len(l.text)-len(strings.TrimLeft(l.text, " \t"))):])
			items[last].ticked = items[last].ticked && (it.ticked || !it.boxed)
		case isItem:
			items, inList = append(items, it), true
		case kind == otherLabel && isCaption(l, lines[i+1:], captioned || len(items) == 0):
			inList, captioned = false, true
		case kind == otherLabel:
			return items, used
		case len(items) > 0 && (l.code || inList && !afterBlank && kind == noLabel):
			items[last].more = append(items[last].more, l.text)
		case len(items) == 0 || !inList && !afterBlank:
			if !strings.HasSuffix(l.text, ":") {
				items = append(items, item{text: strings.TrimSpace(l.text)})
			}
		default:
			return items, used
		}
		used, afterBlank = i+1, false
	}
	return items, used
}

// isCaption tells a label that groups a list's items from one that opens another field.
func isCaption(label line, after []line, expected bool) bool {
	for _, l := range after {
		if !l.blank() {
			it, ok := readItem(l)
			return it.boxed || ok && expected && (label.level > 0 || strings.ContainsAny(label.text[len(label.text)-1:], "*_:"))
		}
	}
	return false
}
