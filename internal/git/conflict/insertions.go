package conflict

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// KeepBoth returns the tree of a rebase of commit in which each conflict is replaced by the
// branch's insertion and then the commit's. It returns "" if any conflict is more than two
// insertions at one place, or if a name would be defined twice. Only gates can tell whether the tree works.
func KeepBoth(ctx context.Context, repo *git.Repo, rebased git.Rebased, commit string) (tree string, err error) {
	if rebased.Ours == "" {
		return "", nil
	}
	marked, err := repo.MergeShowingBase(ctx, rebased, commit)
	if err != nil {
		return "", err
	}
	tree = rebased.Tree
	for _, file := range rebased.Conflicts {
		// The base must have it too: two new files of one name are not halves of one file.
		var versions [4]string
		for i, rev := range []string{commit + "^", rebased.Ours, commit, marked} {
			content, err := repo.Read(ctx, rev+":"+file)
			if errors.Is(err, fs.ErrNotExist) {
				return "", nil
			} else if err != nil {
				return "", err
			}
			versions[i] = string(content)
		}
		joined, ok := join(file, split(versions[3], rebased.Ours, commit))
		if !ok || redefines(file, joined, versions[1], versions[2]) {
			return "", nil
		}
		if tree, err = repo.ReplaceFile(ctx, tree, file, []byte(joined)); err != nil {
			return "", err
		}
	}
	return tree, nil
}

// join needs conflicts that show the base. In those git leaves each side whole, where it
// would otherwise share the lines that both begin or end with, such as a closing brace.
func join(file string, parts []part) (joined string, ok bool) {
	var s strings.Builder
	for _, p := range parts {
		if s.WriteString(p.merged); p.lines == nil {
			break
		}
		sections := p.sections()
		if len(sections) != 3 {
			return "", false
		}
		// To add to a last line that has no line end is to change it, for git.
		ours, base, theirs := sections[0], sections[1], sections[2]
		if !startsWith(ours, base) || !startsWith(theirs, base) {
			return "", false
		}
		first, second := ours[len(base):], theirs[len(base):]
		if both := outdent(slices.Concat(first, second)); redefines(file, both, outdent(first), outdent(second)) {
			return "", false // such as two methods of a class, or two keys of a map
		}
		s.WriteString(strings.Join(slices.Concat(ours, second), ""))
	}
	return s.String(), len(parts) > 1
}

func startsWith(lines, start []string) bool {
	return len(lines) >= len(start) && slices.Equal(lines[:len(start)], start)
}

// outdent makes the least indented of the lines top-level.
func outdent(lines []string) string {
	least := -1
	for _, line := range lines {
		if indent := len(line) - len(strings.TrimLeft(line, " \t")); strings.TrimSpace(line) != "" && (least < 0 || indent < least) {
			least = indent
		}
	}
	var s strings.Builder
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			s.WriteString(line[least:])
		}
	}
	return s.String()
}
