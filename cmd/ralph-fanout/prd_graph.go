package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/author"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

type prdGraphCmd struct {
	PRD   string `arg:"" optional:"" name:"prd" help:"The PRD (default: the one that run finds)."`
	Tag   string `placeholder:"NAME" help:"The tag of a Task Master file (default: master, or the only one)."`
	Write bool   `help:"Save the edges in the PRD: those last shown, if nothing has changed since."`
	Jobs  int    `short:"j" placeholder:"N" help:"Attempts at once, for the speed-up (default: 4)."`
	adviserFlags
}

func (c *prdGraphCmd) Run(ctx context.Context, flags config.Layer) error {
	a, err := openAuthoring(ctx, flags)
	if err != nil {
		return err
	}
	path, p, err := a.readPRD(c.PRD, c.Tag)
	if err != nil {
		return err
	}
	if p.Checklist {
		return fmt.Errorf("%s: %w", text.Name(path), prd.ErrChecklistEdges)
	}
	if left := author.Forecast(p, 1).Units; left < 2 {
		fmt.Printf("%s has %s to do, so there is nothing to order.\n", text.Name(path), text.Count(left, "story"))
		return nil
	}
	return a.withAdviser(func(adviser *author.Adviser) (err error) {
		graph, shown := adviser.LastGraph(p)
		if c.Write && shown {
			fmt.Fprintln(os.Stderr, "Nothing has changed since the agent's last answer, so it is not asked again.")
		} else if graph, err = adviser.Graph(ctx, p); err != nil {
			return err
		}
		for _, e := range graph.Added {
			fmt.Printf("%s depends on %s: %s\n", text.Name(string(e.Story)), text.Name(string(e.DependsOn)), e.Reason)
		}
		fmt.Printf("%s.\n", text.Count(len(graph.Added), "new edge"))
		a.printShape(graph.PRD)
		switch {
		case !graph.Changes():
			fmt.Printf("%s needs no change.\n", text.Name(path))
		case !c.Write:
			fmt.Println("Nothing was written. To save these edges, repeat the command with --write.")
		default:
			if err := graph.Write(path); err != nil {
				return failed(err)
			}
			fmt.Printf("Wrote the dependencies to %s.\n", text.Name(path))
		}
		return nil
	})
}
