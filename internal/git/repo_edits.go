package git

import (
	"context"
	"strconv"
	"strings"
)

// An Edit is what one commit added to a file.
type Edit struct {
	ID, Message string
	Added       []string
}

// Edits lists, newest first, at most limit of the commits that tip has, that since lacks, and that change path.
func (r *Repo) Edits(ctx context.Context, since, tip, path string, limit int) ([]Edit, error) {
	ids, err := r.run(ctx, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(limit), tip, "^"+since, "--", path)
	if err != nil || ids == "" {
		return nil, err
	}
	patches, err := command{dir: r.Root, stdin: ids + "\n"}.run(ctx, "diff-tree", "--stdin", "-r", "-p", "--unified=0", "--no-ext-diff", "--no-textconv", "--", path)
	if err != nil {
		return nil, err
	}
	var edits []Edit
	for line := range strings.SplitSeq(patches, "\n") {
		if fullID.MatchString(line) {
			c, err := r.ReadCommit(ctx, line)
			if err != nil {
				return nil, err
			}
			edits = append(edits, Edit{ID: line, Message: c.Message})
		} else if added, ok := strings.CutPrefix(line, "+"); ok && len(edits) > 0 {
			edits[len(edits)-1].Added = append(edits[len(edits)-1].Added, added)
		}
	}
	return edits, nil
}
