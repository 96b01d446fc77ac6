package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/author"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type prdCmd struct {
	Check   prdCheckCmd   `cmd:"" help:"Find a PRD's errors, and stories that are likely to fail."`
	Graph   prdGraphCmd   `cmd:"" help:"Have the agent propose the stories' dependencies."`
	New     prdNewCmd     `cmd:"" help:"Have the agent draft a PRD."`
	Convert prdConvertCmd `cmd:"" help:"Turn a Markdown PRD into prd.json, without a model."`
}

// adviserFlags are the settings of config.Common that matter to an agent that
// only reads. Their values arrive through the flags' layer.
type adviserFlags struct {
	Agent       string        `group:"Agent" aliases:"tool" placeholder:"NAME" help:"The coding agent (default: the first on PATH)."`
	AgentCmd    string        `group:"Agent" placeholder:"CMD" help:"Any shell command as the agent. It gets the prompt on standard input and prints its answer."`
	ModelCmd    string        `group:"Agent" placeholder:"CMD" help:"Any other coding agent's CLI; here the same as --agent-cmd."`
	Model       string        `group:"Agent" placeholder:"NAME" help:"The model."`
	AgentArg    []string      `group:"Agent" sep:"none" placeholder:"ARG" help:"An argument for the agent's CLI. Repeatable."`
	Attempts    int           `group:"Agent" placeholder:"N" help:"Attempts at a valid answer (default: 3)."`
	Timeout     time.Duration `group:"Agent" placeholder:"TIME" help:"Time limit of each agent process (default: 20m)."`
	WorktreeDir string        `group:"Agent" placeholder:"DIR" help:"Where worktrees live (default: your cache folder)."`
}

// authoring is the project around the current folder, which may be no repository, and its settings.
type authoring struct {
	author.Project
	settings config.Resolved
	// program begins the commands that are printed.
	program string
}

func openAuthoring(ctx context.Context, flags config.Layer) (authoring, error) {
	found, err := author.OpenProject(ctx, ".")
	if err != nil {
		return authoring{}, err
	}
	settings, err := config.Load(found.Root, flags)
	return authoring{found, settings, program(flags)}, err
}

// readPRD reads the PRD at path, or else the one that a run would find.
func (a authoring) readPRD(path, tag string) (_ string, p *prd.PRD, err error) {
	if path == "" {
		if path, err = prd.Find(a.Root, a.Prefix); err != nil {
			return "", nil, err
		}
		path = a.fromHere(path)
	}
	p, err = author.Read(path, tag)
	return path, p, err
}

// fromHere turns a path from the root into one that the user can type.
func (a authoring) fromHere(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.Root, path)
	}
	// Where any step fails, the full path will do.
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	if relative, err := filepath.Rel(here, path); err == nil {
		return relative
	}
	return path
}

// withAdviser calls use with the agent, and reports its cost whatever comes of it.
func (a authoring) withAdviser(use func(*author.Adviser) error) error {
	adviser, err := author.NewAdviser(a.Project, a.settings, os.Stderr)
	if err != nil {
		return err
	}
	defer adviser.Close()
	err = use(adviser)
	if adviser.CostUSD != nil && adviser.Incomplete {
		fmt.Fprintf(os.Stderr, "The agent cost %s (%s).\n", view.Dollars(*adviser.CostUSD), view.Incomplete)
	} else if adviser.CostUSD != nil {
		fmt.Fprintf(os.Stderr, "The agent cost %s.\n", view.Dollars(*adviser.CostUSD))
	}
	if _, ok := errors.AsType[author.AgentError](err); ok {
		return failed(err)
	}
	return err
}

// failed reports an error that came after an agent was started, and so is no exit 2.
func failed(err error) error {
	fmt.Fprintln(os.Stderr, "ralph-fanout:", text.Clean(err.Error()))
	return exitFailed
}

// describe prints what a run would make of a PRD.
func (a authoring) describe(path string, p *prd.PRD) {
	shape := author.Forecast(p, a.settings.Jobs)
	fmt.Printf("%s: %s, %d to do, no errors\n", text.Name(path), text.Count(len(p.Stories), "story"), shape.Units)
	if len(p.OtherTags) > 0 {
		fmt.Printf("That is the tag %s; for %s, pass --tag.\n", text.Name(p.Tag), text.List(p.OtherTags))
	}
	if shape.Units > 1 && p.Declared {
		a.printShape(p)
	} else if shape.Units > 1 && p.Checklist {
		fmt.Println("The list does not say what is parallel, so its tasks run one at a time. Mark those that can run together [P].")
	} else if shape.Units > 1 {
		fmt.Printf("No story declares a dependency, so they run one at a time. To find what can run together: %s prd graph %s\n", a.program, shellWord(path))
	}
	for _, advice := range p.Advice() {
		fmt.Println("advice:", text.Line(advice))
	}
}

func (a authoring) printShape(p *prd.PRD) {
	shape := author.Forecast(p, a.settings.Jobs)
	fmt.Printf("Longest chain: %s (%s)\n", text.Head(text.Line(strings.Join(shape.Chain, " → ")), 400), text.Count(len(shape.Chain), "story"))
	fmt.Printf("Speed-up: %.1fx with -j %d, if the stories take equally long\n", shape.SpeedUp, a.settings.Jobs)
}

func shellWord(s string) string { return text.Clean(placeholder.Quote(s)) }
