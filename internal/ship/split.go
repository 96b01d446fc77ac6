// Package ship proposes a run in several requests, each of which is gated and merges by itself.
package ship

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/forge"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/owners"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/shard"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// Options describe one `pr` of a split run.
type Options struct {
	Repo  *git.Repo
	Store state.Store
	Run   *state.Run
	// Tip is that of the run's branch, which a live run may have moved since.
	Tip string
	// Flags find the run and its settings.
	Flags config.Layer
	// Split is the stored one with this command's flags. Regroup says that they divide it otherwise.
	Split   *state.Split
	Regroup bool
	// Typed says what to change in the open requests too: Draft, Retitle and Rebase.
	Typed forge.Request

	Forge      forge.Forge
	Head, Into forge.Remote
	Report     view.ReportOptions
	Note, Warn func(message string)
}

type splitter struct {
	Options
	gater
	target setup.Target
	pool   *worktree.Pool
	client *forge.Client
	pusher *forge.Pusher

	// base is the tip of the branch to merge into.
	base     string
	changes  []shard.Change
	assigner shard.Assigner
	found    map[*state.Shard]forge.Found
	// red are the shards that failed their gates, and stuck those that only the user can help.
	red, stuck map[*state.Shard]bool
}

// Plan assigns the run's changes to o.Split from what was last fetched. It asks no server and stores nothing.
func Plan(ctx context.Context, o Options) error {
	p := &splitter{Options: o}
	p.base, _ = p.Repo.Resolve(ctx, "refs/remotes/"+o.Into.Name+"/"+o.Split.Base) // "" if it was never fetched
	if own, err := p.Repo.Resolve(ctx, p.baseRef()); err == nil {
		if newer, _ := p.Repo.IsAncestor(ctx, p.base, own); newer || p.base == "" {
			p.base = own
		}
	}
	if p.base == "" {
		return fmt.Errorf("%s/%s has not been fetched; run `git fetch %s`, or name another branch with --base", o.Into.Name, text.Name(o.Split.Base), placeholder.Quote(o.Into.Name))
	}
	if err := p.assign(ctx); err != nil {
		return err
	}
	blockers := shard.Blockers(p.Split.Shards, p.changes)
	for s, blocker := range blockers {
		s.Reason = waitsFor(s, blocker)
	}
	return nil
}

// Publish brings the requests in line with the run. stuck says that some shard needs the user. The caller holds the requests' lock.
func Publish(ctx context.Context, o Options) (stuck bool, err error) {
	p := &splitter{Options: o, client: o.Forge.Client(o.Repo.Root, o.Head.Project, o.Into.Project, o.Warn), pusher: forge.NewPusher(o.Repo, o.Run.ID, o.Head.Name, os.Stderr),
		found: map[*state.Shard]forge.Found{}, red: map[*state.Shard]bool{}, stuck: map[*state.Shard]bool{}}
	defer p.close()
	// The base is fetched after the requests are read, so that it has all that we take for merged.
	for _, step := range []func(context.Context) error{p.open, p.Repo.CheckIdentity, p.observe, p.fetch, p.assign, p.advanceAll} {
		if err := step(ctx); err != nil {
			return false, err
		}
	}
	return slices.ContainsFunc(p.Split.Shards, func(s *state.Shard) bool { return p.stuck[s] || p.red[s] && !p.othersOpen(s) }), nil
}

// open finds the run's settings and its worktrees.
func (p *splitter) open(ctx context.Context) error {
	target, err := setup.Identify(ctx, setup.Request{Flags: p.Flags})
	if err != nil {
		return err
	}
	p.target = target
	p.pool, err = worktree.Open(ctx, p.target.PoolOptions())
	return err
}

func (p *splitter) close() {
	if p.local != nil {
		p.local.Close()
	}
	if p.pool != nil {
		p.pool.Close()
	}
	if p.target.Repo != nil {
		p.target.Repo.Close()
	}
}

func (p *splitter) refs() string { return git.RefPrefix + p.Run.ID + "/shards/" }

func (p *splitter) baseRef() string { return p.refs() + "base-" + text.Hash(p.Into.Name, p.Split.Base) }

func (p *splitter) save() error { return p.Store.WriteSplit(p.Run.ID, *p.Split) }

func (p *splitter) countOpen() (n int) {
	for _, s := range p.Split.Shards {
		if s.State == state.ShardOpen {
			n++
		}
	}
	return n
}

