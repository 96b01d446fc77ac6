package ralph

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestALogThatIsReadAgainGivesWhatAWholeReadingDoes(t *testing.T) {
	parts := []string{entryEnd, entryEnd, "\n", "\r", "## Codebase Patterns\n", "## US-1\n", "- a\n", "- b", "  - c\r\n", "- Learnings: d\n",
		"### Learnings\n", "```\n", "---", "\uFEFF", "\xff\xfe", "- \xe9\xe9\n"}
	path, random := filepath.Join(t.TempDir(), ProgressName), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		var log Log
		var content []string
		for range 40 {
			switch part, at := parts[random.IntN(len(parts))], random.IntN(len(content)+1); {
			case at == len(content) || random.IntN(5) > 0:
				content = append(content, part)
			case random.IntN(4) > 0:
				content[at] = part
			default:
				content = content[:at]
			}
			put(t, path, strings.Join(content, ""))
			whole, _ := readLog(path)
			var want logReader
			want.readAll(whole)
			if patterns, recent, err := log.Learnings(path); err != nil || !slices.Equal(patterns, want.patterns) || !slices.Equal(recent, want.recent) {
				t.Fatalf("%q: got %q, %q, %v; want %q, %q", content, patterns, recent, err, want.patterns, want.recent)
			}
		}
	}
}
