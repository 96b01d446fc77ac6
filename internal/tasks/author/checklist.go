package author

import (
	"cmp"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

var userStoriesTitle = pattern(`(?i)^\PL*(user\W+)?stories(\PL|$)`)

// hasRealStories tells a PRD from a task list, whose phases and items can pass for stories.
func hasRealStories(lines []line, sections []section) bool {
	listed := slices.ContainsFunc(lines, func(l line) bool { return userStoriesTitle().MatchString(l.title) })
	return slices.ContainsFunc(sections, func(s section) bool {
		head := lines[s.start]
		if head.level == boldLevel && isBoxed(head) {
			return false
		}
		h, _ := storyID(head.title)
		return h.id != "" || hasOwnCriteria(lines, s) || listed && slices.ContainsFunc(lines[s.start:s.end], isBoxed)
	})
}

// convertChecklist makes the PRD that runs as the list itself would.
func convertChecklist(source []byte, name string) (Draft, error) {
	plan, err := planner.PRD(planner.PRDOptions{Content: source})
	if err != nil {
		return Draft{}, err
	}
	d := document{Project: cmp.Or(plan.Project, name), Description: plan.Description, Gates: plan.Gates}
	for i, u := range plan.Units {
		s := story{ID: u.ID, Title: u.Title, Description: u.Task, Criteria: u.Criteria, Files: u.Files, Priority: i + 1, Passes: u.Done}
		if !plan.Sequential {
			s.DependsOn = append([]string{}, u.DependsOn...)
			for _, id := range u.After {
				if !slices.Contains(u.DependsOn, id) {
					s.DependsOn = append(s.DependsOn, id)
				}
			}
		}
		if u.Deferred {
			s.Status = "deferred"
		} else if u.Aside != "" {
			s.Status = "skipped"
		}
		d.Stories = append(d.Stories, s)
	}
	return d.draft()
}

// isChecklist reports whether source's stories are its boxes, and not the sections that were found.
func isChecklist(source string, lines []line, sections []section) bool {
	list, _ := checklist.Read(source) // a list with a fault is still a list
	return list != nil && (list.SpecKit() || !hasRealStories(lines, sections))
}