func (p *splitter) othersOpen(than *state.Shard) bool {
	return slices.ContainsFunc(p.Split.Shards, func(s *state.Shard) bool { return s != than && s.State == state.ShardOpen })
}

// observe asks the forge about the shards that may have a request. A closed one may have been reopened.
func (p *splitter) observe(ctx context.Context) error {
	if p.Split.Made == 0 {
		if whole, err := p.client.Find(ctx, p.Run.Branch); err != nil {
			return err
		} else if whole.State == forge.Open {
			p.Warn(fmt.Sprintf("%s proposes the whole run, and is no longer updated; close it", whole.URL))
		}
	}
	for _, s := range p.Split.Shards {
		if s.State == state.ShardMerged || s.Pushed.Commit == "" && (s.Trial.Commit == "" || s.Trial.Failure != "") {
			continue
		}
		found, err := p.client.Find(ctx, s.Branch)
		if err != nil {
			return err
		}
		if found.State == forge.None && s.State != state.ShardWaiting {
			return fmt.Errorf("%s has no request from %s, though we opened %s; check --remote and --into", p.Into.Name, s.Branch, s.URL)
		}
		if found.Head == s.Trial.Commit { // we may have been killed after the push
			s.Pushed = s.Trial.ShardVersion
		}
		if p.found[s] = found; found.State != forge.None {
			s.State, s.URL, s.Reason = state.ShardState(found.State), found.URL, ""
		}
		if s.State == state.ShardMerged {
			// What has landed since the push goes into a new shard.
			s.Units, s.Changes = s.Pushed.Units, s.Pushed.Changes
		}
	}
	return nil
}

func (p *splitter) fetch(ctx context.Context) (err error) {
	if err := p.Repo.FetchInto(ctx, p.Into.Name, p.Split.Base, p.baseRef(), os.Stderr); err != nil {
		return fmt.Errorf("cannot fetch %s from %s (%w); put right what git says above, or name another branch with --base", text.Name(p.Split.Base), p.Into.Name, err)
	}
	p.base, err = p.Repo.Resolve(ctx, p.baseRef())
	return err
}

func (p *splitter) assign(ctx context.Context) error {
	file, err := owners.Load(ctx, p.Repo, p.base, p.Forge.Program == "glab")
	if err != nil {
		return err
	}
	if p.Split.By == shard.ByOwner {
		if file.Path == "" {
			return fmt.Errorf("%s/%s has no CODEOWNERS, which may be %s; add one there, or use --split dir", p.Into.Name, text.Name(p.Split.Base), strings.Join(file.Places, ", "))
		}
		for _, note := range file.Notes {
			p.Warn(note)
		}
	}
	changes, err := p.readChanges(ctx)
	if err != nil {
		return err
	}
	if p.Regroup {
		p.Split.Shards = slices.DeleteFunc(p.Split.Shards, func(s *state.Shard) bool { return s.State == state.ShardWaiting && s.Pushed.Commit == "" })
	}
	p.changes, p.assigner = shard.Outstanding(p.Split.Shards, changes), shard.Assigner{Split: p.Split, Branch: p.Run.Branch, Owners: file.Of}
	p.assigner.Assign(p.changes)
	return nil
}

func waitsFor(s, blocker *state.Shard) string {
	switch {
	case blocker.State == state.ShardClosed:
		return fmt.Sprintf("the --before step must merge first, and %s is closed; reopen it", blocker.URL)
	case blocker.Step == state.Before:
		return "the --before step must merge first"
	case s.Step == state.After:
		return "the --after step goes last"
	}
	return fmt.Sprintf("it builds on %s, which must merge first", blocker.Branch)
}

// describe returns a shard's request as it should be.
func (p *splitter) describe(ctx context.Context, s *state.Shard, changes []shard.Change) (forge.Request, error) {
	var subjects []string
	for _, c := range changes {
		commit, err := p.Repo.ReadCommit(ctx, c.Commit)
		if err != nil {
			return forge.Request{}, err
		}
		subject, _, _ := strings.Cut(commit.Message, "\n")
		subjects = append(subjects, subject)
	}
	r := p.Typed
	r.Branch, r.Base = s.Branch, p.Split.Base
	r.Draft = r.Draft || p.Split.Draft && s.State == state.ShardWaiting
	r.Title = view.ShardTitle(p.Run, s, p.Split.Title, subjects, p.Report)
	r.Body = view.ShardRequest(p.Run, s, subjects, len(shard.Paths(changes)), p.Report)
	return r, nil
}
