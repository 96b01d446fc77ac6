package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const draftPrompt = `Write a PRD for the request below. Read the repository as far as you need, so that the stories name its real files and follow its conventions. Change nothing, and ask nothing: decide what is open, and say what you decided in the description.

Each story goes to a fresh agent, which sees only that story, the project's description and the repository. Stories run in parallel unless one depends on another.

- Keep each story small: one change that a few sentences describe, a handful of files, at most seven criteria. Split anything larger.
- Each criterion must be checkable by a command, a test or a look at a named file. "Works well" is not; "` + "`GET /health`" + ` returns 200" is.
- The project's checks must pass after each story, so a story brings its own tests.
- "dependsOn" lists the stories whose work it uses. Keep chains short, and make no cycle.
%s
End your answer with one JSON object of this form:

{"project": <a short name for this feature>, "description": <the goal, decisions, and what is out of scope>,%s
 "userStories": [{"id": <"US-001" and so on>, "title": <text>, "description": <text>, "acceptanceCriteria": [<text>], "dependsOn": [<id>]}]}

## Request

%s
`

const emptyProjectRules = `- The project is empty. The first story creates its manifest, a .gitignore and a test command with one passing test, and every other story depends on it, directly or not.
- Also write init.sh, a POSIX shell script that prepares a fresh checkout from its root: it checks for the tools and installs the dependencies. It runs many times, the first before any file exists, and must succeed then too. It must end by itself, so it starts no server. It creates no source file, needs no sudo and asks nothing.
`

// drafted is the part of a PRD that a model may write. Gates are not in it:
// they are commands that we would run unread.
type drafted struct {
	Project     string `json:"project"`
	Description string `json:"description"`
	Init        string `json:"initScript"`
	Stories     []struct {
		ID          reference   `json:"id"`
		Title       string      `json:"title"`
		Description string      `json:"description"`
		Criteria    []string    `json:"acceptanceCriteria"`
		DependsOn   []reference `json:"dependsOn"`
	} `json:"userStories"`
}

// Draft asks the agent for a PRD, and for an empty project a set-up script.
func (a *Adviser) Draft(ctx context.Context, wish string, questions []Question) (draft Draft, err error) {
	rules, field := "", ""
	if a.project.Empty {
		rules, field = emptyProjectRules, "\n \"initScript\": <the text of init.sh>,"
	}
	question := fmt.Sprintf(draftPrompt, rules, field, wish)
	if len(questions) > 0 {
		question += "\n## The user's answers\n"
	}
	for _, q := range questions {
		question += fmt.Sprintf("\nQ: %s\nA: %s\n", q.Text, cmp.Or(q.Answer, "(left to you)"))
	}
	err = a.ask(ctx, "the stories", question, func(answer string) (err error) {
		var got drafted
		if err = decodeAnswer(answer, "userStories", &got); err == nil {
			draft, err = got.validate(a.project.Empty)
		}
		return err
	})
	return draft, err
}

func (d drafted) validate(needsInit bool) (Draft, error) {
	var problems []error
	doc := document{Project: text.Line(d.Project), Description: text.Clean(d.Description)}
	if doc.Project == "" || len(d.Stories) == 0 {
		return Draft{}, errors.New(`"project" and "userStories" must not be empty`)
	}
	for i, from := range d.Stories {
		s := story{ID: text.Line(string(from.ID)), Title: text.Line(from.Title), Description: text.Clean(from.Description), DependsOn: []string{}, Priority: i + 1}
		for _, criterion := range from.Criteria {
			if criterion = strings.TrimSpace(text.Clean(criterion)); criterion != "" {
				s.Criteria = append(s.Criteria, criterion)
			}
		}
		for _, id := range from.DependsOn {
			s.DependsOn = append(s.DependsOn, text.Line(string(id)))
		}
		if s.ID == "" || s.Title == "" || len(s.Criteria) == 0 {
			problems = append(problems, fmt.Errorf("story %d needs an id, a title and at least one acceptance criterion", i+1))
		}
		doc.Stories = append(doc.Stories, s)
	}
	draft, err := doc.draft()
	problems = append(problems, err)
	if needsInit {
		draft.Init, err = initScript(d.Init)
		problems = append(problems, err)
	}
	return draft, errors.Join(problems...)
}

// initScript cleans the script, so that what the user reads is what will run.
func initScript(script string) (string, error) {
	script = strings.TrimSpace(text.Clean(script))
	if script == "" {
		return "", errors.New(`the project is empty, so "initScript" must hold the text of init.sh`)
	}
	if !strings.HasPrefix(script, "#!") {
		script = "#!/bin/sh\n" + script
	}
	if _, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "init.sh"); err != nil {
		return "", fmt.Errorf(`"initScript" is not a POSIX shell script: %w`, err)
	}
	return script + "\n", nil
}
