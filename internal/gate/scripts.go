package gate

import (
	"path/filepath"
	"slices"
	"strings"
)

// ScriptFiles returns the files of the repository that a command names as programs or as an interpreter's script.
func ScriptFiles(command string) []string {
	var files []string
	for _, c := range callsIn(command, ".") {
		if strings.Contains(c.args[0], "/") {
			files = append(files, joinPath(c.dir, c.args[0]))
		}
		if script, _ := c.interpreted(); script != "" {
			files = append(files, joinPath(c.dir, script))
		}
	}
	return slices.DeleteFunc(files, func(name string) bool { return !filepath.IsLocal(name) || strings.Contains(name, unknown) })
}
