package worker

import (
	"context"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// garbage takes the place of a file's content. Its first character is a syntax error in
// programming and data languages; the other lines are for those that pass plain text through.
const garbage = `}]) ralph-fanout broke this file to see whether a gate fails
<?php }]) ?>
<script>}])</script>
</broken> <% }]) %> {% }]) %} {{ }]) "'
`

// A Proof is a spare worktree in which one file is broken, to show that gates
// read it. It is for one goroutine at a time, and the caller must Close it.
type Proof struct {
	// Gates and MergeGates are the unit's, filled in. Gates begin with its ratchets.
	Gates, MergeGates []Gate

	local   *Local
	commit  string
	base    string
	queue   turn.Queue
	timeout time.Duration
	slot    *worktree.Slot
	log     *logfile.Log
	// comparer is set with slot.
	comparer *comparer
}

// Break prepares a proof for one of r's files, as r.Base has it. The error is
// fs.ErrNotExist if there is no such file.
func (l *Local) Break(ctx context.Context, r Request, file string) (*Proof, error) {
	if !l.open.Load() {
		return nil, errNotOpen
	}
	base, err := l.repo.ReadCommit(ctx, r.Base)
	if err != nil {
		return nil, err
	}
	tree, err := l.repo.ReplaceFile(ctx, base.Tree, file, []byte(garbage))
	if err != nil {
		return nil, err
	}
	// As a commit, it also reaches what set-up derives and gates that ask git what has changed.
	p := &Proof{local: l, base: r.Base, queue: l.queue(r.Known.Serial), timeout: r.Checks.Timeout}
	if p.commit, err = l.repo.WriteCommit(ctx, git.Commit{Tree: tree, Parent: r.Base, Message: "Break a file, to prove the gates"}); err != nil {
		return nil, err
	}
	gates, err := l.fill(ctx, r, p.commit, nil, slices.Concat(r.Checks.Gates, r.Checks.MergeGates)...)
	if err != nil {
		return nil, err
	}
	ratchets, err := l.fillRatchets(ctx, r, p.commit, nil)
	if err != nil {
		return nil, err
	}
	p.Gates, p.MergeGates = slices.Concat(ratchets, gates[:len(r.Checks.Gates)]), gates[len(r.Checks.Gates):]
	if p.log, err = logfile.Create(l.logs.Log("proof")); err != nil {
		return nil, err
	}
	p.log.Printf("%s: breaking %s on %s; a gate should fail", time.Now().Format(time.DateTime), file, r.Base)
	return p, nil
}

// Run runs gates in order until one fails, and returns that failure. A later call
// finds what they built. A set-up command that fails counts as a gate.
func (p *Proof) Run(ctx context.Context, gates []Gate) (failure *Failure, err error) {
	if p.local == nil || !p.local.open.Load() {
		return nil, errNotOpen
	}
	if len(gates) == 0 {
		return nil, nil
	}
	if p.slot == nil {
		if p.slot, err = p.local.pool.Acquire(ctx, worktree.Spare); err != nil {
			return nil, err
		}
		p.comparer = &comparer{local: p.local, slot: p.slot, log: p.log, timeout: p.timeout, turn: turn.Turn{Queue: p.queue}}
		if _, err := p.comparer.readBase(ctx, p.base, p.Gates); err != nil {
			return nil, err
		}
		if setup, err := checkout(ctx, p.slot, p.commit); setup != nil || err != nil {
			return setup, err
		}
	}
	// The head start is for a gate that fills the shared caches, which one that fails at once does not.
	if limiter := p.local.gateLimiter; !limiter.isCold() {
		if err := limiter.acquire(ctx, false, func() {}); err != nil {
			return nil, err
		}
		defer limiter.release()
	}
	verdicts, err := p.comparer.runner(p.commit, nil).RunUntilFailure(ctx, internalGates(gates))
	return failureOf(verdicts...), err
}

// Close frees the worktree.
func (p *Proof) Close() {
	if p.local == nil {
		return
	}
	p.local = nil
	if p.slot != nil {
		p.slot.Release()
	}
	_ = p.log.Close() // nothing depends on this log
}
