package merge

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	unitTrailer = "Ralph-Unit: "
	runTrailer  = "Ralph-Run: "
)

// endsInTrailers matches a message whose last paragraph ours must join: only that one counts as trailers.
var endsInTrailers = regexp.MustCompile(`\n\n([\w-]+: .*\n)+$`)

func message(c Candidate, run string) string {
	id := text.Name(c.Unit)
	if strings.HasPrefix(c.Unit, `"`) {
		id = strconv.Quote(c.Unit)
	}
	head := cmp.Or(strings.TrimSpace(c.Message), text.Line(c.Subject)) + "\n"
	if !endsInTrailers.MatchString(head) {
		head += "\n"
	}
	return fmt.Sprintf("%s%s%s\n%s%s\n", head, unitTrailer, id, runTrailer, run)
}

// Landed reads from the trailers which of the run's units are in tip and not in
// since, which may be "". They come oldest first.
func (q *Queue) Landed(ctx context.Context, since, tip string) ([]Landing, error) {
	if !q.open.Load() {
		return nil, errNotOpen
	}
	commits, err := q.repo.Log(ctx, since, tip, runTrailer+q.options.Run)
	var landings []Landing
	for _, commit := range commits {
		// A squashed commit may hold many units' trailers, indented.
		previous := ""
		for line := range strings.Lines(commit.Message) {
			line = strings.TrimSpace(line)
			if id, ok := strings.CutPrefix(previous, unitTrailer); ok && line == runTrailer+q.options.Run {
				if unquoted, err := strconv.Unquote(id); err == nil && id[0] == '"' {
					id = unquoted
				}
				landings = append(landings, Landing{Unit: id, Commit: commit.ID})
			}
			previous = line
		}
	}
	return landings, err
}

// Contains reports whether tip has the change that commit made, whatever became
// of the commit itself.
func (q *Queue) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if !q.open.Load() {
		return false, errNotOpen
	}
	rebased, err := q.rebase(ctx, commit, tip, tip)
	if err != nil {
		return false, err
	}
	c, err := q.repo.ReadCommit(ctx, tip)
	return err == nil && len(rebased.Conflicts) == 0 && rebased.Tree == c.Tree, err
}
