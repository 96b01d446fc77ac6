package merge

import (
	"context"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// SignAsConfigured has the queue sign what it lands, if commit.gpgSign asks, and
// wait no longer than wait for each signature. It tries that on a copy of the
// commit sample. Call it before Land.
func (q *Queue) SignAsConfigured(ctx context.Context, sample string, wait time.Duration) error {
	if !q.open.Load() {
		return errNotOpen
	}
	if signs, err := q.repo.Signs(ctx); err != nil || !signs {
		return err
	}
	q.signWait = wait
	commit, err := q.repo.ReadCommit(ctx, sample)
	if err == nil {
		_, err = q.write(ctx, git.Commit{Tree: commit.Tree, Message: "Try the signer"})
	}
	return err
}

// write stores a commit that may reach the branch.
func (q *Queue) write(ctx context.Context, c git.Commit) (string, error) {
	if q.signWait > 0 {
		return q.repo.SignCommit(ctx, c, q.signWait)
	}
	return q.repo.WriteCommit(ctx, c)
}
