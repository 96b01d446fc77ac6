package view

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Note is a line that agents left for people.
type Note struct {
	Text  string
	Units []string
}

// Notes lists the run's notes in plan order, each once.
func Notes(r *state.Run) (notes []Note) {
	place := map[string]int{}
	for _, u := range r.Units {
		for _, note := range u.Notes {
			if _, seen := place[note]; !seen {
				place[note], notes = len(notes), append(notes, Note{Text: note})
			}
			notes[place[note]].Units = append(notes[place[note]].Units, u.ID)
		}
	}
	return notes
}

func (md *report) notes(r *state.Run) {
	const most = 100 // the units come after them, and the end may be cut
	notes := Notes(r)
	for i, note := range notes {
		if i == 0 {
			md.add("\n## Notes from the agents\n\n")
		}
		if i == most && md.limit > 0 {
			md.add("- and %d more, which `ralph-fanout report` prints\n", len(notes)-i)
			return
		}
		md.add("- %s: %s\n", md.line(text.List(note.Units)), code(text.Line(md.scrub(note.Text))))
	}
}

// Forges obey these wherever they stand in a commit's message.
var (
	closesIssue = regexp.MustCompile(`(?i)\b((?:clos|fix|resolv|implement)(?:e|e?s|ed|ing)?:? +)((?:issues? +)?(?:[\w./-]*#\d+|gh-\d+|https?://\S+/issues/\d+))`)
	skipsCI     = regexp.MustCompile(`(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]`)
)

// CommitBody says what was done for a unit and what its agents noted, or is "". It is
// a quotation, so that git takes none of its lines for a trailer, a comment or a patch.
func CommitBody(u *state.Unit, o ReportOptions) string {
	const mostNotes = 20
	account := u.Account
	if u.Role() != state.ByAgent || account.Summary == "" && len(account.Notes) == 0 {
		return ""
	}
	var paragraphs []string
	if said := account.Summary; said != "" {
		if end := strings.LastIndex(said, ". "); strings.HasSuffix(said, "…") && end > len(said)/4 {
			said = said[:end+1]
		}
		paragraphs = append(paragraphs, said)
	}
	for _, note := range account.Notes[:min(len(account.Notes), mostNotes)] {
		paragraphs = append(paragraphs, "NOTE: "+note)
	}
	if more := len(account.Notes) - mostNotes; more > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("The run's report has %d more.", more))
	}
	scrub := o.scrubber()
	for i, p := range paragraphs {
		p = skipsCI.ReplaceAllString(closesIssue.ReplaceAllString(text.Line(scrub(p)), "$1($2)"), "($1)")
		paragraphs[i] = text.Indent(Wrap(strings.Join(strings.Fields(p), " "), 70, ""), "> ")
	}
	return strings.Join(paragraphs, "\n>\n")
}
