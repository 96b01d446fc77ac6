package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// largestText is the size above which a file is compared whole.
const largestText = 4 << 20

// A differ tells whether changes add up to nothing. It merges nothing, so it needs no checkout and starts no process.
type differ struct {
	ctx   context.Context
	repo  *git.Repo
	known map[string][]git.Change
	seed  maphash.Seed
	// sums has the sum of the hashes of each blob's lines.
	sums map[string]uint64
	// err is the first of git's.
	err error
}

func newDiffer(ctx context.Context, repo *git.Repo) differ {
	return differ{ctx: ctx, repo: repo, known: map[string][]git.Change{}, seed: maphash.MakeSeed(), sums: map[string]uint64{}}
}

func (d *differ) changes(commit string) []git.Change {
	changes, ok := d.known[commit]
	if !ok {
		var err error
		changes, err = d.repo.Changes(d.ctx, "", commit)
		d.known[commit], d.err = changes, cmp.Or(d.err, err)
	}
	return changes
}

// cancels reports whether changes take back those of commits: they restore the same files or, where
// others have edited those since, remove the lines that were added and add those that were removed.
func (d *differ) cancels(changes []git.Change, commits []string) bool {
	var made []git.Change
	for _, id := range commits {
		made = append(made, d.changes(id)...)
	}
	both := slices.Concat(made, changes)
	return d.total(both, d.hash) == 0 && d.total(made, d.hash) != 0 || d.total(both, d.lines) == 0 && d.total(made, d.lines) != 0
}

// total adds up the names and contents of the files that changes bring, less those that they replace.
func (d *differ) total(changes []git.Change, content func(oid string) uint64) (sum uint64) {
	for _, c := range changes {
		if c.Status != 'D' {
			sum += d.hash(c.Mode+c.Path) + content(c.OID)
		}
		if c.Status != 'A' {
			sum -= d.hash(c.OldMode+c.OldPath) + content(c.OldOID)
		}
	}
	return sum
}

func (d *differ) hash(s string) uint64 { return maphash.String(d.seed, s) }

func (d *differ) lines(oid string) uint64 {
	sum, ok := d.sums[oid]
	if ok {
		return sum
	}
	for line := range bytes.Lines(d.read(oid)) {
		sum += maphash.Bytes(d.seed, line)
	}
	d.sums[oid] = sum
	return sum
}

func (d *differ) addsLines(c git.Change) bool {
	if c.Status != 'M' {
		return c.Status != 'D'
	}
	had := map[string]bool{}
	for line := range bytes.Lines(d.read(c.OldOID)) {
		had[string(line)] = true
	}
	return slices.ContainsFunc(slices.Collect(bytes.Lines(d.read(c.OID))), func(line []byte) bool { return !had[string(line)] })
}

// read gives the id in place of a very large file, or of a submodule's commit.
func (d *differ) read(oid string) []byte {
	content, size, err := d.repo.ReadStart(d.ctx, oid, largestText)
	if !errors.Is(err, fs.ErrNotExist) {
		d.err = cmp.Or(d.err, err)
	}
	if err != nil || size > largestText {
		return []byte(oid)
	}
	return content
}
