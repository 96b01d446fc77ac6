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
	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
)

// ErrStaleLease says that a remote's branch is no longer where it was.
var ErrStaleLease = errors.New("the remote branch has moved")

// ErrShallow says that a remote lacks the history that a shallow clone cannot give it.
var ErrShallow = errors.New("this clone is shallow, and the remote lacks its older commits")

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

// RemoteHeads asks where each branch is in the repository that a push to remote goes to.
func (r *Repo) RemoteHeads(ctx context.Context, remote string, output io.Writer) (map[string]string, error) {
	fetch, err := r.RemoteURL(ctx, remote)
	if err != nil {
		return nil, err
	}
	if push, err := r.run(ctx, "remote", "get-url", "--push", "--", remote); err != nil {
		return nil, err
	} else if push != fetch {
		remote = push
	}
	out, err := r.attended(ctx, output, "ls-remote", "--heads", "--", remote)
	heads := map[string]string{}
	for line := range strings.Lines(out) {
		if id, branch, ok := strings.Cut(strings.TrimSpace(line), "\trefs/heads/"); ok {
			heads[branch] = id
		}
	}
	return heads, err
}

// Push moves a remote's branch to commit if it is still at lease, which is "" for a new branch.
func (r *Repo) Push(ctx context.Context, remote, branch, commit, lease string, output io.Writer) error {
	ref := "refs/heads/" + branch
	refspec := commit + ":" + ref
	if tip, _ := r.Tip(ctx, branch); tip == commit {
		refspec = ref + ":" + ref // a pre-push hook may go by the name
	}
	out, err := r.attended(ctx, output, "push", "--porcelain", "--force-with-lease="+ref+":"+lease, "--", remote, refspec)
	if err == nil {
		return nil
	}
	// A hook's output is there too.
	_, _ = io.WriteString(output, out)
	if strings.Contains(out, "!\t"+refspec+"\t[rejected]") {
		return ErrStaleLease
	}
	return err
}

// attended runs git as the user would: their hooks, credential helpers and
// terminal all apply, and its messages go to output.
func (r *Repo) attended(ctx context.Context, output io.Writer, args ...string) (string, error) {
	crashpoint.At(crashpoint.Git)
	defer crashpoint.At(crashpoint.Git)
	cmd := proc.Attended(ctx, "git", args...)
	cmd.Dir, cmd.Stderr = r.Root, output
	out, err := cmd.Output()
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return string(out), nil // an ssh that stays behind may hold the output open
	}
	return string(out), fmt.Errorf("git %s: %w", args[0], err)
}

// WasOn reports whether commit is in a tip that the branch's reflog remembers, or in a ref below prefix.
func (r *Repo) WasOn(ctx context.Context, commit, branch, prefix string) (bool, error) {
	tips, err := r.run(ctx, "rev-list", "--walk-reflogs", "refs/heads/"+branch, "--")
	if err != nil {
		return false, err
	}
	var others strings.Builder
	for tip := range strings.FieldsSeq(tips) {
		others.WriteString("^" + tip + "\n")
	}
	beyond, err := command{dir: r.Root, stdin: others.String()}.run(ctx, "rev-list", "--max-count=1", "--stdin", commit, "--not", "--glob="+prefix+"*", "--")
	return beyond == "" && err == nil, err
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
// A shallow clone makes the remote shallow too, if it must and if the remote has no other refs.
func (r *Repo) PushRefs(ctx context.Context, url string, commits map[string]string) error {
	for refs := range slices.Chunk(slices.Sorted(maps.Keys(commits)), 500) {
		args := []string{"-c", "push.negotiate=false", "push", "--quiet", "--force", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"}
		target := []string{"--", url}
		for _, ref := range refs {
			target = append(target, commits[ref]+":"+ref)
		}
		_, err := r.run(ctx, slices.Concat(args, target)...)
		if refusesShallow(err) {
			err = r.pushShallow(ctx, url, args, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func refusesShallow(err error) bool {
	return err != nil && strings.Contains(err.Error(), "shallow update not allowed")
}

// pushShallow repeats a push and asks the remote to accept a history that is cut off, which works over a path or a shell account.
func (r *Repo) pushShallow(ctx context.Context, url string, args, target []string) error {
	refs, err := RemoteRefs(ctx, r.Root, url, "refs/")
	if err != nil {
		return err
	}
	// The cut would also hide the older commits of somebody's branch, once that reached it.
	if slices.ContainsFunc(refs, func(ref string) bool { return !strings.HasPrefix(ref, RefPrefix) }) {
		return ErrShallow
	}
	_, err = r.run(ctx, slices.Concat(args, []string{"--receive-pack=git -c receive.shallowUpdate=true receive-pack"}, target)...)
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrShallow, err)
	}
	return nil
}

// FetchObjects brings in what refs hold at url, and moves no ref here. With
// strict it refuses objects that are malformed or dangerous to check out.
// Without, it lets a shallow remote cut this repository's history off too.
func (r *Repo) FetchObjects(ctx context.Context, url string, refs []string, strict bool) error {
	c := command{dir: r.Root, stdin: strings.Join(refs, "\n") + "\n"}
	shallow := "--update-shallow"
	if strict {
		c.options, shallow = options("fetch.fsckObjects=true"), "--no-update-shallow"
	}
	_, err := c.run(ctx, "fetch", "--quiet", shallow, "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-write-commit-graph", "--no-auto-maintenance", "--recurse-submodules=no", "--stdin", "--", url)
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
