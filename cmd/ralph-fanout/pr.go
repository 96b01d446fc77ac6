package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/forge"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type prCmd struct {
	whichRun
	Remote string `placeholder:"NAME" help:"The remote to push to (default: where git would push the branch)."`
	Into   string `placeholder:"NAME" help:"The remote that gets the request, when you push to a fork."`
	Base   string `placeholder:"BRANCH" help:"The branch to merge into (default: the one that the run began on)."`
	Title  string `placeholder:"TEXT" help:"The request's title (default: from the task)."`
	Forge  string `enum:",gh,glab" default:"" placeholder:"gh|glab" help:"The program to use (default: by the remote's host)."`
	Draft  bool   `help:"Make the request a draft."`
	DryRun bool   `help:"Show the request. Push and open nothing."`
}

func (c *prCmd) Run(ctx context.Context, flags config.Layer) error {
	w, r, err := openRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	if tip, err := w.Tip(ctx, r.Branch); err != nil {
		return err
	} else if tip == "" || tip == r.Base {
		return fmt.Errorf("nothing has landed on %s, so there is nothing to propose; see `%s`", r.Branch, view.Command(r, "status"))
	}
	head, err := forge.FindRemote(ctx, w.Repo, c.Remote, r.Branch)
	if err != nil {
		return err
	}
	into, err := forge.FindRemote(ctx, w.Repo, cmp.Or(c.Into, head.Name), r.Branch)
	if err != nil {
		return err
	}
	base, err := c.base(ctx, w, r, into.Name)
	if err != nil {
		return err
	}
	if base == r.Branch && head.Name == into.Name {
		return fmt.Errorf("the run landed on %s, the branch to merge into; push it yourself, or name another with --base", base)
	}
	if r.State != state.Finished {
		term.Warn(fmt.Sprintf("the run is %s; run `%s` again once more has landed", r.State, view.Command(r, "pr")))
	}

	f, o := forge.Choose(c.Forge, into.Project), w.reportOptions()
	o.Limit = f.Limit
	request := forge.Request{Head: head.Project, Into: into.Project, Branch: r.Branch, Base: base, Draft: c.Draft,
		Title: cmp.Or(c.Title, view.Title(r, o)), Body: view.Report(r, o), Retitle: c.Title != "", Rebase: c.Base != ""}
	if err := f.Check(); err != nil && !c.DryRun {
		return err
	} else if err != nil {
		term.Warn(err.Error())
	}
	if c.DryRun {
		kind := "request"
		if c.Draft {
			kind = "draft request"
		}
		fmt.Printf("Would push %s to %s, and have %s open or update a %s into %s of %s.\nTitle: %s\n\n%s",
			r.Branch, head.Name, f.Program, kind, text.Name(base), into.Name, text.Line(request.Title), request.Body)
		return nil
	}
	return ship(ctx, w, f, head.Name, request)
}

func (c *prCmd) base(ctx context.Context, w *workspace, r *state.Run, remote string) (string, error) {
	if c.Base != "" {
		return c.Base, nil
	}
	base, held, err := forge.FindBase(ctx, w.Repo, remote, r.Branch, r.Base)
	if err == nil && !held {
		term.Warn(fmt.Sprintf("the run began on %.10s, which %s/%s lacked when last fetched, so the request may hold earlier commits too; --base names another branch", r.Base, remote, base))
	}
	return base, err
}

func ship(ctx context.Context, w *workspace, f forge.Forge, remote string, request forge.Request) error {
	if err := w.Push(ctx, remote, request.Branch, os.Stderr); errors.Is(err, git.ErrDiverged) {
		return fmt.Errorf("%s on %s has commits that yours lacks, and we never push by force; bring them in with `git pull --rebase %s %s` on that branch, then repeat this command",
			request.Branch, remote, placeholder.Quote(remote), placeholder.Quote(request.Branch))
	} else if err != nil {
		return fmt.Errorf("%s was not pushed to %s (%w); put right what git says above, then repeat this command", request.Branch, remote, err)
	}
	url, updated, err := f.Publish(ctx, w.Root, request)
	if err != nil {
		return fmt.Errorf("%s is pushed, but %w\nOnce that is put right, repeat this command", request.Branch, err)
	}
	did := "opened a"
	if updated {
		did = "updated its"
	}
	fmt.Fprintf(os.Stderr, "Pushed %s to %s, and %s request.\n", request.Branch, remote, did)
	fmt.Println(url)
	return nil
}
