package ralph

import (
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	bulletLine   = regexp.MustCompile(`^(?:[-*+•]|\d+[.)])\s+(.*)`)
	headingLine  = regexp.MustCompile(`^(#+)\s+(.*)`)
	patternsName = regexp.MustCompile(`(?i)^\W*codebase patterns\b`)
	// learningsName captures a learning that follows on the same line.
	learningsName = regexp.MustCompile(`(?i)^[*_]*(?:key )?(?:learnings?|learned|lessons(?: learned)?|gotchas)` +
		`(?: (?:for|and|&|/) [^:*]{1,40})?[*_]*(?::[*_]*(?:\s+(.*))?)?$`)
	nothingLearned = regexp.MustCompile(`(?i)^[(*_]*(none( yet)?|n/a|nothing( new)?)?[.)*_]*$`)
)

// A Learning is one line of an entry.
type Learning struct {
	Text string
	// Entry is the title of its entry, which by custom has a date and a story. It may be empty.
	Entry string
}

// A section is what the bullets at some place in a log are.
type section int

const (
	ofNothing section = iota
	ofPatterns
	ofLearnings
)

// A logReader goes by lines, not by Markdown's rules: logs are only roughly
// Markdown, where the "---" after an entry turns its last line into a heading.
type logReader struct {
	patterns []string
	recent   []Learning
	fenced   bool
	// entry is the title of the entry being read.
	entry string

	// list is the open section. A heading of the given level opened it, or else a label.
	list  section
	level int
	// Bullets belong to the section from minIndent on.
	minIndent int

	item       []string
	itemIndent int
}

func (r *logReader) readAll(content string) {
	for line := range strings.SplitSeq(content, "\n") {
		r.read(line)
	}
	r.endItem()
}

func (r *logReader) read(line string) {
	line = strings.ReplaceAll(line, "\t", "    ")
	body := strings.TrimSpace(line)
	indent := len(line) - len(strings.TrimLeft(line, " "))
	switch {
	case indent == 0 && strings.HasPrefix(body, "---"):
		r.fenced = false
		r.open(ofNothing, 0, 0)
		r.entry = ""
	case strings.HasPrefix(body, "```") && strings.Count(body, "```") == 1:
		r.fenced = !r.fenced
	case r.fenced || body == "" || strings.HasPrefix(body, "|"):
		// A bar begins each line of an Entry's Output.
	case indent == 0 && headingLine.MatchString(body):
		m := headingLine.FindStringSubmatch(body)
		r.heading(len(m[1]), m[2])
	default:
		m := bulletLine.FindStringSubmatch(body)
		if m != nil {
			body = m[1]
		}
		r.content(body, indent, m != nil)
	}
}

func (r *logReader) heading(level int, title string) {
	r.endItem()
	switch {
	case patternsName.MatchString(title):
		r.open(ofPatterns, level, 0)
	case r.label(title, level, 0):
	// Sub-headings group patterns, but one with a number is a date or a story.
	case r.level == 0 || level <= r.level || strings.ContainsAny(title, "0123456789"):
		r.open(ofNothing, 0, 0)
		if level <= 2 || strings.ContainsAny(title, "0123456789") {
			r.entry = text.Line(title)
		}
	}
}

func (r *logReader) content(body string, indent int, bullet bool) {
	switch {
	case r.item != nil && indent > r.itemIndent:
		if bullet {
			body = "- " + body
		}
		r.item = append(r.item, body)
	case r.list != ofNothing && bullet && indent >= r.minIndent:
		r.endItem()
		r.item, r.itemIndent = []string{body}, indent
	case bullet && r.label(body, 0, indent+1), !bullet && r.label(body, 0, indent):
	case r.list == ofPatterns || r.level > 0 && !strings.HasSuffix(strings.TrimRight(body, "*_"), ":"):
		r.endItem()
	default:
		r.open(ofNothing, 0, 0)
	}
}

// label opens a section of learnings if s announces one.
func (r *logReader) label(s string, level, minIndent int) bool {
	m := learningsName.FindStringSubmatch(s)
	if m == nil {
		return false
	}
	r.open(ofLearnings, level, minIndent)
	if m[1] != "" {
		r.item, r.itemIndent = []string{m[1]}, minIndent
		// Bullets after a one-line learning are the entry's own, unless indented.
		r.minIndent = max(minIndent, 1)
	}
	return true
}

func (r *logReader) open(list section, level, minIndent int) {
	r.endItem()
	r.list, r.level, r.minIndent = list, level, minIndent
}

func (r *logReader) endItem() {
	if r.item == nil {
		return
	}
	switch line := text.Line(strings.Join(r.item, " ")); {
	case nothingLearned.MatchString(line):
	case r.list == ofPatterns:
		r.patterns = append(r.patterns, line)
	default:
		r.recent = append(r.recent, Learning{line, r.entry})
	}
	r.item = nil
}
