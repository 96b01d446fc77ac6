package ralph

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAHugeLogGivesItsPatternsAndLatestLearnings(t *testing.T) {
	path := filepath.Join(t.TempDir(), ProgressName)
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for offset, part := range map[int64]string{0: "## Codebase Patterns\n- first\n", 8 << 30: "\n## US-9\n- Learnings: last\n"} {
		if _, err := file.WriteAt([]byte(part), offset); err != nil {
			t.Fatal(err)
		}
	}
	patterns, recent, err := new(Log).Learnings(path)
	if err != nil || !slices.Equal(patterns, []string{"first"}) || joined(recent) != "last" {
		t.Errorf("got %q, %q, %v", patterns, recent, err)
	}
}
