package prompt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxComparedBytes is the largest file that is compared for an example.
const maxComparedBytes = 256 << 10

var (
	generatedPath = regexp.MustCompile(`(^|/)(dist|build|vendor|generated|__generated__|__snapshots__)/|` +
		`(\.lockb?|-lock\.(json|yaml)|shrinkwrap\.json|go\.sum|\.snap|\.map|\.min\.(js|css)|\.pb\.go|_pb2\.py)$|\.(gen|generated)\.`)
	generatedHeader = regexp.MustCompile(`@generated|(?i:generated.*do not edit)`)
)

// netChange compares what l touched, from before its first attempt to tip, so that nothing is shown
// which has since been taken back. Its own files come first. A file that it shares with other units
// counts only while the change to it is l's alone.
func (e *Examples) netChange(ctx context.Context, l Landed, tip string) ([]git.Change, error) {
	touched, err := e.touchedBy(ctx, l)
	if err != nil {
		return nil, err
	}
	var net []git.Change
	for _, c := range touched {
		before, err1 := e.blob(ctx, l.Start, c.OldPath)
		now, err2 := e.blob(ctx, tip, c.Path)
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		own := slices.Contains(l.Files, c.OldPath)
		switch {
		case now == "" && (c.Status != 'D' || before == ""), now != "" && c.Status == 'D', before == now && c.OldPath == c.Path:
			if own && len(net) == 0 {
				return nil, nil // the rest makes no sense without it
			}
		case own || c.Status == 'A' || before == c.OldOID && (now == c.OID || now == ""):
			net = append(net, git.Change{OldPath: c.OldPath, Path: c.Path, OldOID: before, OID: now})
		}
	}
	return net, nil
}

// touchedBy returns the changes of l's commit, its own files first, without generated files and notes.
func (e *Examples) touchedBy(ctx context.Context, l Landed) ([]git.Change, error) {
	if changes, ok := e.touched[l.Commit]; ok {
		return changes, nil
	}
	commit, err := e.Repo.ReadCommit(ctx, l.Commit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // the branch was rewritten
	} else if err != nil {
		return nil, err
	}
	changes, err := e.Repo.Changes(ctx, commit.Parent, l.Commit)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	marked, err := e.Repo.Generated(ctx, git.Paths(changes))
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		name := path.Base(c.Path)
		return marked[c.Path] || generatedPath.MatchString(c.Path) || name == "AGENTS.md" || name == "CLAUDE.md"
	})
	var own, others []git.Change
	for _, c := range e.pairRenames(ctx, l, changes) {
		isOwn := slices.Contains(l.Files, c.OldPath)
		if len(own) == maxExampleFiles || !isOwn && len(others) == maxExampleFiles {
			continue
		}
		switch start, _, _ := e.Repo.ReadStart(ctx, c.OID, 500); {
		case generatedHeader.Match(start), bytes.IndexByte(start, 0) >= 0, c.Mode == "160000":
		case isOwn:
			own = append(own, c)
		default:
			others = append(others, c)
		}
	}
	changes = append(own, others...)
	e.touched[l.Commit] = changes[:min(len(changes), maxExampleFiles)]
	return e.touched[l.Commit], nil
}

// pairRenames takes a file of l's that is gone, and a changed one with another extension, for a rename.
// Git sees none where most lines changed, or where an earlier landing of l made it.
func (e *Examples) pairRenames(ctx context.Context, l Landed, changes []git.Change) []git.Change {
	stem := func(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }
	for _, file := range l.Files[:min(len(l.Files), maxExampleFiles)] {
		if id, _ := e.blob(ctx, l.Commit, file); id != "" || slices.ContainsFunc(changes, func(c git.Change) bool { return c.Status == 'R' && c.OldPath == file }) {
			continue
		}
		if i := slices.IndexFunc(changes, func(c git.Change) bool {
			return c.Status != 'D' && stem(c.Path) == stem(file) && filename.IsSource(c.Path) == filename.IsSource(file)
		}); i >= 0 {
			changes[i].OldPath, changes[i].Status = file, 'R'
			changes = slices.DeleteFunc(changes, func(c git.Change) bool { return c.Path == file })
		}
	}
	return changes
}

// diff returns c with no more of a header than a reader needs, or "" if the file is too large.
func (e *Examples) diff(ctx context.Context, c git.Change) (string, error) {
	if diff, ok := e.diffs[c]; ok {
		return diff, nil
	}
	from, to, hunks := text.Name(c.OldPath), text.Name(c.Path), ""
	if c.OID == "" {
		return fmt.Sprintf("--- %s\n+++ /dev/null\n", from), nil
	}
	content, size, err := e.Repo.ReadStart(ctx, c.OID, maxExampleBytes)
	switch {
	case err != nil || size > maxComparedBytes:
		return "", err
	case c.OldOID == "":
		// What is cut off here would not have fitted.
		from = "/dev/null"
		for line := range strings.Lines(string(content)) {
			hunks += "+" + line
		}
	default:
		if hunks, err = e.Repo.Hunks(ctx, c.OldOID, c.OID); err != nil {
			return "", err
		}
	}
	diff := strings.TrimRight(fmt.Sprintf("--- %s\n+++ %s\n%s", from, to, text.Clean(hunks)), "\n") + "\n"
	e.diffs[c] = diff[:min(len(diff), maxExampleBytes+1)]
	return e.diffs[c], nil
}
