package ralph

import (
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// LastBranchName is the file in which ralph.sh notes its branch, beside the PRD.
const LastBranchName = ".last-branch"

// LastBranch returns the branch that ralph.sh last ran in dir, or "".
func LastBranch(dir string) string {
	content, _ := text.ReadFile(filepath.Join(dir, LastBranchName))
	return strings.TrimSpace(content)
}
