package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// ErrDiverged says that a remote's branch has commits which ours lacks.
var ErrDiverged = errors.New("the remote branch has diverged")

// Remotes lists the names of the repository's remotes.
func (r *Repo) Remotes(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "remote")
	return strings.Fields(out), err
}

// RemoteURL is where a remote is fetched from.
func (r *Repo) RemoteURL(ctx context.Context, remote string) (string, error) {
	return r.run(ctx, "remote", "get-url", "--", remote)
}

// RemoteBranchesHolding lists the branches of remote that held commit when they were last fetched.
func (r *Repo) RemoteBranchesHolding(ctx context.Context, remote, commit string) ([]string, error) {
	prefix := "refs/remotes/" + remote + "/"
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname)", "--contains="+commit, prefix)
	var branches []string
	for ref := range strings.FieldsSeq(out) {
		if ref != prefix+"HEAD" {
			branches = append(branches, strings.TrimPrefix(ref, prefix))
		}
	}
	return branches, err
}

// Push pushes a branch, never by force. It is the user's own push: their hooks,
// credential helpers and terminal all apply, and what it prints goes to output.
func (r *Repo) Push(ctx context.Context, remote, branch string, output io.Writer) error {
	refspec := "refs/heads/" + branch + ":refs/heads/" + branch
	cmd := proc.Attended(ctx, "git", "push", "--porcelain", "--", remote, refspec)
	cmd.Dir, cmd.Stderr = r.Root, output
	out, err := cmd.Output()
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return nil // an ssh that stays behind may hold the output open
	}
	// A hook's output is there too.
	_, _ = output.Write(out)
	if strings.Contains(string(out), "!\t"+refspec+"\t[rejected]") {
		return ErrDiverged
	}
	return fmt.Errorf("git push: %w", err)
}

// RemoteRefs lists the refs below prefix at url, as git does when it is run in dir.
func RemoteRefs(ctx context.Context, dir, url, prefix string) ([]string, error) {
	out, err := command{dir: dir}.run(ctx, "ls-remote", "--refs", "--", url, prefix+"*")
	var refs []string
	for line := range strings.Lines(out) {
		// The pattern also matches the ends of other names.
		if _, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); strings.HasPrefix(ref, prefix) {
			refs = append(refs, ref)
		}
	}
	return refs, err
}

// PushRefs points refs of our own at url to commits, and deletes those whose commit is "".
func (r *Repo) PushRefs(ctx context.Context, url string, commits map[string]string) error {
	for refs := range slices.Chunk(slices.Sorted(maps.Keys(commits)), 500) {
		args := []string{"-c", "push.negotiate=false", "push", "--quiet", "--force", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", "--", url}
		for _, ref := range refs {
			args = append(args, commits[ref]+":"+ref)
		}
		if _, err := r.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// FetchObjects brings in what refs hold at url, and moves no ref here. With
// strict it refuses objects that are malformed or dangerous to check out.
func (r *Repo) FetchObjects(ctx context.Context, url string, refs []string, strict bool) error {
	c := command{dir: r.Root, stdin: strings.Join(refs, "\n") + "\n"}
	if strict {
		c.options = options("fetch.fsckObjects=true")
	}
	_, err := c.run(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-write-commit-graph", "--no-auto-maintenance", "--recurse-submodules=no", "--stdin", "--", url)
	return err
}

// OpenClone opens the repository at dir, which is ours alone and has nothing checked
// out. It is made if need be, with the hash function of the commit id like.
func OpenClone(ctx context.Context, dir, origin, like string) (*Repo, error) {
	format := "sha1"
	if len(like) > 40 {
		format = "sha256"
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--object-format=" + format},
		// Submodules with relative URLs and Git LFS start from there.
		{"config", "remote.origin.url", origin},
		{"config", "user.name", "ralph-fanout"},
		{"config", "user.email", "worker@ralph-fanout.invalid"},
		{"-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"},
	} {
		if _, err := (command{dir: dir}).run(ctx, args...); err != nil {
			return nil, err
		}
	}
	return Open(ctx, dir)
}

// WriteTransfer stores a commit of files, by name, that brings its parents along wherever it is sent.
func (r *Repo) WriteTransfer(ctx context.Context, files map[string][]byte, parents ...string) (string, error) {
	var entries []treeEntry
	for name, content := range files {
		id, err := r.blobs.store(ctx, content)
		if err != nil {
			return "", err
		}
		entries = replace(entries, name, treeEntry{mode: "100644", name: name, id: rawID(id)})
	}
	tree, err := r.writeTree(ctx, entries)
	if err != nil {
		return "", err
	}
	return r.writeCommit(ctx, tree, "In transit", parents...)
}
