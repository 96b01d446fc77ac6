package author

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	titlePrefix  = pattern(`(?i)^\PL*(prd|product requirements?( document)?( \(prd\))?)\s*([:\p{Pd}]\s*|$)`)
	gatesTitle   = pattern(`(?i)^\PL*quality\W+(gates?|commands?)(\PL|$)`)
	branchName   = pattern(`^\w[\w./-]*$`)
	doneStatus   = pattern(`(?i)^\PL*(done|completed?|passed|passes|passing)\PL*$`)
	priorityWord = pattern(`(?i)^[^\pL\d]*(?:p?(\d{1,6})|(critical|high|medium|low))\b`)
)

const maxDependencies = 1_000_000

// Convert turns a Markdown PRD or task list into JSON. Text outside the stories becomes the
// project's description, since it holds rules that every story must follow.
// name is the project's if the document has no title.
func Convert(markdown []byte, name string) (Draft, error) {
	source := text.Clean(text.Decode(markdown))
	lines, err := readLines(source)
	if err != nil {
		return Draft{}, err
	}
	sections := findStories(lines)
	if isChecklist(source, lines, sections) {
		return convertChecklist(markdown, name)
	}
	if len(sections) == 0 {
		return Draft{}, errors.New("no story found; give each a heading such as `### US-001: Add the login form` or a box such as `- [ ] Add the login form`, or have an agent draft them with `ralph-fanout prd new`")
	}
	c := converter{index: index{byKey: map[string]int{}}}
	var rest []line
	from := 0
	for _, s := range sections {
		rest, from = append(rest, lines[from:s.start]...), s.end
		if err := c.addStory(lines[s.start], lines[s.start+1:s.end]); err != nil {
			return Draft{}, err
		}
	}
	rest = append(rest, lines[from:]...)
	c.readProject(rest, name)
	c.rank()
	if err := c.link(); err != nil {
		return Draft{}, err
	}
	c.noteStrays(lines)
	draft, err := c.draft()
	draft.Notes = c.notes
	return draft, err
}

type converter struct {
	document
	index
	// fields and starts have an entry for each story.
	fields []fields
	starts []int
	notes  []string
}

func (c *converter) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *converter) addStory(head line, body []line) error {
	h, _ := storyID(doneMark().ReplaceAllString(head.title, ""))
	if h.id == "" {
		h.id = fmt.Sprintf("US-%03d", len(c.Stories)+1)
	}
	if first, taken := c.byKey[idKey(h.id)]; taken {
		return fmt.Errorf("line %d: the story on line %d has the id %s too; give each its own", head.number, c.starts[first], text.Name(h.id))
	}
	f := readFields(body)
	s := story{ID: h.id, Title: cmp.Or(h.title, h.id), Description: join(f.description)}
	ticked := 0
	for _, it := range f.criteria {
		s.Criteria = append(s.Criteria, it.text)
		if it.ticked {
			ticked++
		}
	}
	switch {
	case f.status != "":
		s.Passes = doneStatus().MatchString(aside().ReplaceAllString(f.status, ""))
	default:
		s.Passes = doneMark().MatchString(head.title) || ticked > 0 && ticked == len(f.criteria)
	}
	if s.Passes {
		c.notef("%s is marked done in the Markdown, so a run will skip it", text.Name(s.ID))
	}
	c.byKey[idKey(s.ID)] = len(c.Stories)
	c.Stories, c.ids, c.fields, c.starts = append(c.Stories, s), append(c.ids, s.ID), append(c.fields, f), append(c.starts, head.number)
	return nil
}

func (c *converter) readProject(lines []line, name string) {
	var kept []line
	for i, l := range lines {
		if l.level == 1 && c.Project == "" && !storiesTitle().MatchString(l.title) {
			c.Project = cmp.Or(titlePrefix().ReplaceAllString(plain(l.title), ""), name)
			continue
		}
		if value := strings.Trim(readLabel(l).value, "`*"); readLabel(l).kind == branchLabel && c.Branch == "" && branchName().MatchString(value) {
			c.Branch = value
		}
		if l.level > 0 {
			body := lines[i+1 : sectionAt(lines, i).end]
			if gatesTitle().MatchString(l.title) {
				c.readGates(l, body)
			}
			// What is left of "User Stories" is often only headings.
			if !slices.ContainsFunc(body, func(l line) bool { return l.level == 0 && join([]line{l}) != "" }) {
				continue
			}
		}
		kept = append(kept, l)
	}
	c.Project, c.Description = cmp.Or(c.Project, name), join(kept)
}

func (c *converter) readGates(head line, body []line) {
	gates := detect.FromMarkdown("# Quality Commands\n\n" + join(body))
	if len(gates) == 0 {
		c.notef("line %d: found no command under %q; put each in backticks", head.number, head.title)
	}
	for _, command := range gates {
		if !slices.Contains(c.Gates, command) {
			c.Gates = append(c.Gates, command)
		}
	}
}

// rank numbers the stories by the priority that they state, then by position.
func (c *converter) rank() {
	levels, order := make([]int, len(c.Stories)), make([]int, len(c.Stories))
	for i, f := range c.fields {
		levels[i], order[i] = math.MaxInt, i
		switch m := priorityWord().FindStringSubmatch(f.priority); {
		case m != nil && m[1] != "":
			levels[i], _ = strconv.Atoi(m[1]) // at most six digits
		case m != nil:
			levels[i] = slices.Index([]string{"critical", "high", "medium", "low"}, strings.ToLower(m[2]))
		case f.priority != "":
			c.notef("%s: the priority %q is not a number, P0 to P9, high, medium or low, so it counts as none", text.Name(c.ids[i]), f.priority)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(levels[a], levels[b]) })
	for rank, i := range order {
		c.Stories[i].Priority = rank + 1
	}
}

func (c *converter) link() error {
	var silent []string
	total := 0
	for i, f := range c.fields {
		if f.depends == nil {
			silent = append(silent, c.ids[i])
			continue
		}
		s := &c.Stories[i]
		s.DependsOn = []string{}
		seen := map[string]bool{}
		for _, value := range f.depends {
			ids, err := c.dependencies(value.text, i)
			if err != nil {
				return fmt.Errorf("line %d, the dependencies of %s: %w", value.number, text.Name(s.ID), err)
			}
			if total += len(ids); total > maxDependencies {
				return fmt.Errorf("line %d: more than the limit of 1,000,000 dependencies in all; name only the stories that each needs directly", value.number)
			}
			for _, id := range ids {
				if !seen[id] {
					s.DependsOn, seen[id] = append(s.DependsOn, id), true
				}
			}
		}
	}
	if len(silent) > 0 && len(silent) < len(c.Stories) {
		c.notef("other stories state their dependencies, so these are free to start at once: %s", text.List(silent))
	}
	return nil
}

// noteStrays points at lines that begin like a story which we did not find.
func (c *converter) noteStrays(lines []line) {
	seen := map[string]bool{}
	for _, l := range lines {
		h, sure := storyID(l.text)
		key := idKey(h.id)
		if _, known := c.byKey[key]; sure && !l.code && !known && !seen[key] && family(h.id) == family(c.ids[0]) {
			seen[key] = true
			c.notef("line %d: %s is not a heading, so it did not become a story", l.number, text.Name(h.id))
		}
	}
}
