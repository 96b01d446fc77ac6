package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// ErrForeign says that a push would remove a commit that we did not push.
var ErrForeign = errors.New("somebody else's commit")

// A Pusher pushes to one remote, and replaces only tips that it pushed itself.
//
// A tip is recorded in a ref before it is pushed, and the one before it is
// forgotten only afterwards, so we know our own wherever we are killed.
type Pusher struct {
	repo        *git.Repo
	run, remote string
	output      io.Writer
	// heads is what the remote had when we asked. The lease covers what has happened since.
	heads map[string]string
}

// A Tip is where a branch is on the remote.
type Tip struct {
	// Commit is "" if there is no such branch.
	Commit string
	// Ours says that we pushed it.
	Ours bool
}

// NewPusher returns the Pusher of a run. What git and its hooks print goes to output.
func NewPusher(repo *git.Repo, run, remote string, output io.Writer) *Pusher {
	return &Pusher{repo: repo, run: run, remote: remote, output: output}
}

// records is the prefix of the refs that name the tips which we pushed to a branch.
func (p *Pusher) records(branch string) string {
	return git.RefPrefix + p.run + "/pushed/" + text.Hash(p.remote, branch) + "/"
}

// Tip says where a branch is. The remote is asked only once.
func (p *Pusher) Tip(ctx context.Context, branch string) (Tip, error) {
	if p.heads == nil {
		heads, err := p.repo.RemoteHeads(ctx, p.remote, p.output)
		if err != nil {
			return Tip{}, fmt.Errorf("cannot list the branches of %s (%w); put right what git says above, then repeat this command", p.remote, err)
		}
		p.heads = heads
	}
	tip := Tip{Commit: p.heads[branch]}
	if tip.Commit == "" {
		return tip, nil
	}
	_, err := p.repo.Resolve(ctx, p.records(branch)+tip.Commit)
	if tip.Ours = err == nil; errors.Is(err, fs.ErrNotExist) {
		return tip, nil
	}
	return tip, err
}

// Adopt takes the tip of the run's own branch for ours, if the run landed it there.
// Earlier versions kept no record of their pushes, and no person's push leaves one.
func (p *Pusher) Adopt(ctx context.Context, branch string) error {
	tip, err := p.Tip(ctx, branch)
	if err != nil || tip.Ours || tip.Commit == "" {
		return err
	}
	commit, err := p.repo.ReadCommit(ctx, tip.Commit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || len(history.Marks(commit.Message, p.run)) == 0 {
		return err
	}
	// The trailer alone proves nothing: a commit keeps it when somebody amends it.
	if was, err := p.repo.WasOn(ctx, tip.Commit, branch, git.RefPrefix+p.run+"/"); err != nil || !was {
		return err
	}
	return p.repo.SetRef(ctx, p.records(branch)+tip.Commit, tip.Commit)
}

// Push moves a branch of the remote to commit. The error is ErrForeign if the
// tip there is neither ours nor in commit.
func (p *Pusher) Push(ctx context.Context, branch, commit string) error {
	tip, err := p.Tip(ctx, branch)
	if err != nil {
		return err
	}
	foreign := fmt.Errorf("%s on %s has %w", branch, p.remote, ErrForeign)
	if tip.Commit != "" && !tip.Ours {
		if _, err := p.repo.Resolve(ctx, tip.Commit); errors.Is(err, fs.ErrNotExist) {
			return foreign
		}
		if held, err := p.repo.IsAncestor(ctx, tip.Commit, commit); err != nil {
			return err
		} else if !held {
			return foreign
		}
	}
	records := p.records(branch)
	if err := p.repo.SetRef(ctx, records+commit, commit); err != nil || tip.Commit == commit {
		return err
	}
	if err := p.repo.Push(ctx, p.remote, branch, commit, tip.Commit, p.output); errors.Is(err, git.ErrStaleLease) {
		p.heads = nil
		return foreign
	} else if err != nil {
		return fmt.Errorf("%s was not pushed to %s (%w); put right what git says above, then repeat this command", branch, p.remote, err)
	}
	p.heads[branch] = commit
	earlier, err := p.repo.Refs(ctx, records)
	if err != nil {
		return err
	}
	delete(earlier, records+commit)
	return p.repo.DeleteRefs(ctx, slices.Collect(maps.Keys(earlier)))
}
