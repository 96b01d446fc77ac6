package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RefPrefix is the namespace of the refs that keep units' work alive.
const RefPrefix = "refs/ralph-fanout/"

// SetRef points one of our own refs at commit.
func (r *Repo) SetRef(ctx context.Context, ref, commit string) error {
	return r.transact(ctx, []string{ref}, "update %s\x00"+commit+"\x00\x00")
}

// DeleteRefs removes refs of our own; those that do not exist are no error.
func (r *Repo) DeleteRefs(ctx context.Context, refs []string) error {
	for some := range slices.Chunk(refs, 500) {
		if err := r.takingLocks(r.packedLocks(), func() error { return r.transact(ctx, some, "delete %s\x00\x00") }); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) transact(ctx context.Context, refs []string, format string) error {
	request := []byte("start\x00")
	for _, ref := range refs {
		// Each of these refs has one writer, so a lock on it is from a crash.
		_ = os.Remove(filepath.Join(r.CommonDir, ref+".lock"))
		request = fmt.Appendf(request, format, ref)
	}
	return r.refs.ask(ctx, string(request)+"commit\x00", func(out *bufio.Reader) error {
		if _, err := until(out, '\n'); err != nil {
			return err
		}
		_, err := until(out, '\n')
		return err
	})
}

// Refs returns the commit of each ref below prefix, which ends in a slash.
func (r *Repo) Refs(ctx context.Context, prefix string) (map[string]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname) %(objectname)", prefix)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = id
	}
	return refs, err
}

// IsAncestor reports whether commit can be reached from tip.
func (r *Repo) IsAncestor(ctx context.Context, commit, tip string) (bool, error) {
	_, err := r.run(ctx, "merge-base", "--is-ancestor", commit, tip)
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// A Logged commit is one entry of Log.
type Logged struct{ ID, Message string }

// Log lists, oldest first, the commits of tip that are not in since (which may
// be "") and whose message holds phrase.
func (r *Repo) Log(ctx context.Context, since, tip, phrase string) ([]Logged, error) {
	args := []string{"rev-list", "--reverse", "--no-commit-header", "--format=%H %B%x00", "--fixed-strings", "--grep=" + phrase, tip}
	if since != "" {
		args = append(args, "^"+since)
	}
	out, err := r.run(ctx, append(args, "--")...)
	var commits []Logged
	for _, record := range fields(out) {
		id, message, _ := strings.Cut(strings.TrimLeft(record, "\n"), " ")
		commits = append(commits, Logged{ID: id, Message: message})
	}
	return commits, err
}

// SaveText keeps content under one of our own refs, where `git show` finds it.
func (r *Repo) SaveText(ctx context.Context, ref, content string) error {
	id, err := command{dir: r.Root, stdin: content}.run(ctx, "hash-object", "-w", "--stdin")
	if err != nil {
		return err
	}
	return r.SetRef(ctx, ref, id)
}

// Target returns the ref that a symbolic ref names, or "" if it is none.
func (r *Repo) Target(ctx context.Context, ref string) string {
	target, _ := r.run(ctx, "symbolic-ref", "--quiet", ref)
	return target
}

// Tip returns the branch's commit, or "" when there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	id, err := r.Resolve(ctx, "refs/heads/"+branch)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return id, err
}

// CheckBranchName fails unless a branch of this name exists or could be made.
func (r *Repo) CheckBranchName(ctx context.Context, branch string) error {
	_, err := r.run(ctx, "check-ref-format", "refs/heads/"+branch)
	if err != nil || strings.HasPrefix(branch, "-") || branch == "HEAD" || branch == "@" {
		return fmt.Errorf("%q is not a valid branch name; choose another with --branch, such as ralph/my-change", branch)
	}
	if target := r.Target(ctx, "refs/heads/"+branch); target != "" {
		return fmt.Errorf("%s is another name for %s, which would move with it; choose another with --branch", branch, strings.TrimPrefix(target, "refs/heads/"))
	}
	refs, err := r.Refs(ctx, "refs/heads/")
	for ref := range refs {
		other := strings.TrimPrefix(ref, "refs/heads/")
		if strings.HasPrefix(other, branch+"/") || strings.HasPrefix(branch, other+"/") {
			return fmt.Errorf("git cannot have a branch %s beside the branch %s; choose another name with --branch", branch, other)
		}
	}
	return err
}

// IsDefaultBranch reports whether branch is the one that the project's work ends up on.
func (r *Repo) IsDefaultBranch(ctx context.Context, branch string) bool {
	remote := r.Target(ctx, "refs/remotes/origin/HEAD") // only a clone has it
	return slices.Contains(r.UsualDefaults(ctx), branch) || remote == "refs/remotes/origin/"+branch
}

// UsualDefaults are the names that a default branch tends to have, the likeliest first.
func (r *Repo) UsualDefaults(ctx context.Context) []string {
	if initial, _ := r.Config(ctx, "", "init.defaultBranch"); initial != "" { // only a guess
		return []string{"main", "master", initial}
	}
	return []string{"main", "master"}
}
