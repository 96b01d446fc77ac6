package guard

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

func (in inspection) deletedTests() string {
	renamed := filename.Renames(in.changes)
	var paths []string
	for _, c := range in.changes {
		if c.Status == 'D' && filename.IsTest(c.Path) && !filename.IsSource(renamed[c.Path]) && !in.owns(c) && !in.lifted(c) {
			paths = append(paths, c.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("deleted the tests in %s: restore them and make them pass", text.List(paths))
}
