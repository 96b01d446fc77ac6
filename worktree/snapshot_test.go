package worktree

import (
	"os"
	"path/filepath"
	"testing"
)

// A snapshot removes some files to write them again. If it is killed then, and still
// had an owner, the next process would save their removal over the work.
func TestEditsAreNotSavedAgainOnceFilesAreRewritten(t *testing.T) {
	ctx := t.Context()
	repo, pool := openPool(t)
	slot := must(pool.Acquire(ctx, Work))
	defer slot.Release()
	seen := filepath.Join(t.TempDir(), "lease")
	repo.Git("config", "filter.watch.smudge", "cp '"+slot.lease.file.Name()+"' '"+seen+"'; cat")
	base := repo.Commit(map[string]string{".gitattributes": "new.txt filter=watch\n"})
	for _, err := range []error{
		slot.Checkout(ctx, base),
		slot.Begin(ctx, Owner{Ref: testRef, Base: base}),
		os.Rename(filepath.Join(slot.Dir(), "a.txt"), filepath.Join(slot.Dir(), "new.txt")),
		errorOf(slot.Snapshot(ctx)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if owner := parseRecord(must(os.ReadFile(seen))).Owner; owner != nil {
		t.Errorf("while new.txt was gone, the worktree's edits still belonged to %s", owner.Ref)
	}
}
