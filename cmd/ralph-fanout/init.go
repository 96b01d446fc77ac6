package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/recipe"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type initCmd struct {
	Recipe   string `placeholder:"NAME" xor:"what" help:"Start from a recipe: a prompt, a file filter and a check."`
	List     bool   `xor:"what" help:"List the recipes."`
	Language string `placeholder:"TAG" help:"The language for translate-docs, such as ja or pt-BR."`
}

func (c *initCmd) Run(ctx context.Context) error {
	if c.List {
		for _, r := range recipe.All {
			fmt.Printf("%-16s%s\n", r.Name, r.Summary)
		}
		fmt.Println("\nStart one with: ralph-fanout init --recipe NAME")
		return nil
	}
	repo, _, err := setup.Here(ctx)
	if err != nil {
		return err
	}
	defer repo.Close()
	if repo.Bare {
		return errors.New("this is a bare repository; change to one of its worktrees")
	}
	list, absent := prd.Find(repo.Root, repo.Prefix)
	result, err := recipe.Write(recipe.Options{Root: repo.Root, Dir: repo.Prefix, Name: c.Recipe, Language: c.Language, HasPRD: absent == nil})
	where := ""
	if repo.Prefix != "" {
		where = " in " + text.Name(repo.Root)
	}
	for _, name := range result.Wrote {
		fmt.Printf("Wrote %s%s\n", name, where)
	}
	for _, name := range result.Kept {
		fmt.Printf("Kept %s%s, which exists\n", name, where)
	}
	if err != nil {
		return err
	}

	switch {
	case result.Table != "":
		fmt.Printf("\nPut this at the end of %s, in place of any [migrate] table:\n\n%s\nThen:\n", config.FileName, result.Table)
	case c.Recipe != "":
		fmt.Println("\nRead the prompt and the settings, and add what is special about your project. Then:")
	case absent == nil:
		fmt.Printf(`
Next, for the stories of %[1]s:
  %[2]s doctor         # checks the PRD, the agent and the gates; spends nothing
  %[2]s run --dry-run  # shows the order
  %[2]s run

To make one change to many files instead, describe it in PROMPT.md, and run:
  %[2]s migrate %[3]s
`, text.Name(strings.TrimPrefix(list, repo.Root+"/")), view.Program(), placeholder.Quote(result.Pattern))
		return nil
	case result.Blank:
		fmt.Println("\nDescribe the change in PROMPT.md, or see `ralph-fanout init --list` for a ready one. Then, with a pattern for your files:")
	default:
		fmt.Println("\nNext, with a pattern for your files:")
	}
	pattern := ""
	if c.Recipe == "" {
		pattern = " " + placeholder.Quote(result.Pattern)
	}
	fmt.Printf(`  %[2]s doctor%[1]s             # checks the agent and the gates; spends nothing
  %[2]s migrate%[1]s --dry-run  # lists the units
  %[2]s migrate%[1]s
`, pattern, view.Program())
	if c.Recipe == "" {
		fmt.Printf(`
To build a feature story by story instead:
  %[1]s prd new "what you want"  # drafts prd.json
  %[1]s run                      # or name a task list that you have
`, view.Program())
	}
	return nil
}
