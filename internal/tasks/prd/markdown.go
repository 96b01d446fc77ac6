package prd

import (
	"errors"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// ErrChecklistEdges refuses to write dependencies into prose.
var ErrChecklistEdges = errors.New("a Markdown list has no field for dependencies; mark its parallel tasks with [P] or \"depends on ID\", or make a PRD of it with `ralph-fanout prd convert`")

var (
	opensJSON = regexp.MustCompile(`^\s*(\{|/[/*]|\[\s*([{\["/\]]|$))`)
	conflict  = regexp.MustCompile(`(?s)(?:^|[\r\n])(<<<<<<< ).*[\r\n]>>>>>>> `)
	hasBox    = regexp.MustCompile(`(?m)(^|\r)[ \t\x{a0}]*([-*+•]|\d+[.)])[ \t\x{a0}]*\[[ \t\x{a0}xX~-]*\]`)
)

// isChecklist goes by the content, since a PRD is also parsed where it has no name.
func isChecklist(content []byte) bool { return !opensJSON.Match(content) && hasBox.Match(content) }

// readChecklist makes a story of each task.
func (d *document) readChecklist() error {
	if at := conflict.FindSubmatchIndex(d.text); at != nil {
		return errors.New(d.position(at[2]) + ": resolve the merge conflict")
	}
	list, err := checklist.Read(string(d.text))
	if err != nil {
		return err
	}
	d.tasks = list.Tasks
	*d.prd = PRD{Project: list.Title, Description: list.Description, Gates: detect.FromMarkdown(text.Decode(d.text)), Checklist: true, Declared: list.Parallel}
	d.prd.Stories = slices.Grow(d.prd.Stories, len(list.Tasks))
	for _, t := range list.Tasks {
		// People renumber a list when they add to it, so a task is known by its text.
		d.prd.Stories = append(d.prd.Stories, Story{ID: t.ID, Anonymous: true, Title: t.Title, Text: t.Text, Wording: t.Wording, Criteria: t.Criteria,
			DependsOn: t.DependsOn, Files: t.Files, Priority: t.Stage, Done: t.Done, Aside: t.Aside, Deferred: t.Aside == "deferred"})
		d.sites = append(d.sites, hujson.Value{StartOffset: t.Start})
	}
	d.checkGraph()
	return d.err
}

// tick sets the boxes of the picked tasks.
func (d *document) tick(picked []int, done bool) []splice {
	mark := " "
	if done {
		mark = "x"
		// The first ticked box shows how the file says so.
		if i := slices.IndexFunc(d.tasks, func(t checklist.Task) bool { return t.Done }); i >= 0 {
			mark = string(d.text[d.tasks[i].Start:d.tasks[i].End])
		}
	}
	var splices []splice
	for _, i := range picked {
		if t := d.tasks[i]; t.Done != done {
			splices = append(splices, splice{t.Start, t.End, mark})
		}
	}
	return splices
}

// Stages groups a checklist's stories, by position, into those that may run side
// by side, in order. It leaves out those for which counts is false.
func (p *PRD) Stages(counts func(i int) bool) [][]int {
	var order []int
	for i := range p.Stories {
		if p.Checklist && counts(i) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return p.Stories[a].Priority - p.Stories[b].Priority })
	var stages [][]int
	for n, i := range order {
		if n == 0 || p.Stories[i].Priority != p.Stories[order[n-1]].Priority {
			stages = append(stages, nil)
		}
		stages[len(stages)-1] = append(stages[len(stages)-1], i)
	}
	return stages
}
