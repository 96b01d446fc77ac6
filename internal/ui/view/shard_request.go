package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// ShardTitle adds a shard's name to title, and mentions nobody. The default is the
// run's title for files that share a task, and else the first of its commits' subjects.
func ShardTitle(r *state.Run, s *state.Shard, title string, subjects []string, o ReportOptions) string {
	sharesTask := slices.ContainsFunc(s.Units, func(id string) bool { return r.Unit(id) != nil && r.Unit(id).Kind == state.Files })
	if title == "" && (sharesTask || s.Step != state.Files) {
		title = Title(r, o)
	} else if title == "" {
		if title = text.Head(text.Line(o.scrubber()(subjects[0])), 120); len(subjects) > 1 {
			title += fmt.Sprintf(", and %d more", len(subjects)-1)
		}
	}
	return fmt.Sprintf("%s (%s)", title, text.Head(text.Line(strings.ReplaceAll(s.Name, "@", "")), 80))
}

// ShardRequest is the body of a shard's request. It holds nothing that changes as the rest of the run goes on.
func ShardRequest(r *state.Run, s *state.Shard, subjects []string, files int, o ReportOptions) string {
	md := &report{scrub: o.scrubber(), limit: o.Limit}
	md.add("This is one part of %s: %s in %s. It has passed its gates by itself, and needs no other open request.\n",
		md.line(r.Branch), text.Count(len(subjects), "commit"), text.Count(files, "file"))
	if len(s.Owners) > 0 {
		md.add("\nOwners: %s\n", md.line(strings.Join(s.Owners, " ")))
	}
	if s.Step != state.Files {
		md.add("\nIt is the step that comes %s all the other parts.\n", s.Step)
	} else if len(s.Units) > 0 {
		if r.Start.Task != "" {
			md.add("\n## Task\n\n%s", md.block(r.Start.Task))
		}
		md.gates(r)
	}
	md.add("\n## Commits\n\n")
	for _, subject := range subjects {
		md.add("- %s\n", md.line(subject))
	}
	if md.cut {
		md.WriteString(cutNotice)
	}
	return md.String()
}
