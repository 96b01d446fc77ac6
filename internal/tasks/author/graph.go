package author

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// An Edge says that Story cannot start before DependsOn has landed.
type Edge struct {
	Story     reference `json:"story"`
	DependsOn reference `json:"dependsOn"`
	Reason    string    `json:"reason"`
}

// A Graph is a PRD with the edges that an agent would add to it.
type Graph struct {
	// Added are in the order of their stories.
	Added []Edge
	// PRD is as it would be with them.
	PRD *prd.PRD

	before *prd.PRD
}

const graphPrompt = `You are planning how to run the stories below in parallel. Read the repository as far as you need. Change nothing.

Each story goes to its own agent, which sees the repository and the work of the stories that it depends on, and maybe of no other. Say which stories depend on which.

- A story depends on another if it uses, extends, tests or documents what the other creates, or if its checks cannot pass without it.
- Two stories that only add to the same file need no edge: conflicts are resolved when they land. Two that would each create the same thing, or rewrite the same code, do.
- A missing edge fails a story, and a needless one only delays it. When in doubt, add it.
- Leave out edges that follow from others, edges that are declared already, and edges to or from stories that are done. There must be no cycle.

End your answer with one JSON object of this form, with an empty list if all stories are independent:

{"edges": [{"story": <id>, "dependsOn": <id of the story that must land first>, "reason": <one sentence: what it needs from that story>}]}
`

func graphQuestion(p *prd.PRD) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n## Project\n\n%s\n\n%s\n", graphPrompt, p.Project, p.Description)
	for _, s := range p.Stories {
		if !s.Open() {
			fmt.Fprintf(&b, "\n## Story %q (%s)\n\n%s\n", s.ID, cmp.Or(s.Aside, "done"), s.Title)
		} else {
			fmt.Fprintf(&b, "\n## Story %q\n\n%s\n", s.ID, s.Text)
		}
	}
	return b.String()
}

// A proposal is the last answer, kept so that --write saves the edges that the
// user has read and does not pay for others.
type proposal struct {
	Key   string `json:"key"`
	Edges []Edge `json:"edges"`
}

func (a *Adviser) proposalKey(p *prd.PRD) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{graphQuestion(p), a.project.head, a.name, a.command})))
}

func (a *Adviser) proposalPath() string { return filepath.Join(a.project.stateDir, "graph.json") }

// LastGraph returns what Graph last proposed, if the stories, the commit and the agent are the same.
func (a *Adviser) LastGraph(p *prd.PRD) (Graph, bool) {
	if a.project.stateDir == "" {
		return Graph{}, false
	}
	var last proposal
	data, err := os.ReadFile(a.proposalPath())
	if err != nil || json.Unmarshal(data, &last) != nil || last.Key != a.proposalKey(p) {
		return Graph{}, false
	}
	g, err := newGraph(p, last.Edges)
	return g, err == nil
}

// Graph asks the agent for the dependencies that p lacks.
func (a *Adviser) Graph(ctx context.Context, p *prd.PRD) (g Graph, err error) {
	err = a.ask(ctx, "the stories' dependencies", graphQuestion(p), func(answer string) (err error) {
		var got proposal
		if err = decodeAnswer(answer, "edges", &got); err == nil {
			g, err = newGraph(p, got.Edges)
		}
		return err
	})
	if err != nil || a.project.stateDir == "" {
		return g, err
	}
	data, _ := json.Marshal(proposal{Key: a.proposalKey(p), Edges: g.Added}) // Strings always marshal.
	if err := errors.Join(os.MkdirAll(a.project.stateDir, 0o700), os.WriteFile(a.proposalPath(), data, 0o600)); err != nil {
		fmt.Fprintf(a.progress, "warning: a later --write will have to ask again: %s\n", text.Line(err.Error()))
	}
	return g, nil
}

// newGraph validates edges and adds them to those that p declares.
func newGraph(p *prd.PRD, edges []Edge) (Graph, error) {
	after := *p
	after.Declared, after.Stories = true, slices.Clone(p.Stories)
	g := Graph{PRD: &after, before: p}
	position := map[reference]int{}
	for i, s := range p.Stories {
		position[reference(s.ID)] = i
	}
	var problems []error
	for _, e := range edges {
		from, knownFrom := position[e.Story]
		to, knownTo := position[e.DependsOn]
		s, problem := &after.Stories[from], ""
		switch e.Reason = text.Head(text.Line(e.Reason), 300); {
		case !knownFrom || !knownTo:
			problem = "names a story that does not exist"
		case from == to:
			problem = "makes a story depend on itself"
		case e.Reason == "":
			problem = "has no reason"
		case s.Open() && p.Stories[to].Open() && !slices.Contains(s.DependsOn, string(e.DependsOn)):
			s.DependsOn = append(slices.Clip(s.DependsOn), string(e.DependsOn))
			g.Added = append(g.Added, e)
		}
		if problem != "" {
			problems = append(problems, fmt.Errorf("the edge from %q to %q %s", e.Story, e.DependsOn, problem))
		}
	}
	slices.SortStableFunc(g.Added, func(a, b Edge) int { return position[a.Story] - position[b.Story] })

	// The reader that a run uses is the judge of cycles.
	var skeleton document
	for _, s := range after.Stories {
		skeleton.Stories = append(skeleton.Stories, story{ID: s.ID, Title: "story", DependsOn: s.DependsOn, Passes: s.Done})
	}
	_, err := skeleton.draft()
	return g, errors.Join(append(problems, err)...)
}

// Changes reports whether Write has anything to write.
func (g Graph) Changes() bool { return len(g.Added) > 0 || !g.before.Declared }

// Write saves the edges in the PRD's file, unless its stories have changed meanwhile.
func (g Graph) Write(path string) error {
	now, err := Read(path, g.before.Tag)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(now.Stories, g.before.Stories, func(a, b prd.Story) bool {
		return a.ID == b.ID && a.Wording == b.Wording && slices.Equal(a.DependsOn, b.DependsOn)
	}) {
		return AgentError{fmt.Errorf("the stories in %s changed while the agent read them, so nothing was written; run the command again", text.Name(path))}
	}
	edges := map[string][]string{}
	for i, s := range g.PRD.Stories {
		// An empty list is what turns a PRD that runs in order into a graph.
		if s.Open() && !g.before.Declared || len(s.DependsOn) > len(g.before.Stories[i].DependsOn) {
			edges[s.ID] = append([]string{}, s.DependsOn...)
		}
	}
	return prd.SetDependencies(path, g.before.Tag, edges)
}

// Read loads and parses a PRD.
func Read(path, tag string) (*prd.PRD, error) {
	data, err := prd.Load(path)
	if err != nil {
		return nil, err
	}
	p, err := prd.ParseTag(data, tag)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", text.Name(path), err)
	}
	return p, nil
}

// Forecast is the shape of the stories that are still to do, by their declared edges and stages.
func Forecast(p *prd.PRD, jobs int) sched.Shape {
	after := map[int][]string{}
	var before []string
	for _, stage := range p.Stages(func(i int) bool { return !p.Stories[i].Done && p.Stories[i].Aside == "" }) {
		var ids []string
		for _, i := range stage {
			after[i], ids = before, append(ids, p.Stories[i].ID)
		}
		before = ids
	}
	var units []planner.Unit
	for i, s := range p.Stories {
		if s.Open() {
			units = append(units, planner.Unit{ID: s.ID, DependsOn: s.DependsOn, After: after[i], Priority: s.Priority})
		}
	}
	return sched.Forecast(units, jobs)
}
