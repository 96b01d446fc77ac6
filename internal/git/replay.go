package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Node is a commit and its parents.
type Node struct {
	ID      string
	Parents []string
}

// Range lists the commits of tip that are in none of the others, parents first, as a rebase orders them.
func (r *Repo) Range(ctx context.Context, tip string, others ...string) ([]Node, error) {
	args := append([]string{"rev-list", "--reverse", "--topo-order", "--parents", tip, "--not"}, others...)
	out, err := r.run(ctx, append(args, "--")...)
	var nodes []Node
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		nodes = append(nodes, Node{ID: ids[0], Parents: ids[1:]})
	}
	return nodes, err
}

// OnceOn returns the latest commit in the history of commit at which ref has ever been, or "" if its reflog has none.
func (r *Repo) OnceOn(ctx context.Context, ref, commit string) string {
	id, _ := r.run(ctx, "merge-base", "--fork-point", ref, commit)
	return id
}

// Upstream returns the short name of a local branch's upstream, and how many commits that has which the branch lacks.
func (r *Repo) Upstream(ctx context.Context, ref string) (name string, ahead int) {
	if name, _ = r.run(ctx, "for-each-ref", "--count=1", "--format=%(upstream:short)", ref); name != "" {
		count, _ := r.run(ctx, "rev-list", "--count", ref+".."+name, "--") // it fails if the upstream is gone
		ahead, _ = strconv.Atoi(count)
	}
	return name, ahead
}

// headers returns the first line of each of a commit's headers, and its message.
func (r *Repo) headers(ctx context.Context, commit string) (map[string]string, string, error) {
	content, err := r.Read(ctx, commit)
	head, message, _ := strings.Cut(string(content), "\n\n")
	headers := map[string]string{}
	for line := range strings.SplitSeq(head, "\n") {
		key, value, _ := strings.Cut(line, " ")
		headers[key] = value
	}
	return headers, message, err
}

// IsSigned reports whether commit carries a signature.
func (r *Repo) IsSigned(ctx context.Context, commit string) bool {
	headers, _, _ := r.headers(ctx, commit)
	return headers["gpgsig"]+headers["gpgsig-sha256"] != ""
}

// CopyCommit stores the tree and parent of c with the author, date and message of original.
// It signs the copy, as SignCommit does, unless wait is 0.
func (r *Repo) CopyCommit(ctx context.Context, original string, c Commit, wait time.Duration) (string, error) {
	headers, message, err := r.headers(ctx, original)
	if err != nil {
		return "", err
	}
	encoding := headers["encoding"]
	if wait > 0 {
		name, rest, _ := strings.Cut(headers["author"], " <")
		email, date, _ := strings.Cut(rest, "> ")
		git := command{env: []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_AUTHOR_DATE=@" + date}, stdin: message}
		if encoding != "" {
			git.options = options("i18n.commitEncoding=" + encoding)
		}
		return r.sign(ctx, git, c, wait)
	}
	_, committer, err := r.identities(ctx)
	if err != nil {
		return "", err
	}
	now := time.Now()
	content := fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %s %d %s\n", c.Tree, c.Parent, headers["author"], committer, now.Unix(), now.Format("-0700"))
	if encoding != "" {
		content = fmt.Appendf(content, "encoding %s\n", encoding)
	}
	return r.commits.store(ctx, append(content, "\n"+message...))
}

// CheckNotCheckedOut fails if one of the user's checkouts is on branch, whose history is to be rewritten.
func (r *Repo) CheckNotCheckedOut(branch string) error {
	c, err := r.checkoutOf(branch)
	if err == nil && c.dir != "" {
		err = fmt.Errorf("%s is checked out in %s, and a sync rewrites it; switch to another branch there (`git switch --detach` will do), and run `ralph-fanout sync` again", branch, c.dir)
	}
	return err
}

// ReplaceBranch is MoveBranch to any commit, for a branch that is not checked out.
func (r *Repo) ReplaceBranch(ctx context.Context, m Move) error {
	if err := r.CheckNotCheckedOut(m.Branch); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	err := r.moveRef(ctx, m)
	if err != nil && r.expectTip(ctx, m) != nil {
		return ErrMoved
	}
	return err
}
