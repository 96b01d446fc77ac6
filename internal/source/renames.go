package source

import (
	"cmp"
	"context"
	"path"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// followFiles returns the new path of each of files that was renamed between two bases, and "" for each that was deleted.
// It goes commit by commit, since the two ends do not show a rename after which the file was rewritten or its path reused.
func followFiles(ctx context.Context, repo *git.Repo, files []string, from, to string) (map[string]string, error) {
	if _, pruned := repo.Resolve(ctx, from); from == to || pruned != nil {
		return nil, nil
	}
	// What only the old base has was not deleted: it is the branch's own, and was rebased with it.
	shared, err := repo.MergeBase(ctx, from, to)
	if err != nil {
		return nil, err
	}
	from = cmp.Or(shared, from)
	commits, err := repo.FirstParents(ctx, from, to)
	if err != nil {
		return nil, err
	}
	whole, err := repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	t := newTrail(files)
	for _, commit := range commits {
		changes, err := repo.Changes(ctx, from, commit)
		if err != nil {
			return nil, err
		}
		t.step(changes)
		from = commit
	}
	return t.end(whole), nil
}

// A trail follows files through a series of changes. Its maps lead from a path to the file's first name.
type trail struct{ present, deleted map[string]string }

func newTrail(files []string) trail {
	t := trail{present: make(map[string]string, len(files)), deleted: map[string]string{}}
	for _, file := range files {
		t.present[file] = file
	}
	return t
}

func (t trail) step(changes []git.Change) {
	arrived := map[string]string{}
	for from, to := range renames(changes) {
		if first, ok := t.present[from]; ok {
			arrived[to] = first
			delete(t.present, from)
		}
	}
	for _, c := range changes {
		if first, ok := t.present[c.Path]; ok && c.Status == 'D' {
			t.deleted[c.Path] = first
			delete(t.present, c.Path)
		} else if first, ok := t.deleted[c.Path]; ok && c.Status == 'A' && arrived[c.Path] == "" {
			arrived[c.Path] = first // the deletion was taken back
		}
	}
	for to, first := range arrived {
		if t.present[to] = first; t.deleted[to] == first {
			delete(t.deleted, to)
		}
	}
}

// end returns what became of the files. whole is the sum of the changes, which shows a file that one commit deleted and another added elsewhere.
func (t trail) end(whole []git.Change) map[string]string {
	became, moved := map[string]string{}, renames(whole)
	for now, first := range t.present {
		if now != first {
			became[first] = now
		}
	}
	for _, first := range t.deleted {
		if became[first] = moved[first]; t.present[moved[first]] != "" {
			became[first] = ""
		}
	}
	return became
}

// renames are those that git sees, and changes of extension. In other people's commits, the same name in another folder proves nothing.
func renames(changes []git.Change) map[string]string {
	all := filename.Renames(changes)
	for _, c := range changes {
		if c.Status == 'D' && path.Dir(all[c.Path]) != path.Dir(c.Path) {
			delete(all, c.Path)
		}
	}
	return all
}
