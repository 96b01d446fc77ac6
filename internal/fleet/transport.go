package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// transferLimit ends a git that hangs. A first clone must fit in it.
const transferLimit = time.Hour

// retryDelays come between the tries of a transfer.
var retryDelays = []time.Duration{200 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second}

// A transport moves refs between a repository and its remote. Whatever is asked
// for during one transfer shares the next, so a hundred attempts need few connections.
type transport struct {
	repo            *git.Repo
	remote          Remote
	pushes, fetches batcher
}

// newTransport returns a transport that works until ctx ends. A strict one checks the objects that it fetches.
func newTransport(ctx context.Context, repo *git.Repo, remote Remote, strict bool) *transport {
	return &transport{repo: repo, remote: remote,
		pushes: batcher{ctx: ctx, transfer: func(ctx context.Context, refs map[string]string) error {
			return remote.failed("push to", repo.PushRefs(ctx, remote.url, refs))
		}},
		fetches: batcher{ctx: ctx, transfer: func(ctx context.Context, refs map[string]string) error {
			return remote.failed("fetch from", repo.FetchObjects(ctx, remote.url, slices.Collect(maps.Keys(refs)), strict))
		}},
	}
}

func (t *transport) push(ctx context.Context, commits map[string]string) error {
	return t.pushes.send(ctx, commits)
}

func (t *transport) fetch(ctx context.Context, ref string) error {
	return t.fetches.send(ctx, map[string]string{ref: ""})
}

// remove deletes the remote's refs below prefix, except those to keep.
func (t *transport) remove(ctx context.Context, prefix string, keep func(ref string) bool) error {
	refs, err := git.RemoteRefs(ctx, t.remote.dir, t.remote.url, prefix)
	if err != nil {
		return t.remote.failed("reach", err)
	}
	gone := map[string]string{}
	for _, ref := range slices.DeleteFunc(refs, keep) {
		gone[ref] = ""
	}
	return t.remote.failed("delete refs from", t.repo.PushRefs(ctx, t.remote.url, gone))
}

// A batcher makes one transfer at a time, of everything that is waiting.
type batcher struct {
	ctx      context.Context
	transfer func(context.Context, map[string]string) error

	mu      sync.Mutex
	waiting []pendingTransfer
	running bool
}

type pendingTransfer struct {
	refs map[string]string
	done chan error
}

func (b *batcher) send(ctx context.Context, refs map[string]string) error {
	own := pendingTransfer{refs, make(chan error, 1)}
	b.mu.Lock()
	b.waiting = append(b.waiting, own)
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()
	var err error
	select {
	case err = <-own.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	// Alone, since one bad ref fails all that travel with it.
	for _, pause := range retryDelays {
		if err == nil || sleep(ctx, pause) != nil {
			break
		}
		err = b.once(ctx, refs)
	}
	return err
}

func (b *batcher) run() {
	for {
		b.mu.Lock()
		batch := b.waiting
		b.waiting, b.running = nil, len(batch) > 0
		b.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		all := map[string]string{}
		for _, pending := range batch {
			maps.Copy(all, pending.refs)
		}
		err := b.once(b.ctx, all)
		for _, pending := range batch {
			pending.done <- err
		}
	}
}

func (b *batcher) once(ctx context.Context, refs map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	return b.transfer(ctx, refs)
}
