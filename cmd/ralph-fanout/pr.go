package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/ship"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/forge"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type prCmd struct {
	whichRun
	Remote  string `placeholder:"NAME" help:"The remote to push to (default: where git would push the branch)."`
	Into    string `placeholder:"NAME" help:"The remote that gets the request, when you push to a fork."`
	Base    string `placeholder:"BRANCH" help:"The branch to merge into (default: the one that the run began on)."`
	Title   string `placeholder:"TEXT" help:"The request's title (default: from the task)."`
	Forge   string `enum:",gh,glab" default:"" placeholder:"gh|glab" help:"The program to use (default: by the remote's host)."`
	Draft   bool   `help:"Make the request a draft."`
	WithPRD *bool  `name:"with-prd" negatable:"" help:"Push a last commit that marks the landed stories in the branch's PRD. A later pr keeps to it."`
	DryRun  bool   `help:"Show the request. Push and open nothing."`
	splitFlags
}

func (c *prCmd) Run(ctx context.Context, flags config.Layer) error {
	w, r, err := openRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := r.CheckSynced(); err != nil {
		return err
	}
	if !c.DryRun {
		unlock, err := w.store.LockRequests(r.ID)
		if err != nil {
			return err
		}
		defer unlock() //nolint:errcheck // the process is ending
	}
	split, err := c.options(w, r, flags)
	if err != nil {
		return err
	}
	if split.Tip, err = w.Tip(ctx, r.Branch); err != nil {
		return err
	} else if bare := split.Tip == r.Base && split.Split.Made == 0; bare && slices.ContainsFunc(r.Units, func(u *state.Unit) bool { return u.Merged }) {
		fmt.Fprintf(os.Stderr, "All that has landed on %s is merged, so there is nothing to propose.\n", r.Branch)
		return nil
	} else if bare || split.Tip == "" {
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
	if behind := setup.Behind(ctx, w.Repo, r).Line(r); behind != "" {
		term.Warn(behind)
	}
	if r.State != state.Finished {
		term.Warn(fmt.Sprintf("the run is %s; run `%s` again once more has landed", r.State, view.Command(r, "pr")))
	}

	f, o := forge.Choose(c.Forge, into.Project), w.reportOptions()
	o.Limit = f.Limit
	request := forge.Request{Branch: r.Branch, Base: base, Draft: c.Draft,
		Title: cmp.Or(c.Title, view.Title(r, o)), Body: view.Report(r, o), Retitle: c.Title != "", Rebase: c.Base != ""}
	if err := f.Check(); err != nil && !c.DryRun {
		return err
	} else if err != nil {
		term.Warn(err.Error())
	}
	if split.Split.By != "" {
		split.Forge, split.Head, split.Into, split.Report = f, head, into, o
		split.Split.Remote, split.Split.Into, split.Split.Base = head.Name, into.Name, base
		return c.runSplit(ctx, split)
	}
	pushed, err := c.withMarks(ctx, split)
	if err != nil {
		return err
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
	return shipWhole(ctx, split, pushed, f.Client(w.Root, head.Project, into.Project, term.Warn), head.Name, request)
}

func (c *prCmd) base(ctx context.Context, w *workspace, r *state.Run, remote string) (string, error) {
	if c.Base != "" {
		return c.Base, nil
	}
	trunk := strings.TrimPrefix(git.BranchName(r.Trunk), remote+"/")
	// A branch that the remote lacks is no error here.
	if held, _ := w.IsAncestor(ctx, r.Base, "refs/remotes/"+remote+"/"+trunk); held {
		return trunk, nil
	}
	base, held, err := forge.FindBase(ctx, w.Repo, remote, r.Branch, r.Base)
	if err == nil && !held {
		term.Warn(fmt.Sprintf("the run began on %.10s, which %s/%s lacked when last fetched, so the request may hold earlier commits too; --base names another branch", r.Base, remote, base))
	}
	return base, err
}

// shipWhole pushes tip, which is the branch's or adds the PRD's marks to that, and publishes the request.
func shipWhole(ctx context.Context, o ship.Options, tip string, client *forge.Client, remote string, request forge.Request) error {
	r := o.Run
	// Asked first, so that nothing is pushed without a login or to a request that is done with.
	found, err := client.Find(ctx, r.Branch)
	switch {
	case err != nil:
		return err
	case found.State == forge.Merged && (found.Head == tip || found.Head == o.Tip):
		fmt.Fprintf(os.Stderr, "The request is merged, and nothing has landed on %s since.\n", r.Branch)
		fmt.Println(found.URL)
		return nil
	case found.State == forge.Closed:
		term.Warn(fmt.Sprintf("%s was closed and stays so; this is a new request", found.URL))
	}
	pusher := forge.NewPusher(o.Repo, r.ID, remote, os.Stderr)
	if err := pusher.Adopt(ctx, r.Branch); err != nil {
		return err
	}
	if err := pusher.Push(ctx, r.Branch, tip); errors.Is(err, forge.ErrForeign) {
		return fmt.Errorf("%w, so it is left as it is. To keep that commit, run `git fetch %[2]s`, cherry-pick it onto %[3]s, and run `git push --force-with-lease %[2]s %[3]s`; then repeat this command",
			err, placeholder.Quote(remote), placeholder.Quote(r.Branch))
	} else if err != nil {
		return err
	}
	did := "opened a"
	if found.State == forge.Open {
		did = "updated its"
	}
	if found, err = client.Publish(ctx, request, found); errors.Is(err, forge.ErrRateLimited) {
		return fmt.Errorf("%s is pushed, but %w", r.Branch, err)
	} else if err != nil {
		return fmt.Errorf("%s is pushed, but %w\nOnce that is put right, repeat this command", r.Branch, err)
	}
	fmt.Fprintf(os.Stderr, "Pushed %s to %s, and %s request.\n", r.Branch, remote, did)
	fmt.Println(found.URL)
	return nil
}
