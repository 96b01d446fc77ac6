package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/author"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

type prdNewCmd struct {
	Wish   []string `arg:"" sep:"none" name:"what" help:"What you want built."`
	Yes    bool     `short:"y" help:"Ask no questions; the agent decides what is open."`
	Output string   `short:"o" placeholder:"FILE" help:"The file to create (default: prd.json at the root)."`
	adviserFlags
}

func (c *prdNewCmd) Run(ctx context.Context, flags config.Layer) error {
	wish := strings.TrimSpace(strings.Join(c.Wish, " "))
	if wish == "" {
		return errors.New(`say what you want, as in: ralph-fanout prd new "Let users export their notes as CSV"`)
	}
	a, err := openAuthoring(ctx, flags)
	if err != nil {
		return err
	}
	path := cmp.Or(c.Output, a.fromHere("prd.json"))
	script := filepath.Join(filepath.Dir(path), "init.sh")
	if path == "-" || filepath.Clean(path) == script {
		return fmt.Errorf("the PRD cannot go to %s; name a file such as prd.json with -o", text.Name(path))
	}
	if err := author.CheckFree(path); err != nil {
		return err
	}
	if a.Empty {
		if err := author.CheckFree(script); err != nil {
			return fmt.Errorf("an empty project gets a set-up script, but %w", err)
		}
	}
	return a.withAdviser(func(adviser *author.Adviser) (err error) {
		var questions []author.Question
		if !c.Yes {
			if questions, err = adviser.Questions(ctx, wish); err != nil {
				return err
			}
			if err := author.Interview(ctx, questions, os.Stdin, os.Stderr); err != nil {
				return err
			}
		}
		draft, err := adviser.Draft(ctx, wish, questions)
		if err != nil {
			return err
		}
		return a.save(draft, path, script)
	})
}

func (a authoring) save(draft author.Draft, path, script string) error {
	err := createOrPrint(path, draft.JSON, 0o666)
	if draft.Init != "" {
		err = errors.Join(err, createOrPrint(script, []byte(draft.Init), 0o777))
	}
	if err != nil {
		return failed(err)
	}
	for _, s := range draft.PRD.Stories {
		after := ""
		if len(s.DependsOn) > 0 {
			after = " (after " + text.List(s.DependsOn) + ")"
		}
		fmt.Printf("%s %s%s\n", text.Name(s.ID), text.Line(s.Title), after)
	}
	a.describe(path, draft.PRD)
	if draft.Init == "" {
		fmt.Printf("Read it, then: %s run %s\n", a.program, shellWord(path))
		return nil
	}
	// In full, since a worktree does not hold a file that is not committed.
	full, err := filepath.Abs(script)
	if err != nil {
		return err
	}
	fmt.Printf("A model wrote %s, and it has not been run. Read both files, then: %s run %s --setup %s\n",
		text.Name(script), a.program, shellWord(path), shellWord("sh "+placeholder.Quote(full)))
	return nil
}

// createOrPrint does not lose a draft that has been paid for.
func createOrPrint(path string, content []byte, mode os.FileMode) error {
	err := author.Create(path, content, mode)
	if err != nil {
		fmt.Printf("%s", content)
		return fmt.Errorf("%w; its draft is on standard output", err)
	}
	return nil
}
