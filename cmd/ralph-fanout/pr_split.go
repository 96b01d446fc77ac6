package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/ship"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/forge"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type splitFlags struct {
	Split    string `enum:",owner,dir" default:"" placeholder:"owner|dir" help:"Open one request per shard, by CODEOWNERS or by folder. A later pr keeps to it."`
	MaxFiles *int   `placeholder:"N" help:"The most files in a new shard (default: 100)."`
	MaxOpen  *int   `placeholder:"N" help:"The most requests that are open at once (default: 10)."`
	JSON     bool   `name:"json" help:"Print the shards as JSON."`
}

// options joins the flags with those that a split run has kept, in both directions.
func (c *prCmd) options(w *workspace, r *state.Run, flags config.Layer) (ship.Options, error) {
	s, err := w.store.ReadSplit(r.ID)
	o := ship.Options{Repo: w.Repo, Store: w.store, Run: r, Split: &s, Warn: term.Warn, Note: func(message string) { fmt.Fprintln(os.Stderr, message) },
		Typed: forge.Request{Draft: c.Draft, Retitle: c.Title != "", Rebase: c.Base != ""}, Flags: config.Layer{Origin: config.Flag}}
	// --base and --remote mean something else to a run.
	o.Flags.Values = config.Values{"branch": {r.Branch}}
	if file := flags.Values["config"]; len(file) > 0 {
		o.Flags.Values["config"] = file
	}
	before := s
	s.By, s.MaxFiles, s.MaxOpen = cmp.Or(c.Split, s.By), *cmp.Or(c.MaxFiles, new(cmp.Or(s.MaxFiles, 100))), *cmp.Or(c.MaxOpen, new(cmp.Or(s.MaxOpen, 10)))
	switch {
	case err != nil:
		return o, err
	case s.By == "" && (c.MaxFiles != nil || c.MaxOpen != nil || c.JSON):
		return o, errors.New("--max-files, --max-open and --json are about shards; add --split owner or --split dir")
	case s.By != "" && c.WithPRD != nil && *c.WithPRD:
		return o, errors.New("--with-prd is for a single request, since shards merge in any order; commit the PRD yourself once they have")
	case s.MaxFiles < 1 || s.MaxOpen < 1:
		return o, errors.New("--max-files and --max-open must be 1 or more")
	}
	if o.Regroup = s.Made > 0 && (s.By != before.By || s.MaxFiles != before.MaxFiles); o.Regroup {
		o.Note("The shards that have a request stay as they are, and the rest are divided again.")
	}
	c.Remote, c.Into, c.Base = cmp.Or(c.Remote, s.Remote), cmp.Or(c.Into, s.Into), cmp.Or(c.Base, s.Base)
	c.Forge = cmp.Or(c.Forge, s.Forge)
	s.Forge, s.Title, s.Draft = c.Forge, cmp.Or(c.Title, s.Title), c.Draft || s.Draft
	return o, nil
}

func (c *prCmd) runSplit(ctx context.Context, o ship.Options) (err error) {
	stuck := false
	if c.DryRun {
		err = ship.Plan(ctx, o)
	} else {
		stuck, err = ship.Publish(ctx, o)
	}
	if err != nil {
		return err
	}
	switch shards := view.ShardsOf(*o.Split); {
	case c.JSON:
		err = printJSON(struct {
			Shards []view.ShardStatus `json:"shards"`
		}{append([]view.ShardStatus{}, shards...)})
	case len(shards) == 0:
		o.Note(fmt.Sprintf("%s has no change that is still to be proposed.", o.Run.Branch))
	case c.DryRun:
		fmt.Printf("Would gate each shard, push it to %s, and keep up to %d open into %s of %s.\n", o.Head.Name, o.Split.MaxOpen, text.Name(o.Split.Base), o.Into.Name)
		for _, s := range shards {
			fmt.Println(strings.TrimSpace(fmt.Sprintf("%-7s %s (%s; %s) %s", s.State, text.Name(s.Branch), s.Name, text.Count(len(s.Units), "unit"), s.Reason)))
		}
	default:
		term.Shards(os.Stdout, o.Run, shards)
	}
	if stuck && err == nil {
		return exitFailed
	}
	return err
}
