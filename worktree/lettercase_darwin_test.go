package worktree_test

import "testing"

func caseInsensitiveDir(t *testing.T) string { return t.TempDir() }
