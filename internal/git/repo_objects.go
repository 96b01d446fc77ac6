package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Read returns the content of an object, named by its id or as "commit:path".
// The error is fs.ErrNotExist when there is none.
func (r *Repo) Read(ctx context.Context, name string) ([]byte, error) {
	content, _, err := r.ReadStart(ctx, name, math.MaxInt64)
	return content, err
}

// ReadStart returns at most limit bytes of an object, and its whole size.
func (r *Repo) ReadStart(ctx context.Context, name string, limit int64) (content []byte, size int64, err error) {
	_, content, size, err = r.object(ctx, name, limit)
	return content, size, err
}

// ReadAtMost is Read for an object that someone else made: one over limit bytes is an error.
func (r *Repo) ReadAtMost(ctx context.Context, name string, limit int) ([]byte, error) {
	content, size, err := r.ReadStart(ctx, name, int64(limit))
	if err == nil && size > int64(limit) {
		return nil, fmt.Errorf("%s has %d bytes, more than %d", name, size, limit)
	}
	return content, err
}

// Resolve returns the full id of the commit that rev names, or fs.ErrNotExist.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	id, _, _, err := r.object(ctx, rev+"^{commit}", 0)
	return id, err
}

func (r *Repo) object(ctx context.Context, name string, limit int64) (id string, content []byte, size int64, err error) {
	err = r.objects.ask(ctx, name+"\x00", func(out *bufio.Reader) error {
		header, err := until(out, '\n')
		if err != nil {
			return err
		}
		words := strings.Split(header, " ")
		size, err = strconv.ParseInt(words[len(words)-1], 10, 64)
		if len(words) != 3 || err != nil || strings.HasPrefix(name, header+"\n") {
			// The answer is the name, which may span lines, and "missing".
			for range strings.Count(name, "\n") {
				if _, err := until(out, '\n'); err != nil {
					return err
				}
			}
			return nil
		}
		id, content = words[0], make([]byte, min(size, limit))
		if _, err = io.ReadFull(out, content); err == nil {
			_, err = out.Discard(int(size) - len(content) + 1) // the rest, and a newline
		}
		return err
	})
	if err == nil && id == "" {
		err = fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return id, content, size, err
}

// A Commit is the parts of a commit that we read and write.
type Commit struct {
	Tree string
	// Parent is the first parent, or "" for a root commit.
	Parent  string
	Message string
}

// ReadCommit parses the commit that rev names.
func (r *Repo) ReadCommit(ctx context.Context, rev string) (Commit, error) {
	content, err := r.Read(ctx, rev+"^{commit}")
	if err != nil {
		return Commit{}, err
	}
	headers, message, _ := strings.Cut(string(content), "\n\n")
	c := Commit{Message: message}
	for line := range strings.SplitSeq(headers, "\n") {
		if tree, ok := strings.CutPrefix(line, "tree "); ok {
			c.Tree = tree
		} else if parent, ok := strings.CutPrefix(line, "parent "); ok && c.Parent == "" {
			c.Parent = parent
		}
	}
	return c, nil
}

// WriteCommit stores c with the user's identity, unsigned, and returns its id.
func (r *Repo) WriteCommit(ctx context.Context, c Commit) (string, error) {
	return r.writeCommit(ctx, c.Tree, c.Message, c.Parent)
}

func (r *Repo) writeCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	author, committer, err := r.identities(ctx)
	if err != nil {
		return "", err
	}
	now := time.Now()
	when := fmt.Sprintf("%d %s", now.Unix(), now.Format("-0700"))
	content := []byte("tree " + tree + "\n")
	for _, parent := range parents {
		if parent != "" {
			content = fmt.Appendf(content, "parent %s\n", parent)
		}
	}
	content = fmt.Appendf(content, "author %s %s\ncommitter %s %s\n\n%s\n", author, when, committer, when, strings.TrimRight(message, "\n"))
	return r.commits.store(ctx, content)
}

// An Entry is a file in a commit.
type Entry struct {
	Path, Mode, OID string
	Size            int64
}

// Files lists a commit's files, symbolic links and submodules, from the root.
func (r *Repo) Files(ctx context.Context, commit string) ([]Entry, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--long", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	records := fields(out)
	entries := make([]Entry, len(records))
	for i, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		words := strings.Fields(about)
		size, _ := strconv.ParseInt(words[3], 10, 64) // a submodule has "-"
		entries[i] = Entry{Path: path, Mode: words[0], OID: words[2], Size: size}
	}
	return entries, nil
}

// Paths is Files without their details, which take longer to read.
func (r *Repo) Paths(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)
	return fields(out), err
}

// SignWait leaves time to touch a security key, or to answer a dialog.
const SignWait = 30 * time.Second

// Signs reports whether the user's configuration asks for signed commits.
func (r *Repo) Signs(ctx context.Context) (bool, error) {
	value, err := r.Config(ctx, "bool", "commit.gpgSign")
	return value == "true", err
}

// SignCommit is WriteCommit with the user's signature, for which it waits no longer than wait.
func (r *Repo) SignCommit(ctx context.Context, c Commit, wait time.Duration) (string, error) {
	return r.sign(ctx, command{stdin: strings.TrimRight(c.Message, "\n") + "\n"}, c, wait)
}

// sign has git, whose input is the message, sign the tree and parent of c.
func (r *Repo) sign(ctx context.Context, git command, c Commit, wait time.Duration) (string, error) {
	limited, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	args := []string{"commit-tree", "-S", c.Tree}
	if c.Parent != "" {
		args = append(args, "-p", c.Parent)
	}
	// GPG_TTY would let pinentry draw over our terminal.
	git.dir, git.env = r.Root, append([]string{"GPG_TTY=", "GIT_AUTHOR_DATE=", "GIT_COMMITTER_DATE="}, git.env...)
	id, err := git.run(limited, args...)
	switch {
	case err == nil:
		return id, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("the signer gave no answer in %s, so it is probably prompting", text.Duration(wait))
	}
	return "", fmt.Errorf("commit.gpgSign is set, and signing failed: %w; unlock the key in ssh-agent or gpg-agent, or turn commit.gpgSign off", err)
}

// CheckoutSize estimates the bytes that commit's files take on disk.
func (r *Repo) CheckoutSize(ctx context.Context, commit string) (uint64, error) {
	const block = 4096
	out, err := r.run(ctx, "ls-tree", "-r", "--full-tree", "--format=%(objectsize)", commit)
	var total uint64
	for field := range strings.FieldsSeq(out) {
		size, _ := strconv.ParseUint(field, 10, 64) // "-" for a submodule
		total += (size + block - 1) / block * block
	}
	return total, err
}

// FilesMatching returns the text files of commit that match an extended regular expression.
func (r *Repo) FilesMatching(ctx context.Context, commit, pattern string) ([]string, error) {
	out, err := r.run(ctx, "grep", "--no-color", "--no-recurse-submodules", "--full-name", "-lIzE", "-e", pattern, commit, "--")
	if exitCode(err) == 1 {
		return nil, nil
	}
	var paths []string
	for _, name := range fields(out) {
		paths = append(paths, strings.TrimPrefix(name, commit+":"))
	}
	return paths, err
}

// WorkMessage is the message of a commit that holds a unit's work and has no message of its own.
const WorkMessage = "Work in progress"
