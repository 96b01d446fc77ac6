package git

import (
	"bufio"
	"context"
	"fmt"
	"regexp"
	"strings"
)

// A Change is one path that differs between two commits.
type Change struct {
	// Status is A, M, D, R or T, as in `git diff --name-status`.
	Status byte
	// OldPath equals Path unless the file was renamed.
	Path, OldPath string
	Mode, OldMode string
	OID, OldOID   string
}

var fullID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// Changes compares two commits, given by full id, and detects renames.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	if !fullID.MatchString(to) || from != "" && !fullID.MatchString(from) {
		return nil, fmt.Errorf("cannot compare %q with %q; give the full ids of commits", from, to)
	}
	var changes []Change
	// diff-tree echoes a line that is no commit, which marks the answer's end.
	err := r.diffs.ask(ctx, to+" "+from+"\n.\n", func(out *bufio.Reader) error {
		for {
			if first, err := out.ReadByte(); err != nil {
				return err
			} else if first != ':' {
				_, err := until(out, '\n')
				return err
			}
			about, err := until(out, 0)
			if err != nil {
				return err
			}
			words := strings.Fields(about)
			c := Change{OldMode: words[0], Mode: words[1], OldOID: words[2], OID: words[3], Status: words[4][0]}
			if c.OldPath, err = until(out, 0); err != nil {
				return err
			}
			c.Path = c.OldPath
			if c.Status == 'R' {
				if c.Path, err = until(out, 0); err != nil {
					return err
				}
			}
			changes = append(changes, c)
		}
	})
	return changes, err
}

// Paths lists every path that changes touch, both ends of a rename included.
func Paths(changes []Change) []string {
	var paths []string
	for _, c := range changes {
		if c.OldPath != c.Path {
			paths = append(paths, c.OldPath)
		}
		paths = append(paths, c.Path)
	}
	return paths
}

// Patch returns a commit's change to its parent as a diff, of paths if any are given.
func (r *Repo) Patch(ctx context.Context, commit string, paths ...string) (string, error) {
	args := []string{"-c", streamBigFiles, "diff-tree", "-r", "-p", "-M", "--no-commit-id", "--no-ext-diff", "--no-textconv", commit, "--"}
	return r.run(ctx, append(args, paths...)...)
}

// Generated returns those of paths that .gitattributes marks linguist-generated.
func (r *Repo) Generated(ctx context.Context, paths []string) (map[string]bool, error) {
	out, err := command{dir: r.Root, stdin: terminated(paths)}.run(ctx, "check-attr", "-z", "--stdin", "linguist-generated")
	marked := map[string]bool{}
	for rest := fields(out); len(rest) >= 3; rest = rest[3:] {
		marked[rest[0]] = rest[2] == "set" || rest[2] == "true"
	}
	return marked, err
}

// ObjectID returns the id of the object that name stands for, such as "commit:path", or fs.ErrNotExist.
func (r *Repo) ObjectID(ctx context.Context, name string) (string, error) {
	id, _, _, err := r.object(ctx, name, 0)
	return id, err
}

// ExistsIn returns a function that reports whether commit has a path.
func (r *Repo) ExistsIn(ctx context.Context, commit string) func(path string) bool {
	return func(path string) bool {
		_, err := r.ObjectID(ctx, commit+":"+path)
		return err == nil
	}
}

// Hunks compares two blobs, and returns the diff without its header.
func (r *Repo) Hunks(ctx context.Context, from, to string) (string, error) {
	out, err := r.run(ctx, "-c", "diff.suppressBlankEmpty=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--unified=2", "--inter-hunk-context=0", from, to, "--")
	if _, hunks, ok := strings.Cut(out, "\n@@ "); ok {
		return "@@ " + hunks, err
	}
	return "", err
}
