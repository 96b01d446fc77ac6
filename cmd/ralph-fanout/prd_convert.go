package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/author"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
)

type prdConvertCmd struct {
	File   string `arg:"" help:"The Markdown PRD."`
	Output string `short:"o" placeholder:"FILE" help:"The file to create (default: prd.json at the root); - is standard output."`
}

func (c *prdConvertCmd) Run(ctx context.Context, flags config.Layer) error {
	a, err := openAuthoring(ctx, flags)
	if err != nil {
		return err
	}
	markdown, err := prd.Load(c.File)
	if err != nil {
		return err
	}
	draft, err := author.Convert(markdown, strings.TrimSuffix(filepath.Base(c.File), filepath.Ext(c.File)))
	if err != nil {
		return fmt.Errorf("%s: %w", text.Name(c.File), err)
	}
	for _, note := range draft.Notes {
		term.Warn(note)
	}
	if c.Output == "-" {
		_, err := os.Stdout.Write(draft.JSON)
		return err
	}
	path := cmp.Or(c.Output, a.fromHere("prd.json"))
	if err := author.CheckFree(path); err != nil {
		return err
	}
	if err := author.Create(path, draft.JSON, 0o666); err != nil {
		return err
	}
	a.describe(path, draft.PRD)
	for _, command := range draft.PRD.Gates {
		fmt.Println("Gate:", text.Line(command))
	}
	fmt.Printf("Read it, then: %s run %s\n", program(flags), shellWord(path))
	return nil
}
