package prompt

import (
	"context"
	"path"
	"regexp"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	maxExampleBytes = 8 << 10
	// maxExampleFiles bounds the git processes that one large commit costs.
	maxExampleFiles = 10
)

var (
	generatedPath = regexp.MustCompile(`(^|/)(dist|build|vendor|generated|__generated__|__snapshots__)/|` +
		`(\.lockb?|-lock\.(json|yaml)|shrinkwrap\.json|go\.sum|\.snap|\.map|\.min\.(js|css)|\.pb\.go|_pb2\.py)$|\.(gen|generated)\.`)
	generatedHeader = regexp.MustCompile(`@generated|(?i:generated.*do not edit)`)
)

// Examples returns the diffs of commits, file by whole file within 8 KB, without
// generated files and notes.
func Examples(ctx context.Context, repo *git.Repo, commits []string) (string, error) {
	var examples string
	for _, commit := range commits {
		c, err := repo.ReadCommit(ctx, commit)
		if err != nil {
			return "", err
		}
		changes, err := repo.Changes(ctx, c.Parent, commit)
		if err != nil || len(changes) == 0 {
			continue
		}
		marked, err := repo.Generated(ctx, git.Paths(changes))
		if err != nil {
			return "", err
		}
		for _, change := range changes[:min(len(changes), maxExampleFiles)] {
			name := path.Base(change.Path)
			if marked[change.Path] || generatedPath.MatchString(change.Path) || name == "AGENTS.md" || name == "CLAUDE.md" {
				continue
			}
			if content, _ := repo.Read(ctx, change.OID); generatedHeader.Match(content[:min(len(content), 500)]) {
				continue
			}
			patch, err := repo.Patch(ctx, commit, change.OldPath, change.Path)
			if err != nil {
				return "", err
			}
			if patch = text.Clean(patch) + "\n"; len(examples)+len(patch) <= maxExampleBytes {
				examples += patch
			}
		}
	}
	return examples, nil
}
