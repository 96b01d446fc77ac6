package author

import (
	"slices"
	"strings"
)

const (
	dash = `[\p{Pd}_]`
	// idPattern is US-001, AUTH-1.2, US-003a, T4 or Story 5.
	idPattern = `(?:(?i:user\s+story|story|task|us)\s*#?|\pL[\pL\d]*` + dash + `(?:\pL+` + dash + `)*|\p{Lu}{1,5})\d+(?:[.-]\d+)*[a-zA-Z]?\b`
)

var (
	// Numbering, a box, emoji and emphasis may come before the id.
	idHeading = pattern(`^(?:\[[xX]\]|\PL)*?(?:(?i:(?:user )?story|task):? +\[?)?(` + idPattern + `)[*_\x60\])]*(?:\s*[:：.|\p{Pd}]+|\s|$)(.*)`)
	// sureID cannot be a requirement's or a risk's, wherever it stands.
	sureID       = pattern(`^(?i:us|(user\W+)?story|task)[^\pL]`)
	compactID    = pattern(`^(?i:us)\d`)
	storiesTitle = pattern(`(?i)^\PL*(user\W+stories|stories|tasks|backlog)(\PL|$)`)
	numbering    = pattern(`^\d+(\.\d+)*[.):]?\s+`)
	doneMark     = pattern(`^\PL*(\[[xX]\]|✅)|(?i:✅|[(\[](done|completed?)[)\]])[\s*]*$`)
	anyDash      = pattern(`\p{Pd}`)
)

type heading struct{ id, title string }

// storyID splits a heading that begins with an id.
func storyID(title string) (h heading, sure bool) {
	m := idHeading().FindStringSubmatch(title)
	if m == nil {
		return heading{title: plain(numbering().ReplaceAllString(plain(title), ""))}, false
	}
	h = heading{id: anyDash().ReplaceAllString(strings.Join(strings.Fields(strings.ReplaceAll(m[1], "#", " ")), "-"), "-"), title: plain(m[2])}
	return h, sureID().MatchString(h.id) || compactID().MatchString(h.id)
}

// plain drops bold marks, and keeps those of `__init__` and globs.
func plain(s string) string {
	if !strings.Contains(s, "/**") && !strings.Contains(s, "**/") {
		s = strings.ReplaceAll(s, "**", "")
	}
	return strings.TrimSpace(s)
}

// findStories returns the sections that are stories: those with a story's id,
// those with acceptance criteria, and those under "User Stories". A section
// that holds stories is a group of them and no story itself.
func findStories(lines []line) []section {
	if !slices.ContainsFunc(lines, func(l line) bool { _, sure := storyID(l.title); return sure }) {
		promoteBoldStories(lines)
	}
	found := storiesIn(lines, section{-1, len(lines)}, false)
	if len(found) == 0 && promoteListedStories(lines) {
		found = storiesIn(lines, section{-1, len(lines)}, false)
	}
	return found
}

func storiesIn(lines []line, parent section, listed bool) []section {
	var found []section
	numbered := hasIDs(lines[parent.start+1 : parent.end])
	for i := parent.start + 1; i < parent.end; i++ {
		if lines[i].level == 0 {
			continue
		}
		s, title := sectionAt(lines, i), lines[i].title
		i = s.end - 1
		h, sure := storyID(title)
		if !sure && readLabel(lines[s.start]).kind > otherLabel {
			continue
		}
		isList := h.id == "" && storiesTitle().MatchString(title)
		inner := storiesIn(lines, s, isList || listed && h.id == "" && hasIDs(lines[s.start+1:s.end]))
		switch {
		case sure:
			found = append(found, splitNested(lines, s)...)
		case len(inner) > 0 && (isList || !hasOwnCriteria(lines, s)), len(inner) > 1:
			found = append(found, inner...)
		case isList || parent.start < 0 && s.end == len(lines) && len(found) == 0 && h.id == "":
			found = append(found, inner...) // criteria here are the whole project's
		case hasOwnCriteria(lines, s), listed && (h.id != "" || !numbered || slices.ContainsFunc(lines[s.start:s.end], isBoxed)):
			found = append(found, s)
		}
	}
	return found
}

// splitNested ends a story where another begins, even at a deeper level.
func splitNested(lines []line, s section) []section {
	for i := s.start + 1; i < s.end; i++ {
		// "Task 1" below US-001 is one of its steps.
		if h, sure := storyID(lines[i].title); sure {
			if own, _ := storyID(lines[s.start].title); family(h.id) == family(own.id) {
				return append([]section{{s.start, i}}, splitNested(lines, section{i, s.end})...)
			}
		}
	}
	return []section{s}
}

// family is the letters that an id begins with.
func family(id string) string {
	key := idKey(id)
	return key[:strings.IndexAny(key+"0", "0123456789")]
}

func isBoxed(l line) bool {
	it, _ := readItem(l)
	return it.boxed
}

func hasIDs(lines []line) bool {
	return slices.ContainsFunc(lines, func(l line) bool { h, _ := storyID(l.title); return h.id != "" })
}

// hasOwnCriteria looks at a section's own text and at its own subheadings.
func hasOwnCriteria(lines []line, s section) bool {
	for i := s.start + 1; i < s.end; i++ {
		if readLabel(lines[i]).kind == criteriaLabel {
			return true
		}
		if lines[i].level > 0 {
			i = sectionAt(lines, i).end - 1
		}
	}
	return false
}

func promoteBoldStories(lines []line) {
	for i, l := range lines {
		if _, sure := storyID(l.text); sure && !l.code && boldLine().MatchString(l.text) {
			lines[i].level, lines[i].title = boldLevel, l.text
		}
	}
}

// promoteListedStories makes a story of each outermost item under "User Stories".
func promoteListedStories(lines []line) (promoted bool) {
	for i := 0; i < len(lines); i++ {
		if !storiesTitle().MatchString(lines[i].title) {
			continue
		}
		for end := sectionAt(lines, i).end; i+1 < end; i++ {
			if it, ok := readItem(lines[i+1]); ok && it.indent == 0 {
				lines[i+1].level, lines[i+1].title, promoted = boldLevel, it.text, true
				if it.ticked {
					lines[i+1].title = "[x] " + it.text
				}
			}
		}
	}
	return promoted
}
