package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Rebased is a commit's change applied to another commit.
type Rebased struct {
	// Tree holds conflict markers in the Conflicts.
	Tree      string
	Conflicts []string
	// Overlap says that both sides changed some path.
	Overlap bool
	// Ours is set if git found conflicts. It is a commit with the files of onto, whose id is on their markers.
	Ours string
	// dir is where git merged.
	dir string
}

// Rebase applies what commit changed, against its own parent, to onto. It
// touches no checkout. When both changed a file, git merges it in the folder
// that where returns, with that folder's attributes and merge drivers.
func (r *Repo) Rebase(ctx context.Context, commit, onto string, where func() (string, error)) (Rebased, error) {
	return r.RebaseUniting(ctx, commit, onto, where, func(string) bool { return false })
}

// RebaseUniting is Rebase that keeps the lines of both sides in the files that union accepts.
func (r *Repo) RebaseUniting(ctx context.Context, commit, onto string, where func() (string, error), union func(path string) bool) (Rebased, error) {
	theirs, err := r.ReadCommit(ctx, commit)
	if err != nil || theirs.Parent == onto {
		return Rebased{Tree: theirs.Tree}, err
	}
	base, err := r.ReadCommit(ctx, theirs.Parent)
	if err != nil {
		return Rebased{}, err
	}
	ours, err := r.ReadCommit(ctx, onto)
	if err != nil {
		return Rebased{}, err
	}
	entries, err := r.mergeDisjoint(ctx, base.Tree, ours.Tree, theirs.Tree)
	if err == nil {
		tree, err := r.writeTree(ctx, entries)
		return Rebased{Tree: tree}, err
	}
	if !errors.Is(err, errOverlap) {
		return Rebased{}, err
	}

	// merge-tree finds the merge base itself, and would bring back commits that
	// were dropped from the branch. A stand-in for onto forces the recorded base.
	standIn, err := r.WriteCommit(ctx, Commit{Tree: ours.Tree, Parent: theirs.Parent, Message: "stand-in"})
	if err != nil {
		return Rebased{}, err
	}
	dir, err := where()
	if err != nil {
		return Rebased{}, err
	}
	changes, err := r.Changes(ctx, theirs.Parent, commit)
	if err != nil {
		return Rebased{}, err
	}
	attributes, err := r.unionAttributes(ctx, slices.DeleteFunc(Paths(changes), func(path string) bool { return !union(path) }))
	if err != nil {
		return Rebased{}, err
	}
	defer os.Remove(attributes)
	rebased, err := mergeTree(ctx, dir, standIn, commit, "core.attributesFile="+attributes, "merge.conflictStyle=merge")
	if rebased.Ours != "" && len(rebased.Conflicts) == 0 {
		// Some conflicts over renamed folders belong to no one file.
		rebased.Conflicts = Paths(changes)
	}
	return rebased, err
}

// MergeShowingBase repeats a rebase of commit that had conflicts, and returns a tree whose markers show the base's lines too.
func (r *Repo) MergeShowingBase(ctx context.Context, rebased Rebased, commit string) (string, error) {
	again, err := mergeTree(ctx, rebased.dir, rebased.Ours, commit, "merge.conflictStyle=diff3")
	return again.Tree, err
}

func mergeTree(ctx context.Context, dir, ours, theirs string, settings ...string) (Rebased, error) {
	c := command{dir: dir, options: options(append(settings, "merge.renames=true", "merge.renameLimit=7000", "merge.renormalize=false",
		"diff.algorithm=histogram", "merge.directoryRenames=conflict")...)}
	out, err := c.run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	records := slices.DeleteFunc(fields(out), func(s string) bool { return s == "" })
	if err != nil && (exitCode(err) != 1 || len(records) == 0) {
		return Rebased{}, err
	}
	rebased := Rebased{Tree: records[0], Conflicts: records[1:], Overlap: true}
	if err != nil {
		rebased.Ours, rebased.dir = ours, dir
	}
	return rebased, nil
}

// notesAttributes keep both sides in the files to which every agent is asked to add.
const notesAttributes = "AGENTS.md merge=union\nCLAUDE.md merge=union\n"

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// unionAttributes writes a temporary stand-in for the user's global attributes
// file. Their own lines come later and so win, as does the repository's .gitattributes.
// Only that beats paths, which the user named for this run.
func (r *Repo) unionAttributes(ctx context.Context, paths []string) (string, error) {
	own, err := r.Config(ctx, "path", "core.attributesFile")
	if err != nil {
		return "", err
	}
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	theirs, _ := os.ReadFile(cmp.Or(own, filepath.Join(configHome, "git", "attributes"))) // usually absent
	file, err := os.CreateTemp("", "ralph-fanout-attributes-")
	if err != nil {
		return "", err
	}
	lines := notesAttributes + string(theirs) + "\n"
	for _, path := range paths {
		lines += `"/` + quoteEscaper.Replace(patternEscaper.Replace(path)) + "\" merge=union\n"
	}
	_, err = file.WriteString(lines)
	return file.Name(), errors.Join(err, file.Close())
}

// errOverlap says that two sides changed the same path.
var errOverlap = errors.New("both sides changed a path")

// mergeDisjoint merges trees whose changes to base touch different paths, which
// needs no process and is what most units' changes do.
func (r *Repo) mergeDisjoint(ctx context.Context, base, ours, theirs string) ([]treeEntry, error) {
	var sides [3][]treeEntry
	for i, id := range []string{base, ours, theirs} {
		var err error
		if sides[i], err = r.readTree(ctx, id); err != nil {
			return nil, err
		}
	}
	merged := sides[1]
	for _, name := range differing(sides[0], sides[2]) {
		b, o, t := entryNamed(sides[0], name), entryNamed(merged, name), entryNamed(sides[2], name)
		if b != o {
			if o.mode != treeMode || t.mode != treeMode || b.mode != treeMode && b.mode != "" {
				return nil, errOverlap
			}
			inner, err := r.mergeDisjoint(ctx, hexID(b.id), hexID(o.id), hexID(t.id))
			if err != nil {
				return nil, err
			}
			if len(inner) == 0 {
				return nil, errOverlap
			}
			id, err := r.writeTree(ctx, inner)
			if err != nil {
				return nil, err
			}
			t.id = rawID(id)
		}
		merged = replace(merged, name, t)
	}
	return merged, nil
}

// differing returns the names whose entries differ between two trees.
func differing(a, b []treeEntry) []string {
	var names []string
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(a) > 0 && len(b) > 0 && a[0] == b[0]:
			a, b = a[1:], b[1:]
		case len(b) == 0 || len(a) > 0 && compareEntries(a[0], b[0]) < 0:
			names, a = append(names, a[0].name), a[1:]
		default:
			names, b = append(names, b[0].name), b[1:]
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
