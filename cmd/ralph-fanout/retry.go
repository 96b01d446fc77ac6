package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type retryCmd struct {
	Units  []string `arg:"" optional:"" sep:"none" name:"unit" help:"An id takes that unit whatever its state, a glob the failed units that match (default: all that failed)."`
	Cause  *string  `placeholder:"NAME" help:"Only the failures of this cause, by its name in 'status --failed'. Its number works too, but can change."`
	Hint   *string  `placeholder:"TEXT" help:"Extra guidance, which these units keep until you give another."`
	Limit  *int     `placeholder:"N" help:"Only the first N of them."`
	Fresh  bool     `help:"Drop their earlier edits."`
	Landed bool     `help:"Apply --hint as a reviewer's comment to the landed units: all, or those that match."`
	config.Common
	config.Stories
	config.Iterating
	switches
}

func (c *retryCmd) Run(ctx context.Context, flags config.Layer) error {
	o := run.RetryOptions{Hint: c.Hint, Fresh: c.Fresh, Landed: c.Landed}
	switch {
	case c.Landed && (c.Hint == nil || text.Line(*c.Hint) == ""):
		return errors.New("--landed applies a reviewer's comment; give it with --hint TEXT")
	case c.Landed && c.Cause != nil:
		return errors.New("--cause picks failed units and --landed landed ones; give one of them")
	}
	if c.Cause != nil {
		o.Cause = strings.ToLower(strings.TrimSpace(*c.Cause))
		if n, err := strconv.Atoi(o.Cause); o.Cause == "" || err == nil && n < 1 {
			return errors.New("--cause takes a cause's name, or its number from 1; `ralph-fanout status --failed` lists the causes")
		}
	}
	if c.Limit != nil {
		if o.Limit = *c.Limit; o.Limit < 1 {
			return errors.New("--limit must be at least 1; leave it out to retry them all")
		}
	}
	// As a setting it would be migrate's --limit, which cuts the plan and is kept.
	delete(flags.Values, "limit")
	if !c.DryRun {
		r, taken, err := manage.RetryLive(ctx, manageOptions(flags), c.Units, o)
		if err == nil && r != nil && len(taken) > 0 {
			fmt.Printf("The live run is retrying %s. To follow it: %s\n", text.List(taken), view.Command(r, "status"))
		}
		if err != nil || r != nil {
			return err
		}
	}
	return c.drive(ctx, run.Options{Command: sched.Retry, Units: c.Units, Retry: o, Request: setup.Request{Flags: flags}})
}
