package forge

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestPushReplacesOnlyOurTips(t *testing.T) {
	g, remote := gittest.New(t, nil), t.TempDir()
	g.Git("init", "--bare", remote)
	g.Git("remote", "add", "origin", filepath.Join(remote, "only for fetching"))
	g.Git("remote", "set-url", "--push", "origin", remote)
	repo, err := git.Open(t.Context(), g.Dir)
	must(t, err)
	defer repo.Close()
	commit := func(name, parent string) string { return g.Git("commit-tree", "HEAD^{tree}", "-p", parent, "-m", name) }
	a, b, c := commit("a", "HEAD"), commit("b", "HEAD"), commit("c", "HEAD")
	theirs := commit("theirs", c)
	fresh := func() *Pusher { return NewPusher(repo, "run", "origin", io.Discard) }
	push := func(p *Pusher, commit, want string, foreign bool) {
		t.Helper()
		err := p.Push(t.Context(), "x", commit)
		if got := g.Git("-C", remote, "rev-parse", "x"); got != want || errors.Is(err, ErrForeign) != foreign || (err == nil) != (commit == want) {
			t.Fatalf("the remote is at %s, want %s: %v", got, want, err)
		}
	}
	push(fresh(), a, a, false)

	// A push that dies leaves either tip ours: before it arrives, and after.
	hook := filepath.Join(g.Dir, ".git", "hooks", "pre-push")
	must(t, os.MkdirAll(filepath.Dir(hook), 0o755))
	must(t, os.WriteFile(hook, []byte("#!/bin/sh\nkill -9 $PPID\n"), 0o755))
	push(fresh(), c, a, false)
	must(t, os.WriteFile(hook, []byte("#!/bin/sh\ngit push -qf --no-verify origin "+b+":refs/heads/x\nkill -9 $PPID\n"), 0o755))
	if err := fresh().Push(t.Context(), "x", b); err == nil {
		t.Fatal("the push was not killed")
	}
	must(t, os.Remove(hook))
	early := fresh()
	push(early, c, c, false)
	if records, err := repo.Refs(t.Context(), early.records("x")); err != nil || len(records) != 1 {
		t.Errorf("records: %v, %v", records, err)
	}
	push(NewPusher(repo, "another run", "origin", io.Discard), a, c, true)

	// The lease protects a commit that came after we looked.
	g.Git("push", "origin", theirs+":refs/heads/x")
	push(early, a, theirs, true)
	push(fresh(), a, theirs, true)
	onTop := commit("on top", theirs)
	push(fresh(), onTop, onTop, false)
}
