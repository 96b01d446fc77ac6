package conflict

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	// searched is how many of a file's latest commits are read, and named how many a conflict names.
	searched = 50
	named    = 3
)

// Label returns the tree of a rebase of unit's commit onto another, with markers that say whose
// work each side is. others names the work that it conflicts with, each on one line.
func Label(ctx context.Context, repo *git.Repo, rebased git.Rebased, unit, commit, onto string) (tree string, others []string, err error) {
	tree = rebased.Tree
	for _, file := range rebased.Conflicts {
		edits, _ := repo.Edits(ctx, commit+"^", onto, file, searched) // a conflict can be resolved without names
		content, err := repo.Read(ctx, tree+":"+file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", nil, err
		}
		parts := split(string(content), rebased.Ours, commit)
		if len(parts) == 1 {
			others = append(others, authors(edits, nil)...)
			continue
		}
		var s strings.Builder
		for _, p := range parts {
			if s.WriteString(p.merged); p.lines == nil {
				break
			}
			names, label := authors(edits, p.sections()[0]), " the branch"
			if others = append(others, names...); len(names) > 0 {
				label += ": " + strings.Join(names, "; ")
			}
			end := p.lines[0][len(strings.TrimRight(p.lines[0], "\r\n")):]
			s.WriteString(p.marker("<") + label + end + strings.Join(p.lines[1:len(p.lines)-1], "") + p.marker(">") + " your edits: " + text.Name(unit) + end)
		}
		if tree, err = repo.ReplaceFile(ctx, tree, file, []byte(s.String())); err != nil {
			return "", nil, err
		}
	}
	return tree, slices.Compact(slices.Sorted(slices.Values(others))), nil
}

// authors names the latest edits that added any of lines or, failing that, the latest of all.
func authors(edits []git.Edit, lines []string) (names []string) {
	telling := map[string]bool{}
	for _, line := range lines {
		telling[strings.TrimSpace(line)] = strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}
	// A line is the work of the latest edit that added it.
	var found []git.Edit
	for _, e := range edits {
		adds := false
		for _, line := range e.Added {
			line = strings.TrimSpace(line)
			adds, telling[line] = adds || telling[line], false
		}
		if adds {
			found = append(found, e)
		}
	}
	if len(found) == 0 {
		found = edits
	}
	for _, e := range found[:min(len(found), named)] {
		subject, _, _ := strings.Cut(e.Message, "\n")
		who := "commit " + e.ID[:10]
		if unit := history.UnitOf(e.Message); unit != "" {
			who = text.Name(unit)
		}
		names = append(names, who+" ("+text.Head(text.Line(subject), 100)+")")
	}
	return names
}
