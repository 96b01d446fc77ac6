package deps

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// instructionNames are what agent CLIs read in any folder of a project.
	instructionNames = []string{"AGENT.md", "AGENTS.md", "AGENTS.override.md", "CLAUDE.local.md", "CLAUDE.md", "GEMINI.md"}
	// rootAgentFiles are further instructions, and the settings that hold a CLI's deny rules.
	// claude's are not among them: its rules are passed as an argument.
	rootAgentFiles = []string{".amp/settings.json", ".amp/settings.jsonc", ".claude/CLAUDE.md", ".claude/rules/", ".codex/rules/", ".gemini/settings.json",
		".github/copilot-instructions.md", ".opencode/opencode.json", ".opencode/opencode.jsonc", "opencode.json", "opencode.jsonc"}
)

// AgentFiles returns what the checkout at root tells coding agents in files that are not in git.
// untracked are its topmost untracked paths. In both lists a folder ends in a slash.
func AgentFiles(root string, untracked []string) []string {
	var names []string
	for _, entry := range untracked {
		if slices.Contains(instructionNames, path.Base(entry)) {
			names = append(names, entry)
		}
		for _, name := range rootAgentFiles {
			if name == entry || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry) {
				names = append(names, name)
			} else if strings.HasSuffix(name, "/") && strings.HasPrefix(entry, name) {
				names = append(names, entry)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		info, err := os.Stat(filepath.Join(root, name))
		return err != nil || !info.Mode().IsRegular() && !strings.HasSuffix(name, "/")
	})
}
