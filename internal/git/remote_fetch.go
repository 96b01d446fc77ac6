package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// FetchInto points one of our own refs at a remote's branch, and moves no other. Like
// Push it has the user's credential helpers and terminal, and what it prints goes to output.
func (r *Repo) FetchInto(ctx context.Context, remote, branch, ref string, output io.Writer) error {
	// The ref has one writer, so a lock on it is from a crash.
	_ = os.Remove(filepath.Join(r.CommonDir, ref+".lock"))
	cmd := proc.Attended(ctx, "git", "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-maintenance", "--recurse-submodules=no",
		"--refmap=", "--", remote, "+refs/heads/"+branch+":"+ref)
	cmd.Dir, cmd.Stderr = r.Root, output
	err := cmd.Run()
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return nil // an ssh that stays behind may hold the output open
	}
	return fmt.Errorf("git fetch: %w", err)
}
